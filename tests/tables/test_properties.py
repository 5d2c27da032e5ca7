import csv
import io
from contextlib import suppress
from datetime import date

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fairfront.errors import InputError

repeatable = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=10,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
ids = st.text("07e.-,;|\t \"'\n#=éN", min_size=1, max_size=8).filter(lambda text: text == text.strip())
days = st.dates(date(1990, 1, 1), date(2060, 1, 1))


@repeatable
@given(
    rows=st.lists(st.tuples(ids, st.floats(allow_nan=False, allow_infinity=False), days), min_size=1, max_size=8),
    separator=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    start=st.sampled_from(["", "\ufeff", "Reviews\n\n"]),
    decimal=st.sampled_from(".,"),
)
def test_any_dialect_gives_back_what_was_written(read, cells, rows, separator, line_end, quoting, start, decimal):
    file = io.StringIO()
    writer = csv.writer(file, delimiter=separator, lineterminator=line_end, quoting=quoting)
    writer.writerow(["id", "number", "day"])
    writer.writerows((name, f"{number:.17e}".replace(".", decimal), day) for name, number, day in rows)
    with read(start + file.getvalue()) as table:
        found = zip(cells(table.text("id")), table.numbers("number"), table.days("day"), strict=True)
        assert list(found) == [(name, number, (day - date(1970, 1, 1)).days) for name, number, day in rows]


@repeatable
@given(st.lists(days, min_size=1, max_size=4), st.sampled_from(["%d/%m/%Y", "%m/%d/%y", "%y-%m-%d", "%d %b %Y"]))
def test_dates_are_right_or_refused(column, written, spelling):
    with column(*(day.strftime(spelling) for day in written)) as table, suppress(InputError):
        assert table.days("x").tolist() == [(day - date(1970, 1, 1)).days for day in written]


@repeatable
@given(st.lists(ids, min_size=1, max_size=8), st.randoms())
def test_row_order_does_not_show_in_the_names(read, names, random):
    with read({"id": names}) as first, read({"id": random.sample(names, len(names))}) as second:
        assert first.text("id").names.tolist() == second.text("id").names.tolist()


@repeatable
@given(st.lists(st.sampled_from([*(bytes([byte]) for byte in b'a1,;\t \n\r"{}\0\xff'), b"a,b\n", b'{"a":1}\n'])))
def test_any_bytes_are_read_or_refused(read, pieces):
    with suppress(InputError), read(b"".join(pieces)) as table:
        for name in table.columns[:1]:
            for method in (table.numbers, table.days, table.labels):
                with suppress(InputError):
                    assert len(method(name)) == len(table)

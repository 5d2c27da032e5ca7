import hashlib
import json
from datetime import date

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fairfront.errors import InputError
from fairfront.tables import Reading, Text, days_of, key_of, labels_of, numbers_of, stamps_of

NAN = float("nan")
DAY = (date(2014, 12, 28) - date(1970, 1, 1)).days


def test_ids_stay_as_typed_and_are_ordered_by_a_stable_key(column, cells):
    ids = ["007", "7", "7.0", "1e3", "1000", "NA", "null", "1234567890123456789", "1234567890123456788", "é", "É"]
    text = column(*ids, " 7\u00a0", "").text("x")
    assert cells(text) == [*ids, "7", None]
    assert (text.codes.dtype, text.keys.dtype) == (np.int32, np.uint64)
    keys = [int.from_bytes(hashlib.md5(name.encode()).digest()[:8]) for name in text.names]
    assert text.keys.tolist() == keys == sorted(set(keys))


def test_a_required_cell_is_named(column):
    with pytest.raises(InputError, match=r"'x' is empty in row 2 of reviews\.csv.*data\.footer=1"):
        column("a", " ").text("x", required=True)


@pytest.mark.parametrize(
    ("written", "options", "expected"),
    [
        (["1", "-2.5", "+.5", "1e3", "1.234"], {}, [1, -2.5, 0.5, 1000, 1.234]),
        (["1", "", "NA", "None", "null", "nan", "#N/A"], {}, [1] + [NAN] * 6),
        (["TRUE", "false"], {}, [1, 0]),
        (["4,5", "1,234", "1.000,5"], {}, [4.5, 1.234, 1000.5]),
        (["1,234.5", "1,234", "\u22121"], {}, [1234.5, 1234, -1]),
        (["1\u00a0234,5", "1'000"], {}, [1234.5, 1000]),
        (["0,125"], {}, [0.125]),
        (["1,234"], {"decimal": ","}, [1.234]),
        (["1,234"], {"decimal": "."}, [1234]),
        (["1.234"], {"decimal": ","}, [1234]),
        (["1.234", "2.5"], {"separator": ";"}, [1.234, 2.5]),
    ],
)
def test_numbers(column, written, options, expected):
    table = column(*written, **options)
    assert table.is_numeric("x")
    assert_array_equal(table.numbers("x"), expected)


@pytest.mark.parametrize(
    ("bad", "options", "message"),
    [
        *((cell, {}, "not a finite number") for cell in ["five", "inf", "1e999", "1_0", "+-1", "12%", "$3", "1,2,3"]),
        ("1,234", {}, "data.decimal"),
        ("1.234", {"separator": ";"}, "data.decimal"),
        ("4.5", {"decimal": ","}, "data.decimal"),
    ],
)
def test_a_bad_number_is_named(column, bad, options, message):
    table = column("1", "2", bad, **options)
    assert table.is_numeric("x")
    with pytest.raises(InputError, match=f"Column 'x' has .* in row 3 .*{message}"):
        table.numbers("x")


def test_decimal_marks_may_not_be_mixed(column):
    with pytest.raises(InputError, match=r"'2,5' in row 2 .*'1.5'"):
        column("1.5", "2,5").numbers("x")


def test_categories_are_not_numeric(column):
    assert not column("red", "green", "3", "").is_numeric("x")
    assert not column("10.0.0.1", "10.0.0.2").is_numeric("x")


@pytest.mark.parametrize(
    ("written", "seconds"),
    [
        (["2014-12-28"], 0),
        (["2014-12-28", "2014/12/28", "20141228", "20141228.0", "1419724800", "42001", "2014-12-28T00:00Z"], 0),
        (["12/28/2014", "12/28/14", "12 28, 2014", "12/28/2014 12:00 AM"], 0),
        (["28.12.2014", "28.12.14", "28/12/2014", "28-12-2014"], 0),
        (["28 Dec 2014", "December 28th, 2014", "28-DEC-14", "Dec. 28, 2014"], 0),
        (
            ["2014-12-28 21:05:00", "2014-12-28T21:05:00Z", "2014-12-28T13:05:00-08:00", "2014-12-29 02:35:00+0530"],
            75900,
        ),
        (["2014-12-28T13:05-08:00", "20141228T210500Z", "20141228210500", "2014-12-28 13:05:00 PST"], 75900),
        (["12/28/2014 9:05 PM", "Sun, 28 Dec 2014 21:05:00 GMT", "Sun Dec 28 21:05:00 +0000 2014"], 75900),
        (["2014-12-28T22:05+01:00[Europe/Paris]", "Sun Dec 28 2014 22:05:00 GMT+0100 (Central European Time)"], 75900),
        (["1419800700", "1419800700000", "1.4198007e+18", "42001.8784722222"], 75900),
        (["2014-12-28 00:00:01.000001", "2014-12-27T19:00:01.0000019-05"], 1.000001),
        (["1419724801.000001", "1419724801000001", "28.12.2014 00:00:01,000001"], 1.000001),
    ],
)
def test_one_instant_is_one_float_in_any_spelling(column, written, seconds):
    expected = [(DAY * 86_400_000_000 + round(seconds * 1e6)) / 86_400_000_000] * len(written) + [NAN, NAN]
    assert_array_equal(column(*written, "None", "").days("x"), expected)
    assert_array_equal(days_of([*written, "None", None]), expected)


def test_stamps_come_back_from_days():
    written = ["2014-12-28T23:59:59.999999", "2099-01-01T00:00:00.000001", "1969-12-31T01:00:00.000000", "NaT"]
    assert stamps_of(days_of(written)).astype(str).tolist() == written
    assert stamps_of(days_of(["2014-12-28", None])).astype(str).tolist() == ["2014-12-28", "NaT"]


def test_the_usual_reading_settles_only_what_a_table_leaves_open(column):
    first = column("28/12/2014", "1/12/2014")
    first.days("x")
    assert first.reading == Reading(separator="\t", dates="day_first")
    for usual in (first.reading, Reading(dates="%d/%m/%Y")):
        for written in (["1/12/2014"], ["12/1/2014", "12/28/2014"], ["2014-12-01"]):
            assert column(*written, usual=usual).days("x")[0] == days_of(written, usual)[0] == DAY - 27
    assert column("1,234", usual=Reading(decimal=",")).numbers("x").tolist() == [1.234]
    assert column("1,234", "2.5", usual=Reading(decimal=",")).numbers("x").tolist() == [1234, 2.5]
    for written, expected in [(["-1", "1"], [1, 0]), (["1"], [0]), (["0", "1"], [0, 1]), (["spam"], [1])]:
        assert column(*written, usual=Reading(spam="-1")).labels("x").tolist() == expected


def test_one_clear_date_settles_the_order_of_its_column(column):
    assert (column("12/1/2014", "12/28/2014").days("x") - DAY).tolist() == [-27, 0]
    assert (column("1/12/2014", "28/12/2014").days("x") - DAY).tolist() == [-27, 0]


@pytest.mark.parametrize(
    ("written", "dates"),
    [("1/12/2014", "day_first"), ("12/1/2014", "month_first"), ("14/12/01", "%y/%m/%d"), ("2014 335", "%Y %j")],
)
def test_dates_that_need_the_key(column, written, dates):
    with pytest.raises(InputError, match=r"'x' .* row 2 .*data\.dates"):
        column("NA", written).days("x")
    assert_array_equal(column("NA", written, dates=dates).days("x"), [NAN, DAY - 27])


@pytest.mark.parametrize(
    ("written", "dates", "message"),
    [
        (["28/12/2014", "12/28/2014"], None, "row 2 .*another order than '28/12/2014'"),
        (["12/28/2014"], "day_first", "data.dates=day_first"),
        (["2014-02-30"], None, "not a date"),
        (["2014"], None, "not a date"),
        (["2014-12-28 25:00:00"], None, "not a date"),
        (["2014-12-28 10:00 XYZ"], None, "not a date"),
        (["0"], None, "not a date"),
        (["soon"], "%Y", "does not match"),
        (["2014"], "%Q", "not a format"),
    ],
)
def test_bad_dates(column, written, dates, message):
    with pytest.raises(InputError, match=message):
        column(*written, dates=dates).days("x")


@pytest.mark.parametrize(
    ("written", "options", "expected"),
    [
        (["1", "1.0", "TRUE", "Y", "yes", "Spam"], {}, [1] * 6),
        (["0", "0,0", "false", "n", "No", "genuine", "not spam"], {}, [0] * 7),
        (["", "NA", "unknown"], {}, [-1] * 3),
        (["-1", "1", "-1.0", ""], {"spam": "-1"}, [1, 0, 1, -1]),
        (["-1", "1"], {"spam": 1}, [0, 1]),
        (["-1", "0", "1"], {"unknown": "-1"}, [-1, 0, 1]),
        (["CG", "OR", "later"], {"spam": "cg", "unknown": "later"}, [1, 0, -1]),
    ],
)
def test_labels(column, written, options, expected):
    labels = column(*written, **options).labels("x")
    assert (labels.tolist(), labels.dtype) == (expected, np.int8)


@pytest.mark.parametrize(
    ("written", "options", "message"),
    [
        (["1", "-1"], {}, "'-1' in row 2 .*data.spam.*data.unknown"),
        (["1", "0", "-1"], {"spam": "1"}, "row 3 .*data.unknown"),
        (["0", "1"], {"spam": "-1"}, "row 2 .*data.spam"),
        (["0", "0.7"], {}, "'0.7' in row 2"),
        (["0", "-0.1"], {}, "'-0.1' in row 2"),
        (["1"], {"spam": "1", "unknown": "1.0"}, "both"),
    ],
)
def test_ambiguous_labels(column, written, options, message):
    with pytest.raises(InputError, match=message):
        column(*written, **options).labels("x")


@pytest.mark.parametrize(
    ("written", "options", "flagged"),
    [(["-1", "1"], {}, "-1"), (["2", "1"], {}, "2"), (["0", "1"], {"spam": "0"}, "0")],
)
def test_flags_in_doubt_ask_for_their_key(column, written, options, flagged):
    with pytest.raises(InputError, match=f"data.flagged={flagged}"):
        column(*written, **options).flags("x")
    assert column(*written, "", **options, flagged=flagged).flags("x").tolist() == [1, 0, -1]


def test_the_coding_of_labels_leaves_plain_flags_alone(column):
    assert column("0", "1", spam="-1").flags("x").tolist() == [0, 1]
    assert column("false", "TRUE", spam="0", flagged="1").flags("x").tolist() == [0, 1]


def test_python_values_read_as_their_column_would(read):
    values = ["007", " 7\u00a0", 7, 7.0, 2.5, True, None, "", NAN, "'=1+1", "'tis", "é\ud83d"]
    expected = ["007", "7", "7", "7", "2.5", "true", None, None, None, "=1+1", "'tis", "é\ufffd"]
    lines = "".join(json.dumps({"x": value}) + "\n" for value in values)
    for text in (Text.of(values), read({"x": values}).text("x"), read(lines).text("x")):
        assert text.values().tolist() == expected
        assert text.keys.tolist() == [key_of(name) for name in text.names]
    assert_array_equal(numbers_of([1, "4,5", None, True]), [1, 4.5, NAN, 1])
    assert labels_of([1, "ham", None, False]).tolist() == [1, 0, -1, 0]
    for method, value in [(numbers_of, "five"), (numbers_of, 10**400), (days_of, [1]), (days_of, "9" * 400)]:
        with pytest.raises(InputError, match="stars is '"):
            method([value], column="stars")


def test_text_is_cut_and_joined():
    text = Text.of(["a", None, "b", "c"]).take(np.array([3, 1, 0])).followed_by(Text.of(["d", "a", None]))
    assert text.values().tolist() == ["c", None, "a", "d", "a", None]
    assert text.keys.tolist() == sorted(map(key_of, "acd"))
    assert text.row_keys()[:2].tolist() == [key_of("c"), 0]


def test_kinds_of_columns(read):
    rows = range(300)
    columns = {
        "number": [f"{row},5" for row in rows],
        "category": [f"tier {row % 4}" for row in rows],
        "id": [f"10.0.{row}.1" for row in rows],
        "text": [f"Good food, visit {row}" if row else None for row in rows],
    }
    table = read(columns | {"unspaced": [f"这家饭店的菜非常好吃{row}" for row in rows]})
    assert [table.kind_of(name) for name in table.columns] == [*columns, "text"]
    assert table.strings("text")[:2].tolist() == ["", "Good food, visit 1"]

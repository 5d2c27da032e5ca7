import gzip
import subprocess
import sys
from pathlib import Path

import pytest

from fairfront.errors import InputError
from fairfront.tables import open_table, reading, sources

CLEAN = "user_id,product_id,rating,label\n007,é,4.5,1\n7,b,3,0\nNA,b,,\n"
HEADER, BODY = CLEAN.split("\n", 1)
JSON = (
    '{"user_id": "007", "product_id": "é", "rating": 4.5, "label": true}\n\n'
    '{"label": false, "user_id": 7, "product_id": "b", "rating": "3"}\n'
    '{"user_id": "NA", "product_id": "b", "rating": null, "late": {"a": [1]}}\n'
)
VARIANTS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "decimal comma": CLEAN.replace(",", ";").replace(".", ","),
    "aligned": 'user_id  product_id rating label\n 007\té 4,5   1 \n7 b 3 0\nNA b "" ""\n',
    "mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2).rstrip(),
    "header spelling": " User ID,PRODUCT-ID , Rating,Label\n" + BODY,
    "title": "Reviews, by product\nExported,2024-01-02\n\n" + CLEAN,
    "padded title": "Reviews,,,\nExported,2024-01-02,,\n,,,\n" + CLEAN,
    "wide title": "a, b, c, d, e, f\n" + CLEAN,
    "excel hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n", '\n\n,,,\n  \n,\n"","","",""\n'),
    "spaces": CLEAN.replace(",", " , "),
    "spaces round quotes": CLEAN.replace("é", '   "é" ').replace(",b", ', "b"'),
    "all lines end in a separator": CLEAN.replace("\n", ",\n"),
    "rows end in a separator": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "header ends in a separator": HEADER + ",\n" + BODY,
    "index": "," + HEADER + "\n" + "".join(f"{row},{line}\n" for row, line in enumerate(BODY.split())),
    "long text": HEADER + ",text\n" + BODY.replace("\n", ',"' + 'So; ""good"",\0\n\n,,\nyes\t' * 20 + '\n"\n'),
    "gzip": gzip.compress(CLEAN.encode()),
    "json lines": JSON,
    "json gzip": gzip.compress(("\ufeff" + JSON).encode()),
    "json array": "[" + JSON.replace("}\n", "},", 2) + "]",
}


@pytest.fixture
def assert_clean(cells):
    def assert_clean(table):
        assert cells(table.text(table.find("user_id"))) == ["007", "7", "NA"]
        assert cells(table.text(table.find("product_id"))) == ["é", "b", "b"]
        assert str(table.numbers(table.find("rating")).tolist()) == "[4.5, 3.0, nan]"
        assert table.labels(table.find("label")).tolist() == [1, 0, -1]

    return assert_clean


@pytest.mark.parametrize("variant", VARIANTS)
def test_variants_give_the_clean_result(read, assert_clean, variant):
    assert_clean(read(VARIANTS[variant]))


@pytest.mark.parametrize(
    ("content", "message", "options"),
    [
        (CLEAN.encode("cp1252"), "Line 2 .*data.encoding", {"encoding": "cp1252"}),
        (CLEAN.encode("utf-16"), "data.encoding", {"encoding": "utf-16"}),
        (CLEAN.encode("utf-16-le"), "data.encoding", {"encoding": "utf-16-le"}),
        (CLEAN + "Total,,7.5,1\n\n", "'user_id' has 'Total' in row 4 .*data.footer=1", {"footer": 1}),
        (CLEAN + ",Sum:,7.5,1\nMean,,3.75,\n", "data.footer=2", {"footer": 2}),
        (CLEAN + "3 rows\n", "Line 5 .*3 rows.*fewer.*data.footer", {"footer": 1}),
        (BODY, "data.header", {"header": HEADER.split(",")}),
        (CLEAN.replace(",", ":"), "no column 'user_id'", {"separator": ":"}),
    ],
)
def test_a_refusal_names_the_key_that_settles_it(read, assert_clean, content, message, options):
    with pytest.raises(InputError, match=message):
        read(content).require("user_id", "data.columns.user_id")
    assert_clean(read(content, **options))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("\n \n", "empty"),
        ("\n" * 300 + CLEAN, "no header"),
        ("Title\n" + CLEAN + "a,b,1,0,9\nc,d,1,0\n", "Line 6 .*more cells"),
        (CLEAN + 'a,"b,1,0\nc,d,1,0\n', "quote"),
        (CLEAN + CLEAN, "header is repeated in row 4"),
        (gzip.compress(CLEAN.encode() * 50, mtime=0)[:-12], "truncated"),
        (CLEAN + "\0" * 4096, "damaged"),
        (b"PK\x03\x04....", "Excel"),
        (b"PAR1\x15\x00 and no more", "Parquet"),
        (JSON + '{"user_id": 1', "not valid JSON"),
        ("# note\n" + JSON, "not valid JSON"),
        (JSON + "[1]\n", "not a JSON object"),
        (",".join(f"c{index}" for index in range(reading.MAX_COLUMNS + 1)), "limit"),
        (CLEAN + "a,b,1," + "x" * (reading.MAX_ROW_BYTES + 10) + "\n", "limit"),
        ("x" * 7_000_000, "limit"),
    ],
    ids=lambda value: repr(value[:12]),
)
def test_broken_files_are_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    "options", [{"separator": "ab"}, {"encoding": "zip"}, {"decimal": "x"}, {"dates": "us"}, {"footer": -1}]
)
def test_bad_options_are_named(read, options):
    with pytest.raises(InputError, match=f"data.{next(iter(options))} is"):
        read(CLEAN, **options)


def test_too_many_rows_are_refused(read, monkeypatch):
    monkeypatch.setattr(reading, "MAX_ROWS", 2)
    with pytest.raises(InputError, match="more than 2 rows"):
        read(CLEAN)


def test_blocks_may_end_anywhere(read, cells, monkeypatch):
    monkeypatch.setattr(sources, "_BLOCK", 50)
    table = read("id,text\r\n" + "".join(f'{row},"a\r\nb"\r\n , \r\n' for row in range(100)))
    assert cells(table.text("id")) == [str(row) for row in range(100)]


def test_a_reviewer_may_be_called_total(read):
    assert len(read(CLEAN + "Total,cafe,1,0\n")) == 4


def test_a_long_text_column_is_read_on_request(read, cells):
    table = read(f"id,text\n1,{'x' * 200_000}\n\n2,y\nend\n", footer=1)
    assert cells(table.text("text")) == ["x" * 200_000, "y"]


def test_odd_shapes(read):
    assert len(read(HEADER)) == len(read(HEADER).text("user_id").codes) == len(read(CLEAN, footer=9)) == 0
    assert read("id\n1\n\n2\n").numbers("id").tolist() == [1, 2]
    assert read("Title\nid,2019,2020\na,1,2\n").columns == ("id", "2019", "2020")
    assert read(",a,,b,\n0,x,,y,\n").columns == ("column 1", "a", "b")


def test_columns_are_found_whatever_their_spelling(read):
    table = read('User ID,"a""; DROP TABLE cells; --",b_c,B C\n1,2,3,4\n')
    assert (table.find("user_id"), table.find("label")) == ("User ID", None)
    assert table.numbers(table.columns[1]).tolist() == [2]
    assert table.where(0) == "row 1 of reviews.csv"
    with pytest.raises(InputError, match="'b_c' and 'B C'"):
        table.find("bc")
    with pytest.raises(InputError, match=r"'User ID'.*data\.columns\.label"):
        table.require("label", "data.columns.label")


def test_paths_are_literal(read, assert_clean, tmp_path, monkeypatch):
    read(HEADER, name="ab=1 'é'.csv")
    assert_clean(read(CLEAN, name="[a]*=1 'é'.csv"))
    monkeypatch.setenv("HOME", str(tmp_path))
    assert_clean(read(Path("~/[a]*=1 'é'.csv")))
    for source, message in [(tmp_path, "folder"), (tmp_path / "*.csv", "no such file"), ("file:///a.csv", "local")]:
        with pytest.raises(InputError, match=message):
            open_table(source)


def test_files_need_no_frame_library_and_leave_nothing_behind(tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN, encoding="utf-8")
    script = (
        "import sys, tempfile; tempfile.tempdir = '.'\n"
        "from fairfront.tables import open_table, write_table\n"
        "assert 'duckdb' not in sys.modules\n"
        "with open_table('a.csv') as table: ids = table.text('user_id'); table.labels('label')\n"
        "assert not {'pandas', 'polars', 'pyarrow', 'torch'} & set(sys.modules)\n"
        "sys.modules['pandas'] = None; write_table('b.csv', {'id': ids})"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "b.csv"]

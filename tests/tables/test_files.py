import bz2
import gzip
import io
import lzma
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import pytest

from fairfront.errors import InputError
from fairfront.tables import Reading, open_table, reading

CLEAN = "user_id,product_id,rating,label\n007,é,4.5,1\n7,b,3,0\nNA,b,,\n"
HEADER, BODY = CLEAN.split("\n", 1)
JSON = (
    '{"user_id": "007", "product_id": "é", "rating": 4.5, "label": true}\n\n'
    '{"label": false, "user_id": 7, "product_id": "b", "rating": "3"}\n'
    '{"user_id": "NA", "product_id": "b", "rating": null, "late": {"a": [1]}}\n'
)
LISTED = "[" + JSON.replace("}\n", "},", 2) + "]"


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


SHEET = [["Reviews"], [], HEADER.split(","), ["007", "é", 4.5, True], [7, "b", 3, 0], ["NA", "b"]]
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
    "json array": LISTED,
    "json wrapped": '{"count": 3, "reviews": ' + LISTED + "}",
    "json wrapped twice": '{"response": {\n"page": 1,\n"found": ' + LISTED + "\n}}",
    "json with a comment": "# note\n" + JSON,
    "json with half an emoji": JSON.replace('"late"', '"text": "Good \\ud83d", "late"'),
    "title with other line ends": "Reviews\n\n" + CLEAN.replace("\n", "\r\n"),
    "quoted comma and a last separator": "".join(
        f"{line},{note},\n" for line, note in zip(CLEAN.split(), ["note", '"a, b"', "c", "d"], strict=True)
    ),
    "code fence": f"```csv\n{CLEAN}```\n",
    "totals": CLEAN + "Total,,7.5,1\n\n",
    "two rows of totals": CLEAN + ",Sum:,7.5,1\nMean,,3.75,\n",
    "a column twice": "".join(f"{line},{line.rpartition(',')[2]}\n" for line in CLEAN.split()),
    "utf-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped({"export/a.csv": CLEAN, "__MACOSX/._a.csv": "", "README.txt": "Notes"}),
    "excel": workbook(Notes=[["Exported"], ["today"]], Data=SHEET),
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
        (CLEAN.encode("utf-16-le"), "data.encoding", {"encoding": "utf-16-le"}),
        (CLEAN + "Total,2,7.5,1\n\n", "'user_id' has 'Total' in row 4 .*data.footer=1", {"footer": 1}),
        (zipped({"a.csv": HEADER, "b.csv": CLEAN}), "'a.csv', 'b.csv'.*data.table", {"table": "b.csv"}),
        (workbook(May=SHEET[:4], June=SHEET), "'May', 'June'.*data.table", {"table": "june"}),
        (CLEAN + "3 rows\n", "Line 5 .*3 rows.*fewer.*data.footer", {"footer": 1}),
        (BODY, "data.header", {"header": HEADER.split(",")}),
        (CLEAN.replace(",", ":"), "no column 'user_id'", {"separator": ":"}),
    ],
    ids=lambda value: repr(value)[:12],
)
def test_a_refusal_names_the_key_that_settles_it(read, assert_clean, content, message, options):
    with pytest.raises(InputError, match=message):
        read(content).require("user_id", "data.columns.user_id")
    assert_clean(read(content, **options))
    keys = "&".join(f"{key}={','.join(value) if key == 'header' else value}" for key, value in options.items())
    with open_table(f"reviews.csv?{keys}") as table:
        assert_clean(table)


def test_each_table_is_read_on_its_own_terms(read, assert_clean):
    usual = Reading(encoding="cp1252", header=HEADER.split(","), separator=":", footer=1)
    for content in (CLEAN, CLEAN.encode("cp1252"), BODY.replace(",", ":"), JSON):
        assert_clean(read(content, usual=usual))


@pytest.mark.parametrize(
    "texts", [['"Best', "fine", 'a 12"'], ['"Best" food', "fine", '"'], ["ok", '"Never', "closed"]]
)
def test_a_stray_quote_swallows_no_rows(read, texts):
    content = "id\ttext\tlabel\n" + "".join(f"{row}\t{text}\t1\n" for row, text in enumerate(texts))
    assert read(content).strings("text").tolist() == texts
    with pytest.raises(InputError, match=r"Line [23] .*quote"):
        read(content.replace("\t", ","))


def test_one_review_with_a_list_of_images_is_one_row(read):
    assert (
        read('{"user": "a", "product": "b", "rating": 5, "images": [{"url": "x"}, {"url": "y"}]}').columns[0] == "user"
    )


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
        (b"PK\x03\x04....", "damaged"),
        (zipped({"[Content_Types].xml": ""}), "Excel"),
        (b"ARROW1\0\0 and no more", "Arrow"),
        (b"SQLite format 3\0 and no more", "not a database"),
        (b"PAR1\x15\x00 and no more", "Parquet"),
        (JSON + '{"user_id": 1', "not valid JSON"),
        (LISTED.replace("false", "no"), "not valid JSON in line 2"),
        (JSON + '{"label": 0, "label": 1}\n', "Line 5 .*'label' twice"),
        (JSON + "[1]\n", "Line 5 .*not a JSON object"),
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
    monkeypatch.setattr("fairfront.tables.formats._BLOCK", 51)
    table = read(("id,text\r\n" + "".join(f'{row},"é\r\nb"\r\n , \r\n' for row in range(100))).encode("utf-16"))
    assert cells(table.text("id")) == [str(row) for row in range(100)]


def test_a_reviewer_may_be_called_total(read):
    assert len(read(CLEAN + "Total,cafe,1,0\n")) == 4


def test_a_long_cell_is_read_whole(read, cells):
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
    for source, message in [("*.tsv", "no such file"), ("file:///a.csv", "local"), ("a.csv?foter=1", "unknown key")]:
        with pytest.raises(InputError, match=message):
            open_table(source)


def test_files_need_no_frame_library_and_a_kill_leaves_nothing_behind(tmp_path):
    (tmp_path / "a.csv").write_bytes(VARIANTS["gzip"])
    script = (
        "import sys, tempfile; tempfile.tempdir = '.'\n"
        "from fairfront.tables import open_table, write_table\n"
        "assert 'duckdb' not in sys.modules\n"
        "with open_table('a.csv') as table: ids = table.text('user_id'); table.labels('label')\n"
        "write_table('b.csv', {'id': ids})\n"
        "assert not {'pandas', 'polars', 'pyarrow', 'torch'} & set(sys.modules)\n"
        "import fairfront.tables.cells, os; fairfront.tables.cells.IN_MEMORY = 0\n"
        "batches = open_table('a.csv').batches(1); next(batches); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == -signal.SIGKILL
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "b.csv"]

import gzip
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import pandas as pd
import psycopg
import pytest

from fairfront.errors import InputError
from fairfront.tables import Reading, open_table, redacted, source_files

FRAME = pd.DataFrame({"user_id": ["007", "b", "c"], "rating": [4.5, 3.0, 1.0], "month": ["01", "01", "02"]})


def column(source, name="user_id", **options):
    with open_table(source, Reading(**options)) as table:
        return table.text(name).values().tolist()


@pytest.fixture
def parts(tmp_path):
    (tmp_path / "parts").mkdir()
    for marker in ("_SUCCESS", ".part.crc", "README.md"):
        (tmp_path / "parts" / marker).write_text("no table")
    return tmp_path / "parts"


def test_each_file_of_a_folder_is_read_on_its_own_terms(parts):
    (parts / "2.csv").write_text("user_id,rating\n007,4.5\n")
    (parts / "3.csv").write_text("")
    (parts / "9.jsonl").write_text('{"rating": 3, "user_id": "b"}')
    (parts / "10.csv.gz").write_bytes(gzip.compress(b"Title\nRating;User ID\n1;c\n"))
    assert column(parts) == column("parts/") == column("p*/[0-9]*") == ["007", "b", "c"]
    assert column(parts, "rating") == ["4.5", "3", "1"]
    assert column("**/*.csv") == ["007"]
    assert [path.name for path in source_files("parts?footer=1")] == ["2.csv", "3.csv", "9.jsonl", "10.csv.gz"]


def test_partitions_are_columns(parts, tmp_path):
    FRAME.to_parquet(parts, partition_cols=["month"])
    for month, rows in FRAME.groupby("month"):
        (tmp_path / f"csv/month={month}").mkdir(parents=True)
        rows.drop(columns="month").to_csv(tmp_path / f"csv/month={month}/a.csv", index=False)
    for source in (parts, "parts/*/*.parquet", "csv", "csv/**/*.csv"):
        assert (column(source), column(source, "month")) == (["007", "b", "c"], ["01", "01", "02"])


def test_parquet_files_are_joined_by_name(parts):
    FRAME[:1].to_parquet(parts / "a.parquet")
    FRAME[1:].assign(added=1).iloc[:, ::-1].to_parquet(parts / "b.parquet")
    assert (column(parts), column(parts, "added")) == (["007", "b", "c"], [None, "1", "1"])


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_folder_of_different_tables_is_refused(parts, kind):
    with pytest.raises(InputError, match="holds no table"):
        open_table(parts)
    for name, frame in {"a": FRAME, "b": FRAME[["user_id"]].assign(label=1)}.items():
        getattr(frame, f"to_{kind}")(parts / f"{name}.{kind}", index=False)
    with pytest.raises(InputError, match=f"not one table: b.{kind}"):
        open_table(parts)


@pytest.fixture(params=["sqlite", "postgres"])
def store(request):
    """A source string, and a function that runs SQL there."""
    if request.param == "sqlite":
        source, connection = "a #1.db", sqlite3.connect("a #1.db", isolation_level=None)
        connection.execute("PRAGMA journal_mode = WAL")
    else:
        source = request.getfixturevalue("database")
        connection = psycopg.connect(source, autocommit=True)
    with closing(connection):
        connection.execute(
            'CREATE TABLE "My ""posts""" (user_id text, id bigint, rating float, label boolean, date timestamptz)'
        )
        connection.execute(
            'INSERT INTO "My ""posts""" VALUES '
            "('007', 1234567890123456789, 4.5, true, '1970-01-02T22:00-08:00'), ('a,\"b\"\n', NULL, 3, false, NULL)"
        )
        yield source, connection.execute


def test_a_database_with_one_table_needs_no_key(store):
    with open_table(store[0]) as table:
        assert table.text("user_id").values().tolist() == ["007", 'a,"b"']
        assert table.text("id").values().tolist() == ["1234567890123456789", None]
        assert (table.numbers("rating").tolist(), table.labels("label").tolist()) == ([4.5, 3], [1, 0])
        assert str(table.days("date").tolist()) == "[2.25, nan]"
        assert "s3cret" not in table.name


def test_a_table_or_a_query_is_chosen(store):
    source, run = store
    run("CREATE TABLE others AS SELECT 'x' AS user_id")
    with pytest.raises(InputError, match=r"'others'.*data\.table"):
        open_table(source)
    assert column(source + "?table=Others") == column(source, table="others") == ["x"]
    query = "SELECT user_id FROM others WHERE user_id LIKE '%x%' OR user_id = 'a@b?c=1';"
    assert column(source, query=query) == column(f"{source}?query={query}") == ["x"]
    assert column(f"{source}?query={quote(query)}", table="ignored") == ["x"]
    assert column(source, query="SELECT * FROM others WHERE false -- none") == []
    run("CREATE VIEW reviews AS SELECT 'y' AS user_id")
    assert column(source) == ["y"]


@pytest.mark.parametrize(
    "query",
    ['DELETE FROM "My ""posts""" RETURNING *', 'SELECT 1) AS a; DELETE FROM "My ""posts"""; SELECT * FROM (SELECT 1'],
)
def test_a_query_changes_nothing(store, query):
    with pytest.raises(InputError, match="SELECT"):
        open_table(store[0], Reading(query=query))
    assert len(column(store[0])) == 2


def test_a_file_takes_no_query():
    Path("a.csv").write_text("a,b\n1,2\n")
    with pytest.raises(InputError, match="no database"):
        open_table("a.csv?query=SELECT a")


def test_no_error_shows_a_password(postgres):
    sources = [
        postgres.replace("s3cret-Pw", password) for password in ("s3cret", "a@s3cret/s3cret#s3cret?", "s3cret%zz")
    ]
    sources += [postgres + end for end in ("", "x", "?table=none", "?query=nonsense", "?unknown=1")]
    for source in (*sources, postgres.replace("postgresql", "mysql")):
        with pytest.raises(InputError) as caught:
            open_table(source)
        assert "s3cret" not in str(caught.value)


def test_a_password_may_be_a_parameter_or_in_the_environment(postgres, monkeypatch):
    bare, query = redacted(postgres), "query=SELECT 'x' AS user_id"
    assert column(f"{bare}?password=s3cret-Pw&sslmode=disable&{query}") == ["x"]
    monkeypatch.setenv("PGPASSWORD", "s3cret-Pw")
    assert column(f"{bare}?{query}") == ["x"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("data.path=postgresql://me:p@ss/w:rd@host:5432/db?table=a", "data.path=postgresql://me@host:5432/db?table=a"),
        ("postgresql://me@example.org:pw@host/db", "postgresql://me@example.org@host/db"),
        ("postgres://host/db?password=pw&table=a", "postgres://host/db?table=a"),
        ("postgres://host/db?user=me&password=pw", "postgres://host/db?user=me"),
        ("postgresql://me@host:5432/db?query=SELECT '@'", None),
        ("C:/reviews@home.csv", None),
    ],
)
def test_redacted(text, expected):
    assert redacted(text) == (expected or text)

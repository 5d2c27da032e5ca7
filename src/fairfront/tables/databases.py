"""SQLite and PostgreSQL, which are opened read-only."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from fairfront.errors import InputError
from fairfront.tables.cells import CellStore
from fairfront.tables.delimited import load_rows
from fairfront.tables.reading import Reading, choose
from fairfront.tables.sources import password_of, redacted
from fairfront.tables.store import quoted

_SQLITE_TABLES = (
    "SELECT name, 'main', name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
)
_POSTGRES_TABLES = (
    "SELECT CASE WHEN pg_table_is_visible(c.oid) THEN relname ELSE nspname || '.' || relname END, nspname, relname "
    "FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE relkind IN ('r', 'v', 'm', 'p', 'f') "
    "AND NOT relispartition AND nspname !~ '^(pg_|information_schema)'"
)


def _load(cells: CellStore, connection: Any, cursor: Any, tables: str, reading: Reading) -> None:
    query = reading.query
    if not query:
        found = {name: place for name, *place in sorted(connection.execute(tables))}
        wanted = next((name for name, place in found.items() if ".".join(place) == reading.table), reading.table)
        place = found[choose(cells.name, list(found), wanted)]
        query = "SELECT * FROM " + ".".join(map(quoted, place))
    # As a subquery, nothing but a SELECT can run.
    cursor.execute(f"SELECT * FROM ({query.strip().rstrip(';')}\n) AS reviews")
    cells.names = tuple(column[0] for column in cursor.description)
    load_rows(cells, cursor)


def _failure(cells: CellStore, error: Exception, remedy: str) -> InputError:
    return InputError(f"Cannot read {cells.name}: {' '.join(str(error).splitlines()[0].split())}. {remedy}.")


def load_sqlite(cells: CellStore, path: Path, reading: Reading) -> None:
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as connection:
            _load(cells, connection, connection.cursor(), _SQLITE_TABLES, reading)
    except sqlite3.Error as error:
        raise _failure(
            cells, error, "Give one SELECT statement as data.query" if reading.query else "Check the file"
        ) from None


def load_postgres(cells: CellStore, address: str, reading: Reading) -> None:
    import psycopg
    from psycopg.conninfo import conninfo_to_dict

    # libpq quotes the address in its errors, so the password goes apart from it.
    keys: dict[str, Any] = {"connect_timeout": 10, "password": password_of(address), "client_encoding": "utf8"}
    try:
        keys |= conninfo_to_dict(re.sub(r"^[\w+]+", "postgresql", redacted(address)))
        with psycopg.connect(**keys) as connection:
            connection.read_only = True
            connection.execute("SET DateStyle = ISO")
            with connection.cursor("reviews") as cursor:
                cursor.itersize = 10_000
                _load(cells, connection, cursor, _POSTGRES_TABLES, reading)
    except psycopg.OperationalError as error:
        raise _failure(cells, error, "Check the address, and give the password in it or in PGPASSWORD") from None
    except psycopg.Error as error:
        raise _failure(cells, error, "Check the address, and name a table or give one SELECT statement") from None

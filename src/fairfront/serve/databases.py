"""One connection to SQLite or PostgreSQL, held by one server at a time. All that differs between the two is here."""

import itertools
import json
import re
import sqlite3
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

import filelock

from fairfront.errors import FairfrontError, InputError
from fairfront.tables import redacted
from fairfront.tables.store import quoted

_PATIENCE = 3  # seconds to wait for a lock, which a server that was just killed may hold a moment longer


class StoreError(FairfrontError):
    """The database failed. The transaction is lost, or at worst is committed whole."""


class Database(ABC):
    """Statements mark their parameters with `?`, and run inside `transaction`, which one thread holds at a time."""

    TYPES: ClassVar[dict[str, str]] = {"text": "TEXT", "number": "DOUBLE PRECISION", "whole": "BIGINT"}
    name: str
    _connection: Any
    _failure: type[Exception]

    def __init__(self) -> None:
        self._turn = threading.Lock()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Durable once the block has ended."""
        with self._turn:
            try:
                self._begin()
                with self._atomic():
                    yield
            except self._failure as error:
                raise StoreError(f"The store {self.name} failed: {str(error).splitlines()[0]}.") from None

    @abstractmethod
    def run(self, statement: str, *parameters: object) -> list[tuple]: ...

    @abstractmethod
    def insert(self, table: str, columns: Sequence[str], rows: Iterable[tuple]) -> None: ...

    @abstractmethod
    def among(self, column: str, values: list[str]) -> tuple[str, object]:
        """A condition, and its one parameter."""

    @abstractmethod
    def columns(self, table: str) -> list[str]:
        """None of them if there is no such table."""

    @abstractmethod
    def scrub(self, tables: Sequence[str]) -> None:
        """Clear deleted rows out of the database's files."""

    def close(self) -> None:
        with self._turn:
            self._connection.close()

    @abstractmethod
    def _begin(self) -> None: ...

    @abstractmethod
    def _atomic(self) -> Any: ...

    def _taken(self) -> InputError:
        return InputError(f"Another server is using the store {self.name}. Stop it, or choose another store=.")


class SQLite(Database):
    TYPES: ClassVar = Database.TYPES | {"key": "INTEGER PRIMARY KEY", "time": "TEXT", "bytes": "BLOB"}
    _failure = sqlite3.Error

    def __init__(self, source: str) -> None:
        super().__init__()
        self.name, path = source, Path(source).expanduser().resolve()
        self._lock = filelock.FileLock(f"{path}.lock", timeout=_PATIENCE, thread_local=False)
        try:
            self._lock.acquire()
            self._connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False, timeout=_PATIENCE)
            for setting in ("journal_mode=WAL", "synchronous=FULL", "secure_delete=ON", "cache_size=-65536"):
                self._connection.execute(f"PRAGMA {setting}")
        except filelock.Timeout:
            raise self._taken() from None
        except (OSError, sqlite3.Error) as error:
            self._lock.release()
            raise InputError(f"store={source} cannot be opened ({error}). Name a SQLite file, or a new one.") from None

    def run(self, statement: str, *parameters: object) -> list[tuple]:
        return self._connection.execute(statement, parameters).fetchall()

    def insert(self, table: str, columns: Sequence[str], rows: Iterable[tuple]) -> None:
        marks = ", ".join("?" * len(columns))
        self._connection.executemany(f"INSERT INTO {table} ({quoted(*columns)}) VALUES ({marks})", rows)

    def among(self, column: str, values: list[str]) -> tuple[str, object]:
        return f"{column} IN (SELECT value FROM json_each(?))", json.dumps(values)

    def columns(self, table: str) -> list[str]:
        return [name for (name,) in self.run("SELECT name FROM pragma_table_info(?)", table)]

    def scrub(self, tables: Sequence[str]) -> None:
        with self._turn:
            (blocked, _, _), *_ = self.run("PRAGMA wal_checkpoint(TRUNCATE)")
        if blocked:
            raise StoreError(f"A reader of {self.name} keeps deleted rows in its journal. Try again when it has ended.")

    def close(self) -> None:
        super().close()
        self._lock.release()

    def _begin(self) -> None:
        self._connection.execute("BEGIN IMMEDIATE")

    def _atomic(self) -> Any:
        return self._connection


class PostgreSQL(Database):
    TYPES: ClassVar = Database.TYPES | {"key": "BIGINT PRIMARY KEY", "time": "TIMESTAMPTZ", "bytes": "BYTEA"}

    def __init__(self, source: str) -> None:
        import psycopg

        super().__init__()
        self.name, self._source, self._failure = redacted(source), source, psycopg.Error
        try:
            self._connect()
        except psycopg.Error:
            # The driver's message may quote the address, password and all.
            raise InputError(
                f"store={self.name} cannot be reached. Check the address, the password and that the database exists."
            ) from None

    def run(self, statement: str, *parameters: object) -> list[tuple]:
        cursor = self._connection.execute(_numbered(statement), parameters, binary=True)
        return cursor.fetchall() if cursor.description else []

    def insert(self, table: str, columns: Sequence[str], rows: Iterable[tuple]) -> None:
        with self._connection.cursor().copy(f"COPY {table} ({quoted(*columns)}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    def among(self, column: str, values: list[str]) -> tuple[str, object]:
        return f"{column} = ANY(?)", values

    def columns(self, table: str) -> list[str]:
        query = "SELECT attname::text FROM pg_attribute WHERE attrelid = to_regclass(?) AND attnum > 0"
        return [name for (name,) in self.run(f"{query} AND NOT attisdropped", table)]

    def scrub(self, tables: Sequence[str]) -> None:
        with self._turn:
            self.run(f"VACUUM {', '.join(tables)}")

    def _connect(self) -> None:
        import psycopg

        connection = psycopg.connect(
            self._source, autocommit=True, connect_timeout=10, cursor_factory=psycopg.RawCursor
        )
        connection.execute(f"SET synchronous_commit = on; SET lock_timeout = '{_PATIENCE}s'")
        # Until the table has statistics, the planner would scan all of it to look up a list of ids.
        connection.execute("SET enable_seqscan = off; SET jit = off")
        try:
            connection.execute("SELECT pg_advisory_lock(hashtext('fairfront ' || current_schema()))")
        except psycopg.errors.LockNotAvailable:
            connection.close()
            raise self._taken() from None
        self._connection = connection

    def _begin(self) -> None:
        if self._connection.broken:
            try:
                self._connect()
            except InputError as error:
                raise StoreError(str(error)) from None

    def _atomic(self) -> Any:
        return self._connection.transaction()


def connect(source: str) -> Database:
    if source.startswith(("postgresql://", "postgres://")):
        return PostgreSQL(source)
    if "://" in source:
        raise InputError(f"store={redacted(source)} is neither a SQLite file nor a postgresql:// address.")
    return SQLite(source)


def _numbered(statement: str) -> str:
    """PostgreSQL's $1, $2 and so on for each `?` outside a quoted name."""
    numbers = itertools.count(1)
    return re.sub(r'"[^"]*"|\?', lambda found: f"${next(numbers)}" if found[0] == "?" else found[0], statement)

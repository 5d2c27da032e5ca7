"""The DuckDB database in which tables are held, and the temporary files that take what is too large for memory."""

import glob
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from fairfront.errors import FairfrontError

SORTED_AT_ONCE = 500_000


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def quoted(*names: str) -> str:
    """SQL for a list of these names."""
    return ", ".join('"' + name.replace('"', '""') + '"' for name in names)


def located(*paths: Path) -> str:
    """SQL for a list of exactly these files."""
    return f"[{', '.join(literal(glob.escape(str(path.absolute()))) for path in paths)}]"


class Workspace(ExitStack):
    """An in-memory database that downloads nothing and writes no file of its own, or a share in that of `parent`."""

    def __init__(self, name: str, parent: "Workspace | None" = None) -> None:
        import duckdb

        super().__init__()
        self.name = name
        off = ("autoinstall_known_extensions", "autoload_known_extensions", "enable_external_file_cache")
        self.database: duckdb.DuckDBPyConnection
        if parent:
            self.database = parent.database
        else:
            self.database = self.enter_context(duckdb.connect(config=dict.fromkeys(off, False)))
            self.run("SET temp_directory = ''; SET enable_progress_bar = false; SET TimeZone = 'UTC'")

    def run(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        with self.querying():
            return self.database.execute(sql, list(parameters)).fetchall()

    def arrays(self, sql: str) -> Mapping[str, Any]:
        with self.querying():
            return self.database.execute(sql).fetchnumpy()

    @contextmanager
    def querying(self) -> Iterator[None]:
        import duckdb

        try:
            yield
        except duckdb.OutOfMemoryException:
            raise FairfrontError(f"{self.name} does not fit in this machine's memory; take a sample of it.") from None
        except (RuntimeError, duckdb.InterruptException) as error:
            # DuckDB reports Ctrl-C in either way.
            if isinstance(error, duckdb.InterruptException) or str(error) == "Query interrupted":
                raise KeyboardInterrupt from None
            raise

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A file to fill, which lasts until `close`. On Linux it has no name, so not even a kill leaves it behind."""
        import duckdb

        try:
            if sys.platform == "linux":
                yield Path(f"/proc/self/fd/{self.enter_context(tempfile.TemporaryFile()).fileno()}")  # noqa: SIM115
            else:
                yield Path(self.enter_context(tempfile.TemporaryDirectory(prefix="fairfront-")), "rows")
        except (OSError, duckdb.IOException) as error:
            if not any(cause in str(error) for cause in ("No space", "quota", "too large", "temporary dir")):
                raise
            raise FairfrontError(f"No room for a temporary copy of {self.name}; set TMPDIR to a larger disk.") from None

    def copy(self, query: str, path: Path, options: str) -> None:
        """Write a query's rows in order. One thread does it: several pile up gigabytes that await their turn."""
        self.run("SET threads = 1")
        try:
            self.run(f"COPY ({query}) TO {literal(path.absolute())} ({options}, USE_TMP_FILE false)")
        finally:
            self.run("RESET threads")

    def spill(self, query: str) -> Path:
        with self.scratch() as path:
            self.copy(query, path, "FORMAT parquet, ROW_GROUP_SIZE 16384, DICTIONARY_SIZE_LIMIT 0")
        return path


def ranked(runs: list[Path], start: int, stop: int) -> str:
    """SQL for one stretch of the merged `runs`. Each is spilled in the order of `rank`, so little else is read."""
    rows = f"read_parquet({located(*runs)}, hive_partitioning = false)"
    return f"SELECT * EXCLUDE rank FROM {rows} WHERE rank >= {start} AND rank < {stop} ORDER BY rank"

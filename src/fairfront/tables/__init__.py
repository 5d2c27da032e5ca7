"""Users' tables, read into arrays and written back. What could be read in two ways is refused, with the remedy."""

from fairfront.tables.dates import days_of, stamps_of
from fairfront.tables.edges import read_edges
from fairfront.tables.labels import labels_of
from fairfront.tables.numbers import numbers_of
from fairfront.tables.reading import Reading
from fairfront.tables.sources import redacted, source_files
from fairfront.tables.table import Table, open_table
from fairfront.tables.text import Text, key_of, name_of
from fairfront.tables.writing import TableWriter, as_frame, check_output, write_table

__all__ = [
    "Reading",
    "Table",
    "TableWriter",
    "Text",
    "as_frame",
    "check_output",
    "days_of",
    "key_of",
    "labels_of",
    "name_of",
    "numbers_of",
    "open_table",
    "read_edges",
    "redacted",
    "source_files",
    "stamps_of",
    "write_table",
]

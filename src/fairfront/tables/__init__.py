"""Users' tables, read into arrays and written back. What could be read in two ways is refused, with the remedy."""

from fairfront.tables.edges import read_edges
from fairfront.tables.reading import Reading
from fairfront.tables.table import Table, open_table
from fairfront.tables.text import Text
from fairfront.tables.writing import as_frame, write_table

__all__ = ["Reading", "Table", "Text", "as_frame", "open_table", "read_edges", "write_table"]

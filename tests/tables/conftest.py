from contextlib import ExitStack

import pytest

from fairfront.tables import Reading, open_table


@pytest.fixture
def read(tmp_path):
    """Open text or bytes as a file, or anything else as it is."""
    with ExitStack() as stack:

        def read(source, name="reviews.csv", usual=None, **options):
            if isinstance(source, str | bytes):
                (tmp_path / name).write_bytes(source.encode() if isinstance(source, str) else source)
                source = tmp_path / name
            return stack.enter_context(open_table(source, Reading(**options), usual))

        yield read


@pytest.fixture
def column(read):
    """Open a file whose column `x` holds the given cells."""

    def column(*cells, separator="\t", **options):
        return read(
            "".join(f"{row}{separator}{cell}\n" for row, cell in [("id", "x"), *enumerate(cells)]),
            separator=separator,
            **options,
        )

    return column


@pytest.fixture(scope="session")
def cells():
    """A `Text` as a list with one entry for each row."""
    return lambda text: text.values().tolist()

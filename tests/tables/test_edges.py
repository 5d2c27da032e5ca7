import gzip

import numpy as np
import pytest

from fairfront.errors import InputError
from fairfront.tables import read_edges

BIG = ["1200000000000000001", "1200000000000000000", "7"]


@pytest.fixture
def edges(read, tmp_path):
    def edges(source, ids=None):
        if isinstance(source, str | bytes):
            (tmp_path / "edges.txt").write_bytes(source.encode() if isinstance(source, str) else source)
            source = tmp_path / "edges.txt"
        return read_edges(source, ids and read({"id": ids}).text("id"), 3)

    return edges


@pytest.mark.parametrize(
    "source",
    [
        "0 2\n1 0\n",
        "0\t2\r\n\r\n 1   0",
        "from, to\n0, 2\n1, 0\n",
        "source target\n0 2\n1 0\n",
        "# A graph of 3 nodes\n# FromNodeId\tToNodeId\n0\t2\n1\t0\n",
        gzip.compress(b"0.000000000000000000e+00 2.000000000000000000e+00\n1.0e+00 0.0e+00\n", mtime=0),
        {"a": np.array([0, 1]), "b": np.array([2.0, 0.0])},
        np.array([[0, 1], [2, 0]]),
        [(0, 2), (1, 0)],
    ],
)
def test_row_numbers(edges, source):
    found = edges(source)
    assert (found.tolist(), found.dtype) == ([[0, 1], [2, 0]], np.int64)


def test_an_array_of_pairs_gives_every_edge(edges):
    assert edges(np.array([[0, 1], [1, 2], [2, 0]])).tolist() == [[0, 1, 2], [1, 2, 0]]


def test_ids_are_exact(edges):
    assert edges(f"u\tv\n{BIG[0]}\t7\n{BIG[1]}\t{BIG[0]}\n", BIG).tolist() == [[0, 1], [2, 0]]
    assert edges("src,dst\nNew York,Rome\n", ["Oslo", "Rome", "New York"]).tolist() == [[2], [1]]


@pytest.mark.parametrize("source", ["", "\n", "a,b\n", "# no edges\n"])
def test_no_edges(edges, source):
    assert edges(source).shape == (2, 0)


@pytest.mark.parametrize(
    ("source", "ids", "message"),
    [
        ("0 1\n1 3\n", None, "'3' in row 2 .*data.columns.node_id"),
        ("8 9\n0 1\n", None, "'8' in row 1"),
        ("0 1.5\n", None, "'1.5'"),
        ("0,1\n1,\n", None, "empty in row 2"),
        ("7 007\n", BIG, "'007' .*data.columns.node_id"),
        ("Bern Riga\nOslo Rome\n", ["Oslo", "Rome"], "'Bern' in row 1"),
        ("user8 user9\n", ["user1", "user2"], "'user8' in row 1"),
        ("0 1 0.5\n1 2 0.5\n", None, "Line 1 .*two cells"),
        ({"a": [0], "b": [1], "c": [2]}, None, "3 columns"),
        (np.zeros((3, 3)), None, "shape"),
    ],
)
def test_bad_edges(edges, source, ids, message):
    with pytest.raises(InputError, match=message):
        edges(source, ids)

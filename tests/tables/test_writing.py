import csv

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from fairfront.errors import FairfrontError
from fairfront.tables import as_frame, write_table

IDS = ["007", "-Ab_9.x-", 'a,"b"\nc', "é\tx", None]


@pytest.mark.parametrize("name", ["a.csv", "a.TSV", "a.csv.gz", "a.jsonl", "a.jsonl.gz", "a.parquet", "[a]='é'"])
def test_round_trip(read, cells, tmp_path, name):
    scores = np.random.default_rng(0).integers(0, 0x7F000000, 500, dtype=np.uint32).view(np.float32)
    path = tmp_path / "new" / name
    write_table(path, {'User "ID"': read({"id": IDS * 100}).text("id"), "score": scores, "flag": scores > 1})
    table = read(path)
    assert cells(table.text('User "ID"')) == IDS * 100
    assert_array_equal(table.numbers("score").astype(np.float32), scores)
    assert_array_equal(table.labels("flag"), scores > 1)
    assert list(path.parent.iterdir()) == [path]


def test_formulas_are_defused_only_for_spreadsheets(read, cells, tmp_path):
    formulas = ["=1+1", "@SUM(A1)", "-2+3", "+cmd|x", "-a\n(", "\t=1"]
    columns = {"=id": np.array([*formulas, "-abc", "+1"]), "score": np.full(8, -1.5)}
    write_table(tmp_path / "a.csv", columns)
    with (tmp_path / "a.csv").open(newline="") as file:
        first, second = zip(*csv.reader(file), strict=True)
    assert first == ("'=id", *("'" + formula for formula in formulas), "-abc", "+1")
    assert set(second) == {"score", "-1.5"}
    write_table(tmp_path / "a.parquet", columns)
    assert cells(read(tmp_path / "a.parquet").text("=id"))[0] == "=1+1"


def test_no_rows(tmp_path):
    write_table(tmp_path / "a.csv", {"id": np.array([], dtype=object), "score": np.zeros(0)})
    assert (tmp_path / "a.csv").read_text() == "id,score\n"


def test_an_unwritable_path_is_named(tmp_path):
    (tmp_path / "file").touch()
    for path in (tmp_path, tmp_path / "file" / "a.csv"):
        with pytest.raises(FairfrontError, match=path.name):
            write_table(path, {"a": np.zeros(1)})


def test_a_frame_is_like_the_input(read):
    columns = {"id": read({"id": [None, "007"]}).text("id"), "score": np.array([1, 2], dtype=np.float32)}
    assert as_frame(columns, pl.DataFrame()).rows() == [(None, 1), ("007", 2)]
    assert as_frame(columns, pd.DataFrame(index=[9, 4])).loc[4].tolist() == ["007", 2]
    assert as_frame(columns, "reviews.csv")["id"].isna().tolist() == [True, False]


def test_a_failed_write_keeps_the_old_file(tmp_path):
    resource = pytest.importorskip("resource")
    path = tmp_path / "a.csv"
    path.write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
    try:
        with pytest.raises(FairfrontError, match=r"a\.csv: File too large\.$"):
            write_table(path, {"a": np.arange(10_000)})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")

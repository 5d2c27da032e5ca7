import csv

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from fairfront.errors import FairfrontError, InputError
from fairfront.tables import as_frame, check_output, write_table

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
    assert cells(read(tmp_path / "a.csv").text("'=id"))[:5] == formulas[:5]
    write_table(tmp_path / "a.parquet", columns)
    assert pl.read_parquet(tmp_path / "a.parquet")["=id"][0] == "=1+1"


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.parquet"])
def test_stamps_survive(read, tmp_path, name):
    stamps = np.array(["1970-01-02T06:00:00.000001", "NaT"], "datetime64[us]")
    write_table(tmp_path / name, {"id": np.arange(2), "time": stamps, "day": stamps.astype("datetime64[D]")})
    table = read(tmp_path / name)
    assert_array_equal(table.days("time"), [108_000_000_001 / 86_400_000_000, np.nan])
    assert table.strings("day").tolist() == ["1970-01-02", ""]


@pytest.mark.parametrize(
    "name", ["s.xlsx", "s.csv.zip", "s.csv.BZ2", "s.parquet.gz", "s.db", "folder/", "s3://a/b.csv"]
)
def test_a_name_that_promises_another_format_is_refused(tmp_path, name):
    with pytest.raises(InputError, match=r"ends in \.csv"):
        write_table(name, {"a": np.zeros(1)})
    assert not list(tmp_path.iterdir())


def test_an_output_is_no_part_of_an_input(tmp_path):
    write_table("in/a.csv", {"a": np.zeros(1)})
    (tmp_path / "link.csv").symlink_to("in/a.csv")
    for out, source in [
        ("in/a.csv", "link.csv"),
        ("in/a.csv", "in/a.csv?footer=1"),
        ("in/b.csv", "in"),
        ("in/b.csv", "in/*"),
    ]:
        with pytest.raises(InputError, match="input"):
            check_output(out, [None, source])
    assert check_output("in/b.csv", ["in/a.csv", "in/*.parquet", "*.csv", {"a": [1]}]).name == "b.csv"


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
    assert as_frame(columns, pd.DataFrame(index=[9, 4, 5]), np.array([2, 0])).index.tolist() == [5, 9]
    assert as_frame(columns, "reviews.csv", np.array([2, 0])).index.tolist() == [2, 0]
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

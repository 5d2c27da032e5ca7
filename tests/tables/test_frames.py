from datetime import date, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from fairfront.errors import InputError

DATA = {
    "id": [1234567890123456789, 7, None],
    "whole": [7.0, None, 8.0],
    "name": ["007", " NA ", None],
    "label": [True, False, None],
    "day": [date(1970, 1, 2), None, date(1969, 12, 31)],
    "time": [datetime(1970, 1, 2, 23), None, datetime(1969, 12, 31, 1)],
    "nested": [[1], [], None],
}


@pytest.fixture(params=["dict", "polars", "pandas", "arrow pandas", "object pandas", "parquet"])
def source(request, tmp_path):
    frame = pl.DataFrame(DATA)
    frame.write_parquet(tmp_path / "[a]=1*.parquet")
    return {
        "dict": DATA,
        "polars": frame,
        "pandas": frame.to_pandas().assign(id=pd.array(DATA["id"], "Int64")).set_axis([9, 9, 2]),
        "arrow pandas": frame.to_pandas(use_pyarrow_extension_array=True),
        "object pandas": pd.DataFrame(DATA, dtype=object),
        "parquet": tmp_path / "[a]=1*.parquet",
    }[request.param]


def test_typed_columns_read_as_their_csv_would(read, cells, source):
    table = read(source)
    assert (len(table), table.columns) == (3, tuple(DATA))
    assert cells(table.text("id")) == ["1234567890123456789", "7", None]
    assert cells(table.text("whole")) == ["7", None, "8"]
    assert cells(table.text("name")) == ["007", "NA", None]
    assert table.labels("label").tolist() == [1, 0, -1]
    assert [table.is_numeric(name) for name in DATA] == [True] * 4 + [False] * 3
    assert_array_equal(table.numbers("label"), [1, 0, np.nan])
    assert_array_equal(table.days("day"), [1, np.nan, -1])
    assert_array_equal(table.days("time"), [1, np.nan, -1])
    assert cells(read(source, footer=1).text("whole")) == ["7", None]


def test_a_time_keeps_its_own_day(read):
    late = datetime(1970, 1, 2, 23, tzinfo=timezone(timedelta(hours=-5)))
    frame = pd.DataFrame({"time": [late]})
    zoned = pl.DataFrame({"time": [late]}).with_columns(pl.col("time").dt.convert_time_zone("America/New_York"))
    for source in (frame, frame.convert_dtypes(dtype_backend="pyarrow"), zoned, {"time": [late]}):
        assert read(source).days("time").tolist() == [1]


@pytest.mark.parametrize("source", [{"id": np.array([1, 1.2e18])}, {"id": [None, 1.2e18]}, '{"id":1}\n{"id":1.2e18}'])
def test_floats_too_large_to_be_ids_are_refused(read, source):
    with pytest.raises(InputError, match=r"row 2 .*exact id"):
        read(source).text("id")


def test_mixed_objects_are_not_retyped(read, cells):
    values = [7] * 3000 + ["007", 7.0, 2.5, np.nan]
    assert cells(read(pd.DataFrame({"id": values})).text("id"))[-5:] == ["7", "007", "7", "2.5", None]
    assert cells(read(pd.DataFrame({0: pd.Categorical([7, None])})).text("0")) == ["7", None]


def test_a_stored_pandas_index_is_no_column(read, tmp_path):
    pd.DataFrame({"a": [1, 2, 3]}, index=[5, 3, 9]).to_parquet(tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet").columns == ("a",)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([1], "Cannot read a list"),
        ({}, "empty"),
        ({"a": np.zeros(2), "b": np.zeros(3)}, "one length"),
        ({"a": np.array([1, np.inf])}, "row 2 of the data frame"),
        ({"a": np.array([b"\xff"])}, "invalid text"),
        ({"a": ["\udc80"]}, "invalid text"),
    ],
)
def test_bad_frames(read, source, message):
    with pytest.raises(InputError, match=message):
        read(source).numbers("a")

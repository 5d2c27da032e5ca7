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


@pytest.fixture(
    params=["dict", "polars", "pandas", "arrow pandas", "object pandas", "series", "arrow", "parquet", "ipc", "stream"]
)
def source(request, tmp_path):
    frame = pl.DataFrame(DATA)
    frame.write_parquet(tmp_path / "[a]=1*.parquet")
    frame.write_ipc(tmp_path / "a.arrow", compression="zstd")
    frame.write_ipc_stream(tmp_path / "a.arrows")
    return {
        "series": dict(frame.to_pandas(use_pyarrow_extension_array=True).items()),
        "arrow": frame.to_arrow(),
        "ipc": tmp_path / "a.arrow",
        "stream": tmp_path / "a.arrows",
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
    assert_array_equal(table.days("time"), [47 / 24, np.nan, -23 / 24])
    assert cells(read(source, footer=1).text("whole")) == ["7", None]


def test_a_zoned_stamp_is_one_instant_from_every_source(read, tmp_path):
    late = datetime(1970, 1, 2, 22, tzinfo=timezone(timedelta(hours=-8)))
    frame = pd.DataFrame({"time": [late, None]})
    frame.to_parquet(tmp_path / "a.parquet")
    zoned = pl.DataFrame({"time": [late, None]}).with_columns(pl.col("time").dt.convert_time_zone("Asia/Tokyo"))
    frames = [frame, frame.convert_dtypes(dtype_backend="pyarrow"), frame.astype(object), zoned, zoned.to_arrow()]
    for source in (*frames, {"time": [late, None]}, tmp_path / "a.parquet", frame.to_csv()):
        assert_array_equal(read(source).days("time"), [2.25, np.nan])


def test_series_are_paired_by_index_and_keep_their_gaps(read, cells):
    group = pd.Series(["b", pd.NA, "a"], [2, 1, 0], "string")
    table = read({"label": pd.Series([1, 0, 0]), "group": group, "listed": ["x", pd.NA, pd.NaT]})
    assert cells(table.text("group")) == ["a", None, "b"]
    assert cells(table.text("listed")) == ["x", None, None]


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
        ({"a": np.zeros((2, 2))}, "flat"),
        ({"a": 1}, "flat"),
        ({"a": np.array([b"\xff"])}, "'FF' in row 1"),
        ({"a": pd.Series([1, 2]), "b": pd.Series([1, 2], [1, 2])}, "different indexes"),
    ],
)
def test_bad_frames(read, source, message):
    with pytest.raises(InputError, match=message):
        read(source).numbers("a")

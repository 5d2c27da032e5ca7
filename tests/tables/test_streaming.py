import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from fairfront.errors import InputError
from fairfront.tables import TableWriter, stamps_of

DAYS = np.random.default_rng(0).integers(0, 20, 100)
FRAME = pd.DataFrame(
    {"id": [f"r{row}" for row in range(100)], "date": [f"{day + 1}/1/1970" for day in DAYS], "count": range(100)}
)


@pytest.fixture(params=["frame", "file", "large file", "large parquet"])
def table(request, read, monkeypatch, tmp_path):
    if "large" in request.param:
        monkeypatch.setattr("fairfront.tables.cells.IN_MEMORY", 0)
        monkeypatch.setattr("fairfront.tables.store.SORTED_AT_ONCE", 25)
    FRAME.to_parquet(tmp_path / "a.parquet")
    sources = {"frame": FRAME, "large parquet": tmp_path / "a.parquet"}
    return read(sources.get(request.param, FRAME.to_csv(index=False)))


def test_batches_come_in_date_order_and_are_written_in_input_order(table):
    drawn = []
    with TableWriter("out.csv") as writer:
        for positions, batch in table.batches(16, by="date"):
            # The first batch alone would not show whether the day or the month is first.
            assert_array_equal(batch.days("date"), DAYS[positions])
            assert batch.where(1).startswith(f"row {positions[1] + 1} of")
            writer.add(positions, {"id": batch.text("id"), "date": stamps_of(batch.days("date"))})
            drawn.append(positions)
    assert list(map(len, drawn)) == [16] * 6 + [4]
    assert_array_equal(np.concatenate(drawn), np.argsort(DAYS, kind="stable"))
    written = pd.read_csv("out.csv")
    assert written.id.tolist() == FRAME.id.tolist()
    assert written.date.tolist() == [f"1970-01-{day + 1:02}" for day in DAYS]


def test_rows_come_back_unchanged(table):
    rows = pd.DataFrame(table.rows(np.array([70, 3])))
    assert rows.astype(str).to_numpy().tolist() == FRAME.iloc[[70, 3]].astype(str).to_numpy().tolist()


def test_a_table_without_rows_is_one_empty_batch(read):
    assert [len(batch.days("date")) for _, batch in read("id,date\n").batches(5, by="date")] == [0]


def test_a_failure_in_a_late_batch_names_its_row_and_writes_nothing(read, tmp_path):
    def copy(table):
        with TableWriter("out.csv") as writer:
            for positions, batch in table.batches(2):
                writer.add(positions, {"x": batch.numbers("x")})

    with pytest.raises(InputError, match="'five' in row 3"):
        copy(read({"x": ["1", "2", "five"]}))
    assert not list(tmp_path.iterdir())

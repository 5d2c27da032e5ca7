import numpy as np
import pytest

from fairfront.data.ids import ids_of, read_ids, refuse_respelled
from fairfront.errors import InputError
from fairfront.tables import Text, open_table


def read(source, role="user_id"):
    with open_table(source) as table:
        return read_ids(table, "id", role).values().tolist()


def test_a_placeholder_is_no_author():
    ids = ["NULL", "a", "", None, "\\N", "NaN", "None", "N/A", "Anonymous", "[deleted]", "Nan", "1e3", "0"]
    expected = [None, "a", *[None] * 8, "Nan", "1e3", "0"]
    assert read({"id": ids}) == ids_of(ids, "id", "user_id").values().tolist() == expected


def test_a_whole_number_is_one_id_with_or_without_its_point():
    ids = ["7.0", "7", None, "7.5", "10.0.0.0", "007"]
    assert read({"id": ids}) == ids_of(ids, "id", "user_id").values().tolist() == ["7", *ids[1:]]
    assert read({"id": ids[:2]}, "node_id") == ["7.0", "7"]
    with open_table({"id": ["7.0", "8.0"]}) as table:
        assert read_ids(table, "id", "product_id", as_typed=Text.of(["7.0"]).keys).values().tolist() == ["7.0", "8"]


def test_every_review_needs_a_product():
    assert read({"id": ["NA"]}, "product_id") == ["NA"]
    with pytest.raises(InputError, match="empty in row 2"):
        read({"id": ["a", " "]}, "product_id")
    with pytest.raises(InputError, match="item is empty"):
        ids_of([None], "item", "product_id")


@pytest.mark.parametrize(
    "ids",
    [
        ["7", "1.23487E+14"],
        ["7", "1,23E+14"],
        ["7", "1E+15"],
        ["7", "1.2348712345678901e+18"],
        ["7", *(f"{start}000" for start in range(123456789012345, 123456789012349))],
        np.array([7, 1.2e18]),
        np.array([7, 2e7], np.float32),
        [None, 1.2e18],
    ],
)
def test_rounded_ids_are_refused(ids):
    with pytest.raises(InputError, match=r"in row [2-5] .*no exact id"):
        read({"id": ids})


def test_a_large_float_in_json_is_no_id(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"id":1}\n{"id":1.2e18}')
    with pytest.raises(InputError, match=r"row 2 .*exact id"):
        read(tmp_path / "a.jsonl")


def test_long_and_hexadecimal_ids_are_kept():
    ids = ["1234567890123456789", "1234567890123450000", "1234567890123456000", "12e45", "1e10", "1.5", "a+1"]
    assert read({"id": ids}) == ids


@pytest.mark.parametrize("by_keys", [False, True])
@pytest.mark.parametrize(("new", "old"), [("7.0", "7"), ("007", "7"), ("7", "00007"), ("7", "7.0"), ("AB1", "ab1")])
def test_a_respelled_id_is_shown_with_the_known_one(new, old, by_keys):
    known = Text.of([old, "8", "cd"])
    with pytest.raises(InputError, match=f"'user' has '{new}' where earlier reviews have '{old}'"):
        refuse_respelled(Text.of([new, "9"]), (lambda keys: np.isin(keys, known.keys)) if by_keys else known, "user")


def test_ids_of_mixed_case_are_known_in_capitals():
    with pytest.raises(InputError, match=r"'XY_Z' .* 'xY_z'"):
        refuse_respelled(Text.of(["XY_Z", "12"]), Text.of(["xY_z", "12"]), "user")


def test_newcomers_and_ids_that_differ_by_case_pass():
    known = Text.of(["aB", "ab", "cD", "7"])
    for new in (["70", "zz"], ["aB", "cD", "AB"], [None]):
        assert refuse_respelled(Text.of(new), known, "user") is None

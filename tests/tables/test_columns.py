import hashlib
from datetime import date

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fairfront.errors import InputError

NAN = float("nan")
DAY = (date(2014, 12, 28) - date(1970, 1, 1)).days


def test_ids_stay_as_typed_and_are_ordered_by_a_stable_key(column, cells):
    ids = ["007", "7", "7.0", "1e3", "1000", "NA", "null", "1234567890123456789", "1234567890123456788", "é", "É"]
    text = column(*ids, " 7\u00a0", "").text("x")
    assert cells(text) == [*ids, "7", None]
    assert (text.codes.dtype, text.keys.dtype) == (np.int32, np.uint64)
    keys = [int.from_bytes(hashlib.md5(name.encode()).digest()[:8]) for name in text.names]
    assert text.keys.tolist() == keys == sorted(set(keys))


def test_a_required_cell_is_named(column):
    with pytest.raises(InputError, match=r"'x' is empty in row 2 of reviews\.csv.*data\.footer=1"):
        column("a", " ").text("x", required=True)


@pytest.mark.parametrize(
    ("written", "options", "expected"),
    [
        (["1", "-2.5", "+.5", "1e3", "1.234"], {}, [1, -2.5, 0.5, 1000, 1.234]),
        (["1", "", "NA", "None", "null", "nan", "#N/A"], {}, [1] + [NAN] * 6),
        (["TRUE", "false"], {}, [1, 0]),
        (["4,5", "1,234", "1.000,5"], {}, [4.5, 1.234, 1000.5]),
        (["1,234.5", "1,234", "\u22121"], {}, [1234.5, 1234, -1]),
        (["1\u00a0234,5", "1'000"], {}, [1234.5, 1000]),
        (["0,125"], {}, [0.125]),
        (["1,234"], {"decimal": ","}, [1.234]),
        (["1,234"], {"decimal": "."}, [1234]),
        (["1.234"], {"decimal": ","}, [1234]),
        (["1.234", "2.5"], {"separator": ";"}, [1.234, 2.5]),
    ],
)
def test_numbers(column, written, options, expected):
    table = column(*written, **options)
    assert table.is_numeric("x")
    assert_array_equal(table.numbers("x"), expected)


@pytest.mark.parametrize(
    ("bad", "options", "message"),
    [
        *((cell, {}, "not a finite number") for cell in ["five", "inf", "1e999", "1_0", "+-1", "12%", "$3", "1,2,3"]),
        ("1,234", {}, "data.decimal"),
        ("1.234", {"separator": ";"}, "data.decimal"),
        ("4.5", {"decimal": ","}, "data.decimal"),
    ],
)
def test_a_bad_number_is_named(column, bad, options, message):
    table = column("1", "2", bad, **options)
    assert table.is_numeric("x")
    with pytest.raises(InputError, match=f"Column 'x' has .* in row 3 .*{message}"):
        table.numbers("x")


def test_decimal_marks_may_not_be_mixed(column):
    with pytest.raises(InputError, match=r"row 2 .*row 1"):
        column("1.5", "2,5").numbers("x")


def test_categories_are_not_numeric(column):
    assert not column("red", "green", "3", "").is_numeric("x")
    assert not column("10.0.0.1", "10.0.0.2").is_numeric("x")


@pytest.mark.parametrize(
    "written",
    [
        ["2014-12-28", "2014/12/28", "20141228", "20141228.0", "20141228T101500Z", "20141228101500"],
        ["2014-12-28 22:09:11", "2014-12-28T23:59:59.123-05:00", "2014-12-28T00:00Z", "2014-12-28 01:00:00 UTC"],
        ["12/28/2014", "12/28/14", "12/28/2014 9:05 PM", "12 28, 2014"],
        ["28.12.2014", "28.12.14", "28/12/2014", "28-12-2014"],
        ["28 Dec 2014", "December 28th, 2014", "28-DEC-14", "Sun, 28 Dec 2014 10:00:00 GMT", "Dec. 28, 2014"],
        ["1419724800", "1419811199.5", "1419724800123", "1419724800123456789", "42001"],
    ],
)
def test_dates(column, written):
    assert_array_equal(column(*written, "None", "").days("x"), [DAY] * len(written) + [NAN, NAN])


def test_one_clear_date_settles_the_order_of_its_column(column):
    assert (column("12/1/2014", "12/28/2014").days("x") - DAY).tolist() == [-27, 0]
    assert (column("1/12/2014", "28/12/2014").days("x") - DAY).tolist() == [-27, 0]


@pytest.mark.parametrize(
    ("written", "dates"),
    [("1/12/2014", "day_first"), ("12/1/2014", "month_first"), ("14/12/01", "%y/%m/%d"), ("2014 335", "%Y %j")],
)
def test_dates_that_need_the_key(column, written, dates):
    with pytest.raises(InputError, match=r"'x' .* row 2 .*data\.dates"):
        column("NA", written).days("x")
    assert_array_equal(column("NA", written, dates=dates).days("x"), [NAN, DAY - 27])


@pytest.mark.parametrize(
    ("written", "dates", "message"),
    [
        (["28/12/2014", "12/28/2014"], None, "row 2 .*another order than row 1"),
        (["12/28/2014"], "day_first", "data.dates=day_first"),
        (["2014-02-30"], None, "not a date"),
        (["2014"], None, "not a date"),
        (["0"], None, "not a date"),
        (["soon"], "%Y", "does not match"),
        (["2014"], "%Q", "not a format"),
    ],
)
def test_bad_dates(column, written, dates, message):
    with pytest.raises(InputError, match=message):
        column(*written, dates=dates).days("x")


@pytest.mark.parametrize(
    ("written", "options", "expected"),
    [
        (["1", "1.0", "TRUE", "Y", "yes", "Spam"], {}, [1] * 6),
        (["0", "0,0", "false", "n", "No", "genuine", "not spam"], {}, [0] * 7),
        (["", "NA", "unknown"], {}, [-1] * 3),
        (["-1", "1", "-1.0", ""], {"spam": "-1"}, [1, 0, 1, -1]),
        (["-1", "1"], {"spam": 1}, [0, 1]),
        (["-1", "0", "1"], {"unknown": "-1"}, [-1, 0, 1]),
        (["CG", "OR", "later"], {"spam": "cg", "unknown": "later"}, [1, 0, -1]),
    ],
)
def test_labels(column, written, options, expected):
    labels = column(*written, **options).labels("x")
    assert (labels.tolist(), labels.dtype) == (expected, np.int8)


@pytest.mark.parametrize(
    ("written", "options", "message"),
    [
        (["1", "-1"], {}, "'-1' in row 2 .*data.spam.*data.unknown"),
        (["1", "0", "-1"], {"spam": "1"}, "row 3 .*data.unknown"),
        (["0", "1"], {"spam": "-1"}, "row 2 .*data.spam"),
        (["0", "0.7"], {}, "'0.7' in row 2"),
        (["0", "-0.1"], {}, "'-0.1' in row 2"),
        (["1"], {"spam": "1", "unknown": "1.0"}, "both"),
    ],
)
def test_ambiguous_labels(column, written, options, message):
    with pytest.raises(InputError, match=message):
        column(*written, **options).labels("x")

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairfront.features import kernels
from fairfront.features.given import fit_knots, ranked, scale_of
from fairfront.features.tracker import Slots, Tracker

EVENTS = st.lists(st.tuples(st.integers(-1, 3), st.integers(0, 12), st.integers(-3, 3)), min_size=1, max_size=40)


@pytest.mark.parametrize("rows_so_far", [-np.inf, np.inf], ids=["plain", "compiled"])
@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(events=EVENTS, cuts=st.sets(st.integers(1, 39)))
def test_totals_are_those_of_strictly_earlier_reviews_wherever_a_run_ends(rows_so_far, events, cuts):
    slot, day, value = np.array(sorted(events, key=lambda event: event[1])).T
    values, tracker, read = np.array([np.ones(len(day)), value], np.float32), Tracker([np.inf, 2.0], 3), []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kernels.Kernel, "rows", rows_so_far)
        for a, b in pairwise([0, *sorted(cut for cut in cuts if cut < len(day)), len(day)]):
            read.append(tracker.advance(slot[a:b].astype(np.int32), day[a:b] / 4, values[:, a:b].copy()))
            tracker = Tracker([np.inf, 2.0], 3, tracker.arrays())
    for i, line in enumerate(np.hstack(read).T):
        earlier = (slot == slot[i]) & (day < day[i]) & (slot >= 0)
        ages = (day[i] - day[earlier]) / 4
        waits = [ages[k] if len(ages) >= max(-k, 1) else np.nan for k in (0, -1, -2)]
        np.testing.assert_allclose(line, [*waits, len(ages), value[earlier] @ np.exp(-ages / 2)], atol=1e-5)


def test_slots_survive_growth_and_erasure():
    keys, slots = np.random.default_rng(0).integers(1, 2**63, 9000).astype(np.uint64), Slots()
    assert slots.of(keys[:10]).tolist() == list(range(10))
    assert slots.forget(int(keys[3])) == 3
    assert slots.of(keys[10:]).tolist() == list(range(10, 9000))
    found = Slots(slots.arrays()).of(np.append(keys, np.uint64(0)), add=False)
    assert found.tolist() == [0, 1, 2, -1, *range(4, 9000), -1]


@pytest.mark.parametrize("outlier", [999999999, 9999, -999])
def test_one_outlier_moves_no_other_value(outlier):
    clean = np.random.default_rng(0).lognormal(0, 1, 3000)
    dirty = np.append(clean, outlier)
    assert np.corrcoef(ranked(clean, fit_knots(clean)), ranked(clean, fit_knots(dirty)))[0, 1] > 0.999
    assert scale_of(np.append(np.arange(500) % 5 + 1.0, outlier)) == (1, 3, 5)

"""Running totals for the entities that reviews are tied to: the one pass behind every live feature.

Reviews arrive in time order, in runs of any length. Each reads its entity's totals before any review with the same
stamp is added to them, so ties do not see each other, and where a run ends changes nothing.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numba import njit

Arrays = dict[str, np.ndarray]
_ROOM = 1024


class Slots:
    """Numbers 64-bit keys in the order of their arrival. The key 0 is no entity, and has the slot -1."""

    def __init__(self, arrays: Mapping[str, np.ndarray] | None = None) -> None:
        self._keys = np.array(arrays["keys"]) if arrays else np.zeros(0, np.uint64)
        self.count = len(self._keys)
        self._index = np.zeros(0, np.int32)

    def of(self, keys: np.ndarray, *, add: bool = True) -> np.ndarray:
        wanted = self.count + len(keys) * add
        self._keys = _grown(self._keys, wanted)
        if len(self._index) <= 1.5 * wanted:
            self._index = np.zeros(1 << (2 * wanted + _ROOM).bit_length(), np.int32)
            _look_up(self._keys[: self.count].copy(), self._keys, self._index, 0, True, True)
        slots, self.count = _look_up(np.ascontiguousarray(keys), self._keys, self._index, self.count, add, False)
        return slots

    def forget(self, key: int) -> int:
        """Erase a key, and return the slot that it had."""
        (slot,) = self.of(np.array([key], np.uint64), add=False)
        if slot >= 0:
            self._keys[slot] = 0
        return int(slot)

    def arrays(self) -> Arrays:
        return {"keys": self._keys[: self.count].copy()}


class Tracker:
    """For each slot: sums of values, each fading with its own window in days, and the first and latest few stamps.

    A line of the state holds the stamp to which its sums have faded, `stamps` stamps (the first, then the latest
    backwards), and the sums. The first sum counts the reviews and never fades; a review with 0 there adds nothing.
    """

    def __init__(self, windows: Sequence[float], stamps: int, arrays: Mapping[str, np.ndarray] | None = None) -> None:
        self._rates, self._stamps = 1 / np.array(windows, np.float64), stamps
        arrays = arrays or {
            "state": np.zeros((0, 1 + stamps + len(windows))),
            "slots": np.zeros(0, np.int32),
            "values": np.zeros((len(windows), 0), np.float32),
            "clock": np.full(1, -np.inf),
        }
        self._state, self._clock = np.array(arrays["state"]), float(arrays["clock"][0])
        self._used = len(self._state)
        # The reviews at the latest stamp wait here, since more may come with that stamp.
        self._waiting = [(np.array(arrays["slots"]), np.array(arrays["values"]))]

    def advance(self, slots: np.ndarray, day: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Read, then add (sums, rows) `values`. Return (stamps + sums, rows): the days since each stamp, which are NaN
        if there is no such review, and the sums.
        """
        self._used = max(self._used, int(slots.max()) + 1)
        self._state = _grown(self._state, self._used)
        read, start = np.empty((self._stamps + len(values), len(slots)), np.float32), 0
        if day[0] == self._clock:
            start = int(np.searchsorted(day, self._clock, "right"))
            _run(self._state, self._rates, slots, day, values, read, 0, start, 0)
            self._waiting.append((slots[:start].copy(), values[:, :start].copy()))
        if start < len(slots):
            _add(self._state, self._stamps, *self._held(), self._clock)
            self._clock, last = float(day[-1]), int(np.searchsorted(day, day[-1]))
            _run(self._state, self._rates, slots, day, values, read, start, len(slots), last)
            self._waiting = [(slots[last:].copy(), values[:, last:].copy())]
        return read

    def forget(self, slot: int) -> None:
        slots, values = self._held()
        self._waiting = [(slots[slots != slot], values.compress(slots != slot, 1))]
        self._state[slot] = 0

    def arrays(self) -> Arrays:
        slots, values = self._held()
        state = self._state[: self._used].copy()
        return {"state": state, "slots": slots, "values": values, "clock": np.array([self._clock])}

    def _held(self) -> tuple[np.ndarray, np.ndarray]:
        slots, values = zip(*self._waiting, strict=True)
        return np.concatenate(slots), np.concatenate(values, 1)


def earlier(codes: np.ndarray, day: np.ndarray) -> np.ndarray:
    """For rows in time order, how many strictly earlier ones have the same code. The code -1 has none."""
    return Tracker([np.inf], 0).advance(codes.astype(np.int32), day, np.ones((1, len(day)), np.float32))[0]


def _grown(array: np.ndarray, rows: int) -> np.ndarray:
    """Growing in place lets the system move pages instead of copying them, so the state is never held twice."""
    if rows > len(array):
        array.resize((rows + rows // 8 + _ROOM, *array.shape[1:]), refcheck=False)
    return array


@njit(cache=True, nogil=True)
def _look_up(
    wanted: np.ndarray, keys: np.ndarray, index: np.ndarray, count: int, add: bool, rebuild: bool
) -> tuple[np.ndarray, int]:
    """Open addressing, with slot + 1 in `index`. The keys are hashes already."""
    slots, mask = np.full(len(wanted), -1, np.int32), len(index) - 1
    for i in range(len(wanted)):
        key = wanted[i]
        if key == 0:
            count += rebuild  # an erased key keeps its slot
            continue
        at = np.int64(key >> np.uint64(1)) & mask
        while index[at] and keys[index[at] - 1] != key:
            at = (at + 1) & mask
        if add and not index[at]:
            keys[count] = key
            count += 1
            index[at] = count
        slots[i] = index[at] - 1
    return slots, count


@njit(cache=True, nogil=True, inline="always")
def _add_one(state: np.ndarray, stamps: int, slot: int, values: np.ndarray, i: int, now: float) -> None:
    if slot < 0 or values[0, i] == 0:
        return
    if stamps:
        if state[slot, 1 + stamps] == 0:
            state[slot, 1] = now
        for k in range(stamps, 2, -1):
            state[slot, k] = state[slot, k - 1]
        state[slot, 2] = now
    for k in range(len(values)):
        state[slot, 1 + stamps + k] += values[k, i]


@njit(cache=True, nogil=True)
def _add(state: np.ndarray, stamps: int, slots: np.ndarray, values: np.ndarray, now: float) -> None:
    for i in range(len(slots)):
        _add_one(state, stamps, slots[i], values, i, now)


@njit(cache=True, nogil=True)
def _run(
    state: np.ndarray,
    rates: np.ndarray,
    slots: np.ndarray,
    day: np.ndarray,
    values: np.ndarray,
    read: np.ndarray,
    start: int,
    stop: int,
    add_before: int,
) -> None:
    """Read rows `start` to `stop`, one stamp at a time, and add those before `add_before`."""
    stamps = len(read) - len(rates)
    while start < stop:
        now, end = day[start], start
        while end < stop and day[end] == now:
            slot = slots[end]
            count = state[slot, 1 + stamps] if slot >= 0 else 0.0
            if count and state[slot, 0] != now:
                rate, fade = 0.0, 1.0
                for k in range(len(rates)):
                    if rates[k] != rate:
                        rate, fade = rates[k], np.exp((state[slot, 0] - now) * rates[k])
                    state[slot, 1 + stamps + k] *= fade
            if slot >= 0:
                state[slot, 0] = now
            for k in range(stamps):
                read[k, end] = now - state[slot, 1 + k] if count >= max(k, 1) else np.nan
            for k in range(len(rates)):
                read[stamps + k, end] = state[slot, 1 + stamps + k] if count else 0.0
            end += 1
        if start < add_before:
            for i in range(start, end):
                _add_one(state, stamps, slots[i], values, i, now)
        start = end

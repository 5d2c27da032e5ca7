"""Running totals for the entities that reviews are tied to: the one pass behind every live feature.

Reviews arrive in time order, in runs of any length. Each reads its entity's totals before any review with the same
stamp is added to them, so ties do not see each other, and where a run ends changes nothing.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from fairfront.features.kernels import look_up, read_and_add

Arrays = dict[str, np.ndarray]
_ROOM = 1024


class Slots:
    """Numbers 64-bit keys in the order of their arrival. The key 0 is no entity, and has the slot -1."""

    def __init__(self, arrays: Mapping[str, np.ndarray] | None = None) -> None:
        self._keys = np.array(arrays["keys"]) if arrays else np.zeros(0, np.uint64)
        self.count = len(self._keys)
        self._index = np.array(arrays["index"]) if arrays else np.zeros(0, np.int32)

    def of(self, keys: np.ndarray, *, add: bool = True) -> np.ndarray:
        wanted = self.count + len(keys) * add
        self._keys = _grown(self._keys, wanted)
        if len(self._index) <= 1.5 * wanted:
            self._index = np.zeros(1 << (2 * wanted + _ROOM).bit_length(), np.int32)
            look_up(self.count, self._keys[: self.count].copy(), self._keys, self._index, 0, True, True)
        keys = np.ascontiguousarray(keys)
        slots, self.count = look_up(len(keys), keys, self._keys, self._index, self.count, add, False)
        return slots

    def forget(self, key: int) -> int:
        """Erase a key, and return the slot that it had."""
        (slot,) = self.of(np.array([key], np.uint64), add=False)
        if slot >= 0:
            self._keys[slot] = 0
        return int(slot)

    def arrays(self) -> Arrays:
        return {"keys": self._keys[: self.count].copy(), "index": self._index.copy()}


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
            read_and_add(start, self._state, self._rates, slots, day, values, read, 0, start, 0)
            self._waiting.append((slots[:start].copy(), values[:, :start].copy()))
        if start < len(slots):
            self._add_waiting()
            self._clock, last = float(day[-1]), int(np.searchsorted(day, day[-1]))
            read_and_add(len(slots), self._state, self._rates, slots, day, values, read, start, len(slots), last)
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

    def _add_waiting(self) -> None:
        slots, values = self._held()
        rows = len(slots)
        day, unused = np.full(rows, self._clock), np.empty((self._stamps + len(values), rows), np.float32)
        read_and_add(rows, self._state, self._rates, slots, day, values, unused, 0, rows, rows)

    def _held(self) -> tuple[np.ndarray, np.ndarray]:
        slots, values = zip(*self._waiting, strict=True)
        return np.concatenate(slots), np.ascontiguousarray(np.concatenate(values, 1))


def earlier(codes: np.ndarray, day: np.ndarray) -> np.ndarray:
    """For rows in time order, how many strictly earlier ones have the same code. The code -1 has none."""
    return Tracker([np.inf], 0).advance(codes.astype(np.int32), day, np.ones((1, len(day)), np.float32))[0]


def _grown(array: np.ndarray, rows: int) -> np.ndarray:
    """Growing in place lets the system move pages instead of copying them, so the state is never held twice."""
    if rows > len(array):
        array.resize((rows + rows // 8 + _ROOM, *array.shape[1:]), refcheck=False)
    return array

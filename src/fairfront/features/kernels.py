"""The two loops behind live features. Loading their compiler takes half a second, so a few rows do without it."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

_FEW = 20_000  # the passes over a row that a process makes in plain Python


class Kernel:
    """A function that is compiled once the rows that this process has asked for make it worth while."""

    rows = 0.0

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def __call__(self, rows: int, *arguments: object) -> Any:
        Kernel.rows += rows
        return (self._compiled if Kernel.rows > _FEW else self._function)(*arguments)

    @functools.cached_property
    def _compiled(self) -> Callable[..., Any]:
        import numba

        return numba.njit(cache=True, nogil=True)(self._function)


def always_compile() -> None:
    """For a server, which must not stop to do so in the middle of a request."""
    Kernel.rows = math.inf


@Kernel
def look_up(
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


@Kernel
def read_and_add(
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
    first = 1 + stamps  # of the sums
    while start < stop:
        now, end = day[start], start
        while end < stop and day[end] == now:
            slot = slots[end]
            count = state[slot, first] if slot >= 0 else 0.0
            if count and state[slot, 0] != now:
                rate, fade = 0.0, 1.0
                for k in range(len(rates)):
                    if rates[k] != rate:
                        rate, fade = rates[k], math.exp((state[slot, 0] - now) * rates[k])
                    state[slot, first + k] *= fade
            if slot >= 0:
                state[slot, 0] = now
            for k in range(stamps):
                read[k, end] = now - state[slot, 1 + k] if count >= max(k, 1) else np.nan
            for k in range(len(rates)):
                read[stamps + k, end] = state[slot, first + k] if count else 0.0
            end += 1
        for i in range(start, min(end, add_before)):
            slot = slots[i]
            if slot < 0 or values[0, i] == 0:
                continue
            if stamps:
                if state[slot, first] == 0:
                    state[slot, 1] = now
                for k in range(stamps, 2, -1):
                    state[slot, k] = state[slot, k - 1]
                state[slot, 2] = now
            for k in range(len(rates)):
                state[slot, first + k] += values[k, i]
        start = end

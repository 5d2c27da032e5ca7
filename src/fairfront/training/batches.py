"""Full batches and mini-batches of one part."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from pytorch_lightning import LightningDataModule
from torch import Tensor

from fairfront.data.graph import Part
from fairfront.measures.ranking import discounts
from fairfront.models import Inputs, Reader
from fairfront.objectives import Cells

FINE_GRID, COARSE_GRID = 1024, 256
_AHEAD = 8


class Batch(NamedTuple):
    step: int
    rows: Tensor | None  # None for the full batch
    inputs: list[Inputs]


class Batches:
    """A mini-batch takes a fixed quota from each (group, label) cell, since a favoured group's spam is rare.

    Quotas follow the square root of the cell's size, and each cell is read round and round in a seeded order.
    """

    def __init__(self, part: Part, reader: Reader, groups: int, budget: float, size: int | None, seed: int) -> None:
        self.reader, self._rows = reader, part.rows
        cell, counts = part.groups * 2 + part.labels, part.counts(groups).ravel()
        self.sampled = size is not None and size < len(cell)
        quota = counts
        if size is not None and self.sampled:
            quota = np.minimum(np.ceil(size * counts**0.5 / (counts**0.5).sum()).astype(np.int64), counts)
            random = np.random.default_rng(seed)
            self._pool = np.concatenate([random.permutation(part.rows[cell == c]) for c in range(len(counts))])
            cell = np.repeat(np.arange(len(counts)), quota)
            self._start, self._quota, self._count = (np.cumsum(counts) - counts)[cell], quota[cell], counts[cell]
            self._place = np.arange(len(cell)) - (np.cumsum(quota) - quota)[cell]
        spam = counts[1::2]
        self.cells = Cells(
            cell=reader.tensor(cell.astype(np.int64)),
            weight=reader.tensor((counts / quota.clip(1)).reshape(groups, 2)),
            counts=reader.tensor(counts.reshape(groups, 2).astype(np.float64)),
            ideal=reader.tensor(discounts(spam.max())[spam]),
            budget=budget,
            # A mini-batch's own noise is far above the coarse grid's error.
            bins=COARSE_GRID if self.sampled else FINE_GRID,
        )

    def batch(self, step: int = 0) -> Batch:
        if not self.sampled:
            return Batch(step, None, self._whole)
        rows = self.reader.tensor(self._pool[self._start + (self._place + step * self._quota) % self._count])
        return Batch(step, rows, [self.reader.take(rows)])

    @cached_property
    def _whole(self) -> list[Inputs]:
        return list(self.reader.runs(self._rows))


class Steps(LightningDataModule):
    """Feeds the Trainer a batch for each step. With `ahead`, a spare thread gathers the next few meanwhile."""

    def __init__(self, batches: Batches, steps: int, *, ahead: bool) -> None:
        super().__init__()
        self._batches, self._steps, self._ahead = batches, steps, ahead

    def train_dataloader(self) -> Iterator[Batch]:
        if not self._ahead:
            yield from map(self._batches.batch, range(self._steps))
            return
        with ThreadPoolExecutor(1) as pool:
            ready: list[Batch] = []
            for start in range(0, self._steps, _AHEAD):
                coming = pool.submit(list, map(self._batches.batch, range(start, min(start + _AHEAD, self._steps))))
                yield from ready
                ready = coming.result()
            yield from ready

    def transfer_batch_to_device(self, batch: Batch, device: torch.device, dataloader_idx: int) -> Batch:
        return batch  # it was gathered there

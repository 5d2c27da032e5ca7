"""Full batches and mini-batches of one part, and the data module that feeds them to Lightning."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from pytorch_lightning import LightningDataModule
from torch import Tensor

from fairfront.data.graph import Graph, Part
from fairfront.measures.ranking import discounts
from fairfront.models import Inputs, Network, Reader
from fairfront.objectives import Cells, Grouping

FINE_GRID, COARSE_GRID = 1024, 256
_COPIES = 3  # of an average row, in a pool that repeats rows by their weights


def defined(counts: np.ndarray, level: np.ndarray, needs: Sequence[int]) -> np.ndarray:
    """Which levels have rows, with each label in `needs` among them. `counts` and `level` are each group's."""
    counts = np.eye(level.max() + 1)[level].T @ counts
    return np.asarray(counts.any(1) & counts[:, list(needs)].all(1))


class Readers:
    """One network's readers, and the inputs of the parts that it has scored. Parts that share a graph share a reader.

    `stand_ins` pairs a graph with the one that is read in its place, as heads read a trunk's features.
    """

    def __init__(self, network: Network, stand_ins: Sequence[tuple[Graph, Graph]] = ()) -> None:
        self.network, self._stand_ins = network, stand_ins
        self._readers: list[tuple[Graph, torch.device, Reader]] = []
        self._inputs: list[tuple[Part, torch.device, list[Inputs]]] = []

    def __call__(self, graph: Graph, device: torch.device) -> Reader:
        for known, where, reader in self._readers:
            if known is graph and where == device:
                return reader
        read = next((other for known, other in self._stand_ins if known is graph), graph)
        self._readers.append((graph, device, reader := self.network.reader(read, device)))
        return reader

    def scores(self, weights: Tensor, part: Part) -> np.ndarray:
        """One model's scores on all of a part's traffic, from its (size,) weights."""
        if not len(part.traffic):
            return np.empty(0, np.float32)
        inputs = next((x for known, where, x in self._inputs if known is part and where == weights.device), None)
        if inputs is None:
            inputs = list(self(part.graph, weights.device).runs(part.traffic))
            self._inputs.append((part, weights.device, inputs))
        return self.network.scores(weights, inputs)


class Sampler:
    """A mini-batch takes a fixed quota from each (group, label) cell, since a favoured group's spam is rare.

    Quotas follow the square root of the cell's size. A cell is read round and round, at a stride of the golden ratio,
    so that every batch is spread evenly over it and nothing needs shuffling.
    """

    def __init__(self, rows: np.ndarray, cell: np.ndarray, weights: np.ndarray | None, size: int | None, seed: int):
        self.sampled = size is not None and size < len(rows)
        weights = np.ones(len(rows)) if weights is None else weights.astype(np.float64)
        self._pool, self.cell, self.weights = rows, cell, weights  # the last two describe a batch's rows
        if size is None or not self.sampled:
            return
        counts, totals = np.bincount(cell), np.bincount(cell, weights)
        quota = np.minimum(np.ceil(size * counts**0.5 / (counts**0.5).sum()).astype(np.int64), counts) * (totals > 0)
        order = np.argsort(cell.astype(np.uint16) if len(counts) <= 2**16 else cell, kind="stable")
        self._pool, lengths = rows[order], counts
        if weights.min() < weights.max():
            copies = np.cumsum(weights[order] * np.repeat(_COPIES * counts / totals.clip(1e-300), counts))
            self._pool = np.repeat(self._pool, np.diff(np.rint(copies).astype(np.int64), prepend=0))
            lengths = _COPIES * counts * (totals > 0)
        self.cell = np.repeat(np.arange(len(counts)), quota)
        self.weights = (totals / quota.clip(1))[self.cell]
        stride = np.array([next(s for s in itertools.count(int(0.618034 * n)) if math.gcd(s, n) == 1) for n in lengths])
        self._start, self._length = (np.cumsum(lengths) - lengths)[self.cell], lengths[self.cell]
        place = np.arange(len(self.cell)) - (np.cumsum(quota) - quota)[self.cell]
        self._first = (
            np.random.default_rng(seed).integers(2**31, size=len(counts))[self.cell] + place * stride[self.cell]
        )
        self._advance = (quota * stride)[self.cell] % self._length

    def rows(self, step: int) -> np.ndarray:
        if not self.sampled:
            return self._pool
        return self._pool[self._start + (self._first + step * self._advance) % self._length]


class Batch(NamedTuple):
    step: int
    rows: Tensor | None  # None for the full batch
    inputs: list[Inputs]


@dataclass
class Batches:
    """A batch holds labelled rows and then, if some of the part's traffic has no label, a sample of all of it.

    Under DDP each process reads its own `shard` (rank, processes) of every batch.
    """

    part: Part
    readers: Readers
    device: torch.device
    groups: int
    budget: float
    threshold: float | None
    size: int | None
    seed: int
    shard: tuple[int, int] = (0, 1)

    def __post_init__(self) -> None:
        part, self.reader = self.part, self.readers(self.part.graph, self.device)
        self._samplers = [Sampler(part.rows, part.groups * 2 + part.labels, part.weights, self.size, self.seed)]
        if len(part.traffic) > len(part.rows):
            self._samplers.append(Sampler(part.traffic, part.graph.group[part.traffic] * 2, None, self.size, self.seed))
        self.sampled = any(sampler.sampled for sampler in self._samplers)
        self.cells, *traffic = (self._cells(s.cell, s.weights, self.groups) for s in self._samplers)
        self.counts = np.bincount(self._samplers[0].cell, minlength=2 * self.groups).reshape(-1, 2)
        self.traffic = traffic[0] if traffic else None
        self.length = sum(len(sampler.cell) for sampler in self._samplers)
        rank, processes = self.shard
        self.mine = slice(rank * self.length // processes, (rank + 1) * self.length // processes)

    def batch(self, step: int = 0) -> Batch:
        if not self.sampled:
            return Batch(step, None, self._whole)
        rows = self.reader.tensor(self._rows(step))
        return Batch(step, rows, [self.reader.take(rows)])

    def grouping(self, level: np.ndarray, kept: np.ndarray) -> Grouping:
        """The rows in the levels that are `kept`, with those levels as their groups."""
        new = np.where(kept, np.cumsum(kept) - 1, -1)[level]
        pool = self.reader.tensor((np.arange(kept.sum())[:, None] == new).astype(np.float64))
        grouping = None
        for sampler in reversed(self._samplers):
            cell = new[sampler.cell // 2] * 2 + sampler.cell % 2
            rows = np.flatnonzero(cell >= 0)
            cells = self._cells(cell[rows], sampler.weights[rows], len(pool))
            grouping = Grouping(pool, None if len(rows) == len(cell) else self.reader.tensor(rows), cells, grouping)
        assert grouping is not None
        return grouping

    def _rows(self, step: int) -> np.ndarray:
        return np.concatenate([sampler.rows(step) for sampler in self._samplers])[self.mine]

    @cached_property
    def _whole(self) -> list[Inputs]:
        return list(self.reader.runs(self._rows(0)))

    def _cells(self, cell: np.ndarray, weights: np.ndarray, groups: int) -> Cells:
        counts = np.bincount(cell, weights, 2 * groups)
        mean, spam = (
            counts / np.bincount(cell, minlength=2 * groups).clip(1),
            np.ceil(counts[1::2].round(6)).astype(int),
        )
        relative = (weights / mean.clip(1e-300)[cell]).astype(np.float32)
        return Cells(
            cell=self.reader.tensor(cell.astype(np.int64)),
            weight=self.reader.tensor(mean.reshape(groups, 2)),
            counts=self.reader.tensor(counts.reshape(groups, 2)),
            ideal=self.reader.tensor(discounts(spam.max())[spam]),
            budget=self.budget,
            # A mini-batch's own noise is far above the coarse grid's error.
            bins=COARSE_GRID if self.sampled else FINE_GRID,
            row_weight=None if (relative == 1).all() else self.reader.tensor(relative),
            threshold=self.threshold,
        )


@dataclass
class _Loader:
    get: Callable[[int], Any]
    length: int

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[Any]:
        return map(self.get, range(self.length))


class BatchModule(LightningDataModule):
    """An epoch is `steps` batches. Validation has one batch, a fixed sample."""

    def __init__(self, train: Batches, validation: Batches | None, steps: int) -> None:
        super().__init__()
        self.train, self.validation, self._steps = train, validation, steps

    def setup(self, stage: str) -> None:
        assert self.trainer is not None
        if self.trainer.world_size > 1:
            device, shard = self.trainer.strategy.root_device, (self.trainer.global_rank, self.trainer.world_size)
            self.train = replace(self.train, device=device, shard=shard)
            self.validation = self.validation and replace(self.validation, device=device)

    def train_dataloader(self) -> _Loader:
        trainer = self.trainer
        assert trainer is not None
        return _Loader(lambda step: self.train.batch(trainer.current_epoch * self._steps + step), self._steps)

    def val_dataloader(self) -> _Loader | list:
        return _Loader(self.validation.batch, 1) if self.validation else []

    def transfer_batch_to_device(self, batch: Batch, device: torch.device, dataloader_idx: int) -> Batch:
        return batch  # it was gathered there

"""A stored model and its scores. The default's forward pass is array code that NumPy and torch both run."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from fairfront.data.graph import Graph
from fairfront.errors import InputError

Array = Any  # a NumPy array or a torch tensor
Member = dict[str, np.ndarray]  # one model's own arrays: a state dict or a HEAD, and perhaps KNOTS
HEAD, KNOTS, FLAT = "head", "calibration", "flat"
MLP, GNN, GEOMETRIC, RESIDUAL = (f"fairfront.models.{name}" for name in ("Mlp", "Gnn", "Geometric", "ResidualGnn"))
_TITLES = {MLP: "MLP on neighbourhood summaries", GNN: "the papers' GNN", RESIDUAL: "residual GNN"}
_RUN = 2048  # rows that stay in the processor's cache


@dataclass(frozen=True)
class Layout:
    """The widths of a graph's blocks, in the order of its lines."""

    own: int
    hubs: tuple[int, ...]
    context: tuple[int, ...]
    live: bool

    @classmethod
    def of(cls, graph: Graph) -> Self:
        hubs, context = (tuple(len(block.names) for block in blocks) for blocks in (graph.hubs, graph.context))
        return cls(len(graph.own.names), hubs, context, graph.table is not None)

    @property
    def columns(self) -> int:
        return self.own + sum(self.hubs) + sum(self.context)

    @property
    def spans(self) -> list[slice]:
        """Where each block lies in a line."""
        return [slice(*ends) for ends in pairwise(np.cumsum([0, self.own, *self.hubs, *self.context]).tolist())]


@dataclass(frozen=True)
class Trunk:
    """A trained model, and the few directions of its representation that heads read beside its score."""

    state: Member
    centre: np.ndarray  # (1 + hidden,)
    projection: np.ndarray  # (1 + hidden, features); the first feature is the score, and all have unit variance
    given: int | None = None  # a column of the lines that heads also read, after the directions


@dataclass(frozen=True)
class Architecture:
    """What a run's models share."""

    node: dict[str, Any]  # the module's class and arguments; for any but our own, also how it is fed
    layout: Layout | None  # format 1 has none
    trunk: Trunk | None

    @property
    def title(self) -> str:
        network = self.node.get("network", self.node)
        target = str(network.get("architecture") or network.get("_target_") or network.get("class"))
        return _TITLES.get(target, target.replace(":", ".").rpartition(".")[2])


class Ops(NamedTuple):
    """The two operations that each array library does best in its own way."""

    affine: Callable[[Array, Array, Array], Array]  # x, weight, bias
    relu: Callable[[Array, float], Array]  # in place, with this slope below zero


NUMPY = Ops(lambda x, weight, bias: x @ weight + bias, lambda x, leak: np.maximum(x, leak * x, out=x))


def mlp(weights: Mapping[str, Array], x: Array, leak: float, ops: Ops) -> tuple[Array, Array]:
    """The scores and the representation of lines. Weights may have a leading population axis, and so then do these."""
    layers = [x]
    for name in (*map(str, range(len(weights) // 2 - 1)), "readout"):
        weight = weights[f"{name}.weight"] * weights["gate"] if len(layers) == 1 else weights[f"{name}.weight"]
        layer = ops.affine(layers[-1], weight, weights[f"{name}.bias"])
        layers.append(layer if name == "readout" else ops.relu(layer, leak))
    # The first layer stands as the representation: the last holds little but the score itself.
    return layers[-1][..., 0], layers[:-1][:2][-1]


def directions(scores: Array, hidden: Array, centre: Array, projection: Array) -> Array:
    """(rows, features): a trunk's whitened score and directions."""
    return (hidden - centre[1:]) @ projection[1:] + (scores[:, None] - centre[0]) * projection[0]


def calibrate(scores: np.ndarray, group: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Map scores through each group's increasing (2, k) knots, with a slope of one beyond them."""
    mapped = np.empty(len(scores), np.float32)
    for code, (x, y) in enumerate(knots):
        mine = group == code if len(knots) > 1 else slice(None)
        values = scores[mine].astype(np.float64)
        mapped[mine] = np.interp(values, x, y) + (values - np.minimum(np.maximum(values, x[0]), x[-1]))
    return mapped


class Scorer(ABC):
    """One stored model, on the CPU. Scores are float32."""

    def __init__(self, architecture: Architecture, member: Member) -> None:
        self.architecture, self._trunk = architecture, architecture.trunk
        self._head, self._knots = member.get(HEAD) if self._trunk else None, member.get(KNOTS)
        self.state = self._trunk.state if self._trunk else {k: v for k, v in member.items() if k != KNOTS}
        if self._trunk:
            features = self._trunk.projection.shape[1] + (self._trunk.given is not None)
            if self._head is None or self._head.shape[1:] != (features + 1,):
                raise misfit("the head has another size")

    @abstractmethod
    def scores(self, graph: Graph, rows: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def rescore(self, graph: Graph, rows: np.ndarray, lines: np.ndarray) -> np.ndarray:
        """The scores of rows, which may repeat, if they read `lines` while their neighbours stayed as they are."""

    def finish(self, scores: np.ndarray, hidden: np.ndarray, x: np.ndarray, group: np.ndarray) -> np.ndarray:
        """Apply the head, then the calibration."""
        if self._trunk and self._head is not None:
            features = directions(scores, hidden, self._trunk.centre, self._trunk.projection)
            head = self._head[group] if len(self._head) > 1 else self._head
            scores = (features * head[:, : features.shape[1]]).sum(1) + head[:, -1]
            if self._trunk.given is not None:
                scores += x[:, self._trunk.given] * head[:, -2]
        scores = scores.astype(np.float32)
        return scores if self._knots is None else calibrate(scores, group, self._knots)


class MlpScorer(Scorer):
    """It computes in float64, so that the rounded score is the same in a batch of any size."""

    def __init__(self, architecture: Architecture, member: Member) -> None:
        super().__init__(architecture, member)
        shapes = mlp_shapes(architecture.node["in_channels"], architecture.node["hidden"])
        if {name: array.shape for name, array in self.state.items()} != shapes:
            raise misfit("the layers have other sizes")
        self._weights = {name: array.astype(np.float64) for name, array in self.state.items()}

    def scores(self, graph: Graph, rows: np.ndarray) -> np.ndarray:
        runs = np.split(rows, range(_RUN, len(rows), _RUN))
        return np.concatenate([self.of_lines(graph.lines(run), graph.group[run]) for run in runs])

    def rescore(self, graph: Graph, rows: np.ndarray, lines: np.ndarray) -> np.ndarray:
        return self.of_lines(lines, graph.group[rows])

    def of_lines(self, x: np.ndarray, group: np.ndarray) -> np.ndarray:
        if len(x) > _RUN:
            starts = range(0, len(x), _RUN)
            return np.concatenate([self.of_lines(x[i : i + _RUN], group[i : i + _RUN]) for i in starts])
        read = x[:, : len(self._weights["gate"])].astype(np.float64)
        return self.finish(*mlp(self._weights, read, self.architecture.node.get("leak", 0.0), NUMPY), x, group)


def mlp_shapes(inputs: int, hidden: Sequence[int]) -> dict[str, tuple[int, int]]:
    shapes = {"gate": (inputs, 1)}
    for name, shape in zip([*range(len(hidden)), "readout"], pairwise([inputs, *hidden, 1]), strict=True):
        shapes |= {f"{name}.weight": shape, f"{name}.bias": (1, shape[1])}
    return shapes


def misfit(reason: str) -> InputError:
    return InputError(f"The stored weights do not belong to the stored model: {reason}. Export the detector again.")


def from_format1(
    node: Mapping[str, Any], trunk: Mapping[str, np.ndarray] | None, flat: np.ndarray, recipe: Any
) -> tuple[Architecture, Member]:
    """Name a flat vector of weights. Those of a model that needs torch stay FLAT until its module is built."""
    node = {key: value for key, value in node.items() if key not in ("learning_rate", "decay", "batch_size")}
    weights = trunk["weights"] if trunk else flat
    state = {FLAT: weights}
    if node.get("_target_") == MLP:
        none, one = (sum(a * b for a, b in mlp_shapes(inputs, node["hidden"]).values()) for inputs in (0, 1))
        node["in_channels"], spare = divmod(len(weights) - none, one - none)
        if spare or node["in_channels"] < 1:
            raise misfit("the layers have other sizes")
        shapes = mlp_shapes(node["in_channels"], node["hidden"])
        parts = np.split(weights, np.cumsum([a * b for a, b in shapes.values()])[:-1])
        state = {name: part.reshape(shape) for (name, shape), part in zip(shapes.items(), parts, strict=True)}
    elif node.get("_target_") != GNN:
        inputs = "own" if node.get("_target_") == GEOMETRIC else "lines"
        node = {"network": node, "inputs": inputs, "neighbours": "all", "labelled": True}
    architecture = Architecture(node, None, None)
    if not trunk:
        return architecture, state
    shape = (len(recipe.groups) if recipe.rule.aware else 1, trunk["projection"].shape[1] + 1)
    if len(flat) != shape[0] * shape[1]:
        raise misfit("the head has another size")
    return replace(architecture, trunk=Trunk(state, trunk["centre"], trunk["projection"])), {HEAD: flat.reshape(shape)}

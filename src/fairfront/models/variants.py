"""What a `model` config asks for: the networks to choose among on validation rows, and how each is first trained."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Literal

import numpy as np
from torch import nn

from fairfront.data.graph import Graph, Part
from fairfront.data.neighbours import KNOWN
from fairfront.errors import InputError
from fairfront.forward import GNN, MLP, RESIDUAL
from fairfront.options import Amount, Count, Positive, Size, listed, typed, unknown_key

MOST_DECAY = 7.0
_PIECES = 1200  # the most inputs that columns are cut into
_WORK = 250_000  # the most layers times nodes for a step on the whole graph, where 25 edges cost as a node does


@dataclass(frozen=True)
class Variant:
    """The warm start is AdamW on log loss. The variant with the best validation AUROC, less its handicap, is kept."""

    node: dict[str, Any]
    instance: nn.Module | None
    title: str
    learning_rate: float
    weight_decay: float
    batch_size: int | None
    steps: int
    checks: int = 0  # how often to measure on validation rows, to keep the best weights; 0 keeps the last
    handicap: float = 0.0


@dataclass(frozen=True)
class _Shared:
    """The keys of `model` that are not the module's own arguments."""

    learning_rate: Positive = 0.01
    decay: Amount | None = 0.0  # the weight decay, times the training rows; None follows the view
    batch_size: Size | None = 1024
    steps: Size | None = None
    checks: Count = 0
    depths: Count | list[Count] | None = None
    inputs: Literal["own", "lines"] | None = None
    neighbours: Size | Literal["all"] | None = None


def variants(
    node: Mapping[str, Any], train: Part, validation: Part, instance: nn.Module | None = None
) -> list[Variant]:
    keys = dict(node)
    shared = typed(_Shared, {f.name: keys.pop(f.name) for f in fields(_Shared) if f.name in keys}, "model.")
    if instance is not None and not isinstance(instance, nn.Module):
        raise InputError(f"model must be a name or a torch.nn.Module, not a {type(instance).__name__}.")
    if instance is not None or keys.get("_target_") not in (MLP, GNN, RESIDUAL):
        keys = {"network": _network(keys, instance), "inputs": shared.inputs, "neighbours": shared.neighbours}
    rows, graph = len(train.rows), train.graph
    plain = keys.get("_target_") == MLP and known_columns(graph) > 0
    if plain:  # the plainest variant, which small tables need, reads a node and its neighbours' means
        keys["in_channels"] = 2 * len(graph.own.names)
    steps, usual = (min(18 * rows**0.25, 1500), 30_000) if graph.table else (np.clip(1.7 * rows**0.5, 20, 4000), 50_000)
    steps = shared.steps or (int(steps) if shared.batch_size else 100)
    decay = min((usual if shared.decay is None else shared.decay) / rows, MOST_DECAY)
    found = [
        Variant(keys, instance, "warm start", shared.learning_rate, decay, shared.batch_size, steps, shared.checks)
    ]
    # A variant other than the first must win by about a standard error.
    error = 0.2 / np.bincount(validation.labels, minlength=2).min().clip(1) ** 0.5
    if decay >= MOST_DECAY / 2:  # small tables differ too much for one decay
        found.append(replace(found[0], title="warm start, less decay", weight_decay=decay / 5, handicap=float(error)))
    for depth in listed(shared.depths) if plain else []:
        if depth == 0 or (graph.edges.size and depth * (len(graph) + graph.edges.shape[1] / 25) <= _WORK):
            found.append(_residual(graph, rows, depth, float(error)))
    return found


def known_columns(graph: Graph) -> int:
    """How many columns at the end of a plain graph's lines come from its neighbours' labels."""
    return 0 if graph.hubs else sum(name.startswith(KNOWN) for name in graph.blocks[-1].names)


def _residual(graph: Graph, rows: int, depth: int, handicap: float) -> Variant:
    """With no layers, an ensemble on all the summaries; else one network that passes its own messages."""
    own, known = len(graph.own.names), known_columns(graph)
    node = {"_target_": RESIDUAL, "own": own, "known": known, "layers": depth}
    steps, decay = int(np.clip(4.7 * rows**0.5, 40, 2000)), min(12_000 / rows, MOST_DECAY)
    if depth:
        node |= {"in_channels": 2 * own, "hidden": 32}
        return Variant(node, None, f"{depth} layers", 0.01, decay / 4, None, min(steps, 400), 16, handicap)
    columns, members = len(graph.names) - known, int(np.clip(rows // 256, 2, 16))
    bins = min(12, _PIECES // columns)
    node |= {"in_channels": columns, "hidden": 64, "members": members, "bins": bins if bins > 2 else 0}
    return Variant(node, None, "summaries", 0.01, decay, 256 * members, steps, 8, handicap)


def _network(keys: dict[str, Any], instance: nn.Module | None) -> dict[str, Any]:
    """The module's node: `model.network`, or `model` itself if that has the `_target_`."""
    if "_target_" in keys:
        return keys
    if others := keys.keys() - {"network"}:
        raise unknown_key(f"model.{min(others)}", [f"model.{field.name}" for field in fields(_Shared)])
    network = keys.get("network") or {}
    if instance is None and not (isinstance(network, Mapping) and network.get("_target_")):
        raise InputError("model=module needs a class, such as model.network._target_=torch_geometric.nn.GraphSAGE.")
    return dict(network)

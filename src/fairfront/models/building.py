"""From a variant, or a stored architecture, to a network."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import nn

from fairfront.data.graph import Graph, Part
from fairfront.errors import InputError
from fairfront.forward import GNN, MLP, RESIDUAL, Layout
from fairfront.models.adjacency import affordable
from fairfront.models.code import Trust, construct, describe, rebuild
from fairfront.models.feeds import Feed
from fairfront.models.foreign import ForeignNetwork, running_norms
from fairfront.models.network import Batched, Network, seeded
from fairfront.models.probing import probe
from fairfront.models.variants import Variant, known_columns

_EDGES = 250_000  # a plain graph with more is thinned for a module that is not ours
_REFERENCE = 1024


def build_network(variant: Variant, train: Part, seed: int) -> Network:
    """A new network. Its first weights follow from the seed, unless they are those of the user's instance."""
    with seeded(seed):
        network = new_network(variant.node, train.graph, None, variant.instance)
    if isinstance(network, ForeignNetwork):
        _rehearse(network, train)
    elif isinstance(network.module, Batched):
        network.module.adapt(train.graph, train.rows)
    return network


def new_network(node: Mapping[str, Any], graph: Graph, trust: Trust, instance: nn.Module | None = None) -> Network:
    """Fit a node that has no sizes yet to a graph."""
    layout = Layout.of(graph)
    if node.get("_target_") in (MLP, GNN, RESIDUAL):
        nodes = (layout.own, *layout.hubs, *layout.context[: len(layout.hubs) * layout.live])
        sized = {"in_channels": max(nodes) if node["_target_"] == GNN else layout.columns, **node}
        return Network(construct(sized, trust), sized, layout)
    inputs: Any = node.get("inputs") or ("lines" if graph.hubs else "own")
    neighbours = node.get("neighbours") or affordable(graph, _EDGES)
    # Columns that come from labels must not be passed on, or a node's own label would come back to it.
    labelled = layout.context[-1] if graph.hubs and not layout.live else known_columns(graph)
    width = layout.columns - labelled * (not node.get("labelled")) if inputs == "lines" else graph.width
    # An instance with a fixed size was made for the user's own columns, without those that we add.
    given = sum(name.startswith("column ") for name in graph.own.names)
    problems = []
    for columns in dict.fromkeys([width, *([given] if given and not graph.hubs else [])]):
        feed = Feed(inputs, columns, None if neighbours == "all" else neighbours)
        module = _module(node["network"], feed, trust) if instance is None else copy.deepcopy(instance).cpu().float()
        try:
            feed = probe(_prepared(module), feed)
        except InputError:
            raise
        except (RuntimeError, ValueError, TypeError, IndexError, AssertionError) as error:
            problems.append(error)
            continue
        if not any(weight.requires_grad for weight in module.parameters()):
            raise InputError("The model has no weights to train.")
        return ForeignNetwork(module, dict(node["network"]) if instance is None else describe(module), layout, feed)
    raise InputError(
        f"The model failed on forward(x, edge_index), with {width} columns in x: {problems[0]}. "
        f"If its sizes are at fault, give it in_channels={width} (or -1, in PyG) and out_channels=1."
    ) from problems[0]


def stored_network(node: Mapping[str, Any], layout: Layout, trust: Trust) -> Network:
    """The network that `Network.architecture` describes, yet without its weights."""
    if "network" not in node:
        return Network(construct(node, trust), dict(node), layout)
    feed = Feed(**node["feed"])
    module = _prepared(_module(node["network"], feed, trust))
    with torch.no_grad():  # gives lazy layers their sizes
        module.eval()(torch.zeros(3, feed.width), torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]]))
    return ForeignNetwork(module, node["network"], layout, feed)


def _module(node: Mapping[str, Any], feed: Feed, trust: Trust) -> nn.Module:
    sizes = {"in_channels": feed.width, "out_channels": 1}
    module = rebuild(node, trust) if "class" in node else construct(node, trust, sizes)
    if not isinstance(module, nn.Module):
        raise InputError(f"The model's _target_ must give a torch.nn.Module, not a {type(module).__name__}.")
    return module


def _prepared(module: nn.Module) -> nn.Module:
    for part in module.modules():
        if getattr(part, "cached", None) is True:  # PyG would keep the first graph that it saw
            part.cached = False  # type: ignore[assignment]
    for norm in running_norms(module):  # one pass then sets the statistics
        norm.momentum = 1.0  # type: ignore[assignment]
    return module


def _rehearse(network: ForeignNetwork, train: Part) -> None:
    """Draw the rows for running statistics as mini-batches are drawn, and refuse early what cannot be scored."""
    if not (running_norms(network.module) or network.feed.mixes):
        return
    cell = train.groups * 2 + train.labels
    chance = np.bincount(cell)[cell] ** -0.5
    rows = np.random.default_rng(0).choice(train.rows, min(_REFERENCE, len(cell)), False, chance / chance.sum())
    inputs = network.reader(train.graph, torch.device("cpu")).take(torch.from_numpy(rows))
    network.reference = inputs if running_norms(network.module) else None
    try:
        network.scores(network.initial[0], [inputs])
    except RuntimeError as error:
        raise InputError(
            "The model pools over all nodes, so a review's score would depend on later reviews, and it cannot be run "
            f"on each review alone ({error}). Take the pooling out, or use view=hindsight."
        ) from error

"""Stored models that need torch: their scores, and their Lightning checkpoints."""

import io
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from torch import nn

from fairfront.data.graph import Graph
from fairfront.errors import InputError
from fairfront.files import write_bytes
from fairfront.forward import FLAT, GEOMETRIC, GNN, HEAD, KNOTS, Architecture, Member, Scorer, misfit
from fairfront.models.building import new_network, stored_network
from fairfront.models.code import Trust
from fairfront.models.network import Network, seeded
from fairfront.models.reader import Inputs, Reader

_CPU = torch.device("cpu")
_ALTERED = 2**16
_LIGHTNING = "2.0.0"  # the layout of checkpoint that is written


class TorchScorer(Scorer):
    """It takes the route by which the search measured the model, so that the scores are the same."""

    def __init__(self, architecture: Architecture, member: Member, trust: Trust) -> None:
        super().__init__(architecture, member)
        self._trust = trust
        self._network: Network | None = None
        self._read: tuple[Graph, Reader] | None = None
        if architecture.layout:
            with seeded(0):
                self._network = stored_network(architecture.node, architecture.layout, trust)
            try:
                self._network.module.load_state_dict({name: torch.tensor(x) for name, x in self.state.items()})
            except RuntimeError as error:
                raise misfit(" ".join(str(error).split())) from error

    def scores(self, graph: Graph, rows: np.ndarray) -> np.ndarray:
        wanted, place = np.unique(rows, return_inverse=True)
        return self._scores(self._reader(graph).runs(wanted), graph.lines(wanted), graph.group[wanted])[place]

    def rescore(self, graph: Graph, rows: np.ndarray, lines: np.ndarray) -> np.ndarray:
        reader = self._reader(graph)
        runs = reader.divide(np.arange(len(rows)), reader.run if reader.local else _ALTERED)
        inputs = (reader.altered(torch.from_numpy(rows[r]).long(), torch.from_numpy(lines[r]).float()) for r in runs)
        return self._scores(inputs, lines, graph.group[rows])

    @torch.no_grad()
    def _scores(self, runs: Iterable[Inputs], lines: np.ndarray, group: np.ndarray) -> np.ndarray:
        assert self._network
        weights = {name: weight[None] for name, weight in self._network.module.named_parameters()}
        done, parts = 0, [np.empty(0, np.float32)]
        for scores, hidden in self._network.outputs(weights, runs if len(lines) else ()):
            run = slice(done, done := done + scores.shape[1])
            parts.append(self.finish(scores[0].numpy(), hidden[0].numpy(), lines[run], group[run]))
        return np.concatenate(parts)

    def _reader(self, graph: Graph) -> Reader:
        self._network = self._network or self._format1(graph)
        if not self._read or self._read[0] is not graph:
            self._read = graph, self._network.reader(graph, _CPU)
        return self._read[1]

    def _format1(self, graph: Graph) -> Network:
        node = self.architecture.node
        with seeded(0):
            network = new_network(node, graph, self._trust)
        module, target = network.module, node.get("network", node)["_target_"]
        order = dict(module.named_parameters()) if target in (GNN, GEOMETRIC) else getattr(module, "format1", None)
        if order is None:
            raise InputError(
                f"This detector holds flat weights. Give {target} an attribute `format1` that lists its parameters "
                "in the order that `initial` returned them, with .T after those that were stored transposed."
            )
        load_flat(module, self.state[FLAT], order)
        return network


@torch.no_grad()
def load_flat(module: nn.Module, flat: np.ndarray, order: Iterable[str]) -> None:
    """Fill a module from the flat weights of format 1.

    `order` names its parameters as they were stored. A name that ends in ".T" was stored transposed, as the weight
    of an `nn.Linear` is if it stands for an (inputs, outputs) matrix.
    """
    order, named = list(order), dict(module.named_parameters())
    if sorted(name.removesuffix(".T") for name in order) != sorted(named):
        raise InputError(f"The order must name each of the module's parameters once: {', '.join(named)}.")
    views = [named[name[:-2]].T if name.endswith(".T") else named[name] for name in order]
    if (size := sum(view.numel() for view in views)) != len(flat):
        raise misfit(f"there are {len(flat)}, and the module has {size}")
    for view, part in zip(views, torch.tensor(flat).split([view.numel() for view in views]), strict=True):
        view.copy_(part.view(view.shape))


def write_checkpoint(path: Path, architecture: Architecture, member: Member) -> None:
    """`state_dict` is the bare module's. A head, the trunk's directions and a calibration lie under "fairfront"."""
    trunk = architecture.trunk
    after = {key: member[key] for key in ((HEAD, KNOTS) if trunk else (KNOTS,)) if key in member}
    state = trunk.state if trunk else {key: value for key, value in member.items() if key not in after}
    after |= {"centre": trunk.centre, "projection": trunk.projection} if trunk else {}
    checkpoint = {
        "state_dict": {name: torch.tensor(value) for name, value in state.items()},
        "fairfront": {name: torch.tensor(value) for name, value in after.items()},
        "pytorch-lightning_version": _LIGHTNING,
        "epoch": 0,
        "global_step": 0,
    }
    torch.save(checkpoint, buffer := io.BytesIO())
    write_bytes(path, buffer.getvalue())

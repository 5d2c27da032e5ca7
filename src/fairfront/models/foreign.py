"""Any module with `forward(x, edge_index)`, called through `torch.func` with one member's weights at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

import torch
from torch import Tensor, nn
from torch.func import functional_call, vmap

from fairfront.data.graph import Graph
from fairfront.forward import Layout
from fairfront.models.feeds import Feed, Neighbourhoods, Trees
from fairfront.models.network import Network, Output, Weights, seeded
from fairfront.models.reader import Inputs, Reader


class ForeignNetwork(Network):
    """Running statistics are no state here. They are taken on `reference`, a fixed sample of training rows, so they
    follow from the weights, and each member of a population has its own. Without one, the module's own are used.
    """

    def __init__(self, module: nn.Module, network: dict[str, Any], layout: Layout, feed: Feed) -> None:
        super().__init__(module, {"network": network, "feed": asdict(feed)}, layout)
        self.feed, self._live = feed, layout.live
        self.reference: Inputs | None = None

    def reader(self, graph: Graph, device: torch.device) -> Reader:
        return (Trees if self._live else Neighbourhoods)(graph, device, self.feed)

    def outputs(self, weights: Weights, runs: Iterable[Inputs], training: bool = False) -> Iterator[Output]:
        members = [dict(zip(weights, values, strict=True)) for values in zip(*weights.values(), strict=True)]
        states = [member | self._rest(member, settle=not training) for member in members]
        for inputs in runs:
            yield Output(*map(torch.stack, zip(*(self._call(s, inputs, training) for s in states), strict=True)))

    def state(self, weights: Tensor) -> Weights:
        member = {name: weight[0] for name, weight in self.named(weights.detach()[None]).items()}
        member |= self._rest(member, settle=True)
        # A tensor that the module holds under two names is in its state dict under both.
        names = {id(value): name for name, value in (*self.module.named_parameters(), *self.module.named_buffers())}
        return {key: member[names[id(value)]] for key, value in self.module.state_dict(keep_vars=True).items()}

    @torch.no_grad()
    def _rest(self, member: Weights, *, settle: bool) -> Weights:
        """Copies of the frozen weights and the buffers, which a call may change."""
        like = next(iter(member.values()))
        held = (*self.module.named_parameters(), *self.module.named_buffers())
        rest = {name: value.to(like.device, copy=True) for name, value in held if name not in member}
        if settle and self.reference:
            x, edges = self.reference
            inputs = Inputs(x.to(like), type(edges)(*(part.to(like.device) for part in edges)))
            with seeded(0, like.device):
                self._call(member | rest, inputs, training=False, settling=True)
        return rest

    def _call(self, state: Weights, inputs: Inputs, training: bool, settling: bool = False) -> tuple[Tensor, Tensor]:
        x, (edges, rows) = inputs
        self.module.train(training)
        for norm in running_norms(self.module) if settling else ():
            norm.train()
        if not self._live:
            return call(self.module, state, x, edges, self.feed.layer, rows)
        if self.feed.mixes and not (training or settling):
            # Alone with its own tree, a review cannot hear of later ones through a norm or a pooling.
            scores, hidden = vmap(lambda tree: call(self.module, state, tree, edges, self.feed.layer, rows))(x)
            return scores[:, 0], hidden[:, 0]
        roots = torch.arange(len(x), device=x.device) * x.shape[1]
        forest = (edges[:, None] + roots[:, None]).flatten(1)
        return call(self.module, state, x.flatten(0, 1), forest, self.feed.layer, roots)


def call(
    module: nn.Module, state: Weights, x: Tensor, edges: Tensor, layer: str | None, rows: Tensor | slice
) -> tuple[Tensor, Tensor]:
    """The rows' scores, and what `layer` was given for them. Without a layer, the score is its own representation."""
    given: list[Tensor] = []
    with module.get_submodule(layer or "").register_forward_pre_hook(lambda _, inputs: given.extend(inputs[:1])):
        output = functional_call(module, state, (x, edges))
    if not isinstance(output, Tensor) or output.shape not in ((len(x),), (len(x), 1), (len(x), 2)):
        got = f"shape {tuple(output.shape)}" if isinstance(output, Tensor) else f"a {type(output).__name__}"
        raise ValueError(f"for {len(x)} nodes it returned {got}, not one score or two logits for each")
    output = output[rows]
    scores = output[:, 1] - output[:, 0] if output.shape[1:] == (2,) else output.flatten()
    return scores, given[-1][rows] if layer else scores[:, None]


def running_norms(module: nn.Module) -> list[nn.Module]:
    return [part for part in module.modules() if getattr(part, "running_mean", None) is not None]

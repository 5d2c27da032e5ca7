"""Finds out how a module uses a graph, by running it on small ones."""

from dataclasses import replace
from functools import partial

import torch
from torch import Tensor, nn

from fairfront.errors import InputError
from fairfront.models.feeds import Feed
from fairfront.models.foreign import call

DEEPEST, _PATHS = 12, 5
_LENGTH = DEEPEST + 2


@torch.no_grad()
def probe(module: nn.Module, feed: Feed) -> Feed:
    """Give lazy layers their sizes, and fill in what the feed says of the module. It raises what the module raises."""
    x = torch.randn(_PATHS * _LENGTH, feed.width)
    nodes = torch.arange(len(x))
    depth, roots = nodes % _LENGTH, nodes[::_LENGTH]
    inner = nodes[depth < _LENGTH - 1]
    edges = torch.stack([torch.cat([inner + 1, inner]), torch.cat([inner, inner + 1])])
    layer = _last_layer(module.eval(), x, edges)
    # Weights that start at zero would hide what the trained module sees.
    state = {name: weight + 0.1 * torch.randn_like(weight) for name, weight in module.named_parameters()}

    def scores(x: Tensor, edges: Tensor) -> Tensor:
        return call(module, state, x, edges, layer, roots)[0]

    whole = scores(x, edges)
    same = partial(torch.allclose, rtol=1e-6, atol=1e-7, equal_nan=True)
    if not same(scores(x, edges), whole):
        raise InputError(
            "The model draws random numbers in eval mode, so its scores could not be repeated. "
            "Give its dropout training=self.training."
        )
    mixes = not same(scores(torch.where(nodes[:, None] < _LENGTH, x, 3 * x + 1), edges)[0], whole[0])
    feed = replace(feed, layer=layer, mixes=mixes)
    for hops in range(0 if mixes else DEEPEST + 1):
        needed = edges[:, depth[edges[1]] < hops]
        for flipped in (False, True):
            if same(scores(x, needed.flip(0) if flipped else needed), whole):
                return replace(feed, hops=hops, flipped=flipped)
    return feed


def _last_layer(module: nn.Module, x: Tensor, edges: Tensor) -> str | None:
    """The last submodule with a matrix of weights that is given a vector for each node."""
    module(x, edges)
    given: dict[str, object] = {}

    def note(name: str, _: nn.Module, inputs: tuple[object, ...]) -> None:
        given.pop(name, None)
        given[name] = inputs[0] if inputs else None

    layers = [(name, part) for name, part in module.named_modules() if any(p.ndim > 1 for p in part.parameters())]
    hooks = [part.register_forward_pre_hook(partial(note, name)) for name, part in layers if name]
    module(x, edges)
    for hook in hooks:
        hook.remove()
    fitting = (n for n, v in reversed(given.items()) if isinstance(v, Tensor) and v.ndim == 2 and len(v) == len(x))
    return next(fitting, None)

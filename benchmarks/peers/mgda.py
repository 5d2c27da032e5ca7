"""TorchJD's MGDA on the stock GNN. It starts warm, as fairfront does, and every step's model is a candidate."""

from collections.abc import Iterator

import numpy as np
import torch
from torchjd.aggregation import MGDA

from benchmarks.peers.stock import StockGnn


def descend(model: StockGnn, objectives: tuple[str, ...], warm_start: int, steps: int) -> Iterator[np.ndarray]:
    """Yield the scores after each step of MGDA."""
    parameters, aggregate = list(model.parameters()), MGDA()
    optimizer = torch.optim.Adam(parameters, 0.03)
    for _ in range(warm_start):
        optimizer.zero_grad()
        model.losses(objectives[:1])[0].backward()
        optimizer.step()
    optimizer = torch.optim.Adam(parameters, 0.005)
    for _ in range(steps):
        # TorchJD's own batched backward pass does not support a sparse adjacency.
        rows = [torch.autograd.grad(loss, parameters, retain_graph=True) for loss in model.losses(objectives)]
        direction = aggregate(torch.stack([torch.nn.utils.parameters_to_vector(row) for row in rows]))
        for parameter, part in zip(parameters, direction.split([p.numel() for p in parameters]), strict=True):
            parameter.grad = part.view_as(parameter)
        optimizer.step()
        with torch.no_grad():
            scores = model().cpu().numpy()
        yield scores

"""The papers' recipe on stock PyTorch Geometric, by its fastest route: a CSR adjacency and sampled pairs."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import pad, silu, softplus
from torch_geometric.nn import SAGEConv
from torch_geometric.utils import to_torch_csr_tensor, to_undirected

from benchmarks.peers.features import behaviour

PAIRS = 8  # sampled for each spam review


class StockGnn(torch.nn.Module):
    """Two SAGEConv layers and a linear head: 1,201 parameters."""

    def __init__(self, table: pd.DataFrame, device: str = "cpu") -> None:
        super().__init__()
        f = behaviour(table)
        self.count = len(table)
        self.x = torch.cat([pad(torch.tensor(m), (0, 12 - m.shape[1])) for m in f[:3]]).to(device)
        hubs = self.count + np.concatenate([f.author_of, len(f.reviewer) + f.product_of])
        edges = torch.tensor(np.stack([np.tile(np.arange(self.count), 2), hubs]), device=device)
        self.adjacency = to_torch_csr_tensor(to_undirected(edges))
        cell = np.where(table.split == "train", 2 * f.newcomer + table.label, -1)
        self.cells = [[torch.tensor(np.flatnonzero(cell == 2 * g + y), device=device) for y in (0, 1)] for g in (0, 1)]
        self.layers = torch.nn.ModuleList([SAGEConv(12, 24), SAGEConv(24, 12), torch.nn.Linear(12, 1)]).to(device)

    def forward(self) -> Tensor:
        hidden = self.x
        for layer in self.layers[:2]:
            hidden = silu(layer(hidden, self.adjacency))
        return self.layers[2](hidden)[: self.count, 0]

    def losses(self) -> list[Tensor]:
        logits = self()
        probability = logits.sigmoid()

        def pairwise(groups: list[list[Tensor]]) -> Tensor:
            genuine, spam = map(torch.cat, zip(*groups, strict=True))
            drawn = genuine[torch.randint(len(genuine), (PAIRS * len(spam),), device=spam.device)]
            return softplus(logits[drawn] - logits[spam].repeat(PAIRS)).mean()

        def rate_gap(labels: slice) -> Tensor:
            regulars, newcomers = (probability[torch.cat(group[labels])].mean() for group in self.cells)
            return (regulars - newcomers).abs()

        gaps = [rate_gap(labels) for labels in (slice(2), slice(1), slice(1, 2))]
        return [pairwise(self.cells), *gaps, (pairwise(self.cells[:1]) - pairwise(self.cells[1:])).abs()]

    def gradients(self) -> float:
        """The five gradients of one step, with no QP. Reading the last one waits for a GPU."""
        every = [torch.autograd.grad(loss, list(self.parameters()), retain_graph=True) for loss in self.losses()]
        return every[-1][0].sum().item()

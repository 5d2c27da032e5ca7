"""GCN, GraphSAGE and GAT, as PyTorch Geometric defines them."""

from typing import Literal

from torch import Tensor, nn
from torch.nn.functional import silu

from fairfront.models.network import Dense
from fairfront.options import Size


class Geometric(nn.Module):
    """PyG's model with SiLU, then a linear readout."""

    def __init__(
        self, in_channels: Size, architecture: Literal["GCN", "GraphSAGE", "GAT"], layers: Size, hidden: Size
    ) -> None:
        from torch_geometric.nn import models

        super().__init__()
        self.gnn = getattr(models, architecture)(in_channels, hidden, layers, act="silu")
        self.readout = Dense(hidden, 1)

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        return self.readout(silu(self.gnn(x, edge_index)))[:, 0]

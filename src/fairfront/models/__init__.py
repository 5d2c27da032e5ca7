"""Graph in, scores out. A model is a `torch.nn.Module`; a `Network` gives it flat weights and a population axis."""

from fairfront.models.building import build_network
from fairfront.models.geometric import Geometric
from fairfront.models.gnn import Gnn
from fairfront.models.mlp import Mlp
from fairfront.models.network import Dense, Network
from fairfront.models.reader import Inputs, Reader
from fairfront.models.residual import ResidualGnn
from fairfront.models.stored import load_flat, write_checkpoint
from fairfront.models.variants import Variant, variants

__all__ = [
    "Dense",
    "Geometric",
    "Gnn",
    "Inputs",
    "Mlp",
    "Network",
    "Reader",
    "ResidualGnn",
    "Variant",
    "build_network",
    "load_flat",
    "variants",
    "write_checkpoint",
]

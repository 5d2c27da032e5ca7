"""Graph in, scores out. Every weight and score has a leading population axis."""

from fairfront.models.base import Inputs, Model, Output, Reader, dense, dense_weights
from fairfront.models.geometric import Geometric
from fairfront.models.gnn import Gnn
from fairfront.models.mlp import Mlp
from fairfront.models.network import Network

__all__ = ["Geometric", "Gnn", "Inputs", "Mlp", "Model", "Network", "Output", "Reader", "dense", "dense_weights"]

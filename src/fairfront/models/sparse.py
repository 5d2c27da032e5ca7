"""A sparse matrix product that can be differentiated any number of times."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from fairfront.data.graph import mean_matrix

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Rows = tuple[Tensor, Tensor, Tensor]  # a CSR matrix: columns, row starts, values


class Sparse:
    """A fixed matrix with its transpose cached, since PyTorch's own CSR product has no second derivative."""

    def __init__(self, matrix: "csr_array", device: torch.device) -> None:
        self.shape = matrix.shape
        self._matrix, self._transpose = (
            tuple(torch.from_numpy(part).to(device) for part in (m.indices, m.indptr[:-1], m.data))
            for m in (matrix, matrix.T.tocsr())
        )

    @classmethod
    def mean(cls, edges: np.ndarray, shape: tuple[int, int], device: torch.device) -> Self:
        return cls(mean_matrix(edges, shape), device)

    def __matmul__(self, x: Tensor) -> Tensor:
        """(population, columns, width) to (population, rows, width)."""
        product = _Product.apply(x.transpose(0, 1).flatten(1), self._matrix, self._transpose)
        return product.unflatten(1, (len(x), x.shape[2])).transpose(0, 1)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, matrix: Rows, transpose: Rows) -> Tensor:
        context.matrices = transpose, matrix
        columns, starts, values = matrix
        return embedding_bag(
            columns, x.detach().contiguous(), starts, mode="sum", per_sample_weights=values.to(x.dtype)
        )

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return _Product.apply(gradients[0], *context.matrices), None, None

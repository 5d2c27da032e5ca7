"""Scores spread onto a grid, so that a sum over reviews is a dot product and a sum over pairs a convolution.

Shapes are fixed and nothing is read back to the host, so a step can be captured as a CUDA graph.
"""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import pad

_LINEAR_BEYOND = 20.0  # softplus(x) is x, and softplus(-x) is 0, to 2e-9


class ScoreGrid:
    """One histogram for each model and cell, by cubic interpolation: exact for cubics, and twice differentiable.

    The grid spans each model's scores. Far outliers are clamped to keep it fine; `overflow` is what they lost.
    """

    def __init__(self, scores: Tensor, cell: Tensor, cells: int, size: int, weight: Tensor | None = None) -> None:
        with torch.no_grad():
            few = scores[:, :: max(1, scores.shape[1] // 256)].sort().values
            low, middle, high = (few[:, int(share * (few.shape[1] - 1)), None] for share in (0.05, 0.5, 0.95))
            reach = torch.maximum(4 * (high - low), high - low + _LINEAR_BEYOND)
        centred = scores - middle
        self._centred, self._clamped = centred, centred.clamp(-reach, reach)
        with torch.no_grad():
            least, most = self._clamped.amin(1, keepdim=True), self._clamped.amax(1, keepdim=True)
            spacing = torch.where(most > least, most - least, 1e-3) / (size - 5)
        position = (self._clamped - least) / spacing
        whole = position.detach().nan_to_num().floor().clamp(0, size - 5)
        index, t = whole.long() + cell * size, position - whole
        empty = scores.new_zeros(len(scores), cells * size)
        square = t * t
        m0, m1, m2, m3 = (
            empty.scatter_add(1, index, power if weight is None else power * weight)
            .double()
            .unflatten(1, (cells, size))
            for power in (torch.ones_like(t), t, square, square * t)
        )
        # Lagrange's four weights are polynomials in t, so they follow from the first moments of t in each bin.
        taps = ((3 * m2 - 2 * m1 - m3) / 6, m0 - m2 + (m3 - m1) / 2, m1 + (m2 - m3) / 2, (m3 - m1) / 6)
        self.counts: Tensor = sum(pad(tap, (shift, -shift)) for shift, tap in enumerate(taps))  # type: ignore[assignment]
        self.spacing = spacing.double()  # (population, 1)
        self.steps = torch.arange(size, device=scores.device, dtype=torch.float64)
        self.nodes = middle.double() + least.double() + self.spacing * (self.steps - 1)  # (population, size)

    @property
    def overflow(self) -> Tensor:
        """(population, rows): each score minus the score as it was placed on the grid."""
        return self._centred - self._clamped

    def against(self, histogram: Tensor, kernel: Callable[[Tensor], Tensor]) -> Tensor:
        """At each node m, the sum over nodes j of histogram[j] * kernel(node j - node m). (population, k, size)."""
        size = len(self.steps)
        response = kernel(-self.spacing[..., None] * torch.cat([self.steps, self.steps - size]))
        return torch.fft.irfft(torch.fft.rfft(histogram, 2 * size) * torch.fft.rfft(response))[..., :size]

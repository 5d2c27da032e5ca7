"""Any of TorchJD's aggregators as a strategy (Quinton and Rey, "Jacobian Descent for Multi-Objective Optimization")."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from fairfront.errors import InputError
from fairfront.options import instantiate
from fairfront.strategies.base import MultiGradient, Step
from fairfront.strategies.problem import Problem


@dataclass(kw_only=True)
class Aggregated(MultiGradient):
    """`aggregator` is a `_target_` node for a callable from an (M, D) Jacobian to a (D,) direction.

    Lists in it, such as a `pref_vector`, become tensors. `normalize` hands it unit gradients.
    """

    aggregator: dict[str, Any]
    normalize: bool = False

    def start(self, names: Sequence[str]) -> None:
        try:
            self._make()(torch.eye(len(names)))
        except InputError as error:
            extra = " TorchJD comes with `pip install 'fairfront[torchjd]'`." * isinstance(error.__cause__, ImportError)
            raise InputError(f"{error}{extra}") from error
        except (TypeError, ValueError, RuntimeError) as error:
            raise InputError(f"strategy.aggregator cannot combine {len(names)} gradients: {error}") from error
        self._aggregators: list[Callable[[Tensor], Tensor]] = []  # one for each model, as some keep state

    def step(self, problem: Problem) -> Step:
        jacobian = torch.nn.functional.normalize(problem.jacobian(), dim=2) if self.normalize else problem.jacobian()
        self._aggregators = self._aggregators or [self._make() for _ in jacobian]
        pairs = zip(self._aggregators, jacobian.float().cpu(), strict=True)
        return Step(torch.stack([aggregate(rows) for aggregate, rows in pairs]).to(jacobian))

    def _make(self) -> Callable[[Tensor], Tensor]:
        node = {key: torch.tensor(v).float() if isinstance(v, list) else v for key, v in self.aggregator.items()}
        return instantiate(node, "strategy.aggregator")

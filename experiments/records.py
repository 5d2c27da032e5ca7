"""What experiments measure. These records are stored as JSON, and figures are drawn from them alone."""

from dataclasses import dataclass

from fairfront.measures import Figures

Points = list[list[float]]  # (models, objectives): surrogate losses on all rows of a part


@dataclass
class Cost:
    """Of the optimisation alone. Each model of a population counts its own steps and products."""

    cpu_seconds: float = 0.0
    gradient_steps: int = 0
    hessian_products: int = 0


@dataclass(frozen=True)
class Found:
    """The models that no other of a search dominates on training losses."""

    losses: Points
    test: list[Figures]  # exact figures, if they were asked for
    cost: Cost
    generations: list[Points]  # Algorithm 2's survivors, from the starting model on
    failures: int = 0


@dataclass(frozen=True)
class Curve:
    """One run of Algorithm 1, at each of `steps`."""

    gaps: list[str]  # those being optimised
    steps: list[int]
    training: list[float]  # the first objective's loss
    test: dict[str, list[float]]  # every objective's loss, optimised or not
    exact: Figures  # of the last model, on test rows

    @property
    def label(self) -> str:
        return ", ".join(self.gaps) or "none"


@dataclass(frozen=True)
class Setting:
    """A point of the adversary's grid."""

    learning_rate: float
    covariance: float
    adversary: float


@dataclass(frozen=True)
class Contest:
    """Algorithm 2 and the baselines, on one gap."""

    gap: str
    front: Found
    baselines: dict[str, list[float]]  # training losses
    baselines_test: dict[str, Figures]
    adversary: Setting  # as chosen on validation rows

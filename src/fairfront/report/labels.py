"""The names and colours that the page and the figures share."""

from collections.abc import Sequence

from fairfront.front.run import Run

TITLES = {
    "recall": "Spam caught",
    "precision": "Flags that are spam",
    "ndcg": "Ranking quality",
    "auroc": "Area under ROC",
    "ap": "Average precision",
    "di": "Flag-rate gap",
    "efpr": "False-alarm gap",
    "efnr": "Missed-spam gap",
    "xndcg": "Ranking gap",
    "di_ratio": "Flag-rate ratio",
    "group_recall": "Spam caught in every group",
    "flag_rate": "Share flagged",
    "fpr": "False alarms",
}
# Okabe and Ito's palette, which colour-blind readers can tell apart. Runs differ in their markers too.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")


def label(name: str) -> str:
    """A custom objective has only its own name."""
    return f"{TITLES[name]} ({name})" if name in TITLES else name


def objectives_of(runs: Sequence[Run]) -> list[str]:
    return list(dict.fromkeys(name for run in runs for name in run.summary.objectives))


def shown_part(runs: Sequence[Run]) -> str:
    return "test" if all(run.models[0].test.get("recall") is not None for run in runs) else "validation"


def decimal(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.3f}"

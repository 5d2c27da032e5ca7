"""The Python API. Keywords mirror the command line's keys, nested as dictionaries or dotted.

A keyword that is left at None keeps the command's default. Bad input raises `InputError`. Each function imports only
what it needs, so `audit` and `sample` work in the install for scoring.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from fairfront.api.config import compose, settings_of
from fairfront.api.request import Request, given, is_plain
from fairfront.api.results import Front
from fairfront.tables import as_frame

if TYPE_CHECKING:
    from torch import nn

    from fairfront.auditing import Audit
    from fairfront.certificate import Certificate
    from fairfront.front.backtest import Backtest

Node = Mapping[str, Any]  # the keys under one name, as in groups={"column": "country"}
View = Literal["live", "hindsight"]


def search(
    reviews: object = None,
    *,
    model: "str | Node | nn.Module | None" = None,
    method: str | Node | None = None,
    objectives: Sequence[str] | None = None,
    budget: float | None = None,
    view: View | None = None,
    data: str | Node | None = None,
    groups: Node | None = None,
    seed: int | None = None,
    out: str | Path | None = None,
    **keys: Any,
) -> Front:
    """Find every efficient trade-off between catching spam and treating groups alike.

    Args:
        reviews: A path, a database URL, a pandas or Polars frame, a dict of columns or a PyG `Data`. By default,
            synthetic reviews.
        model: A model's name, its keys, or any module that is called as `forward(x, edge_index)`. It is copied.
        method: How the front is found, by name, or that method's keys.
        objectives: What to trade off, such as `["recall", "efpr"]`.
        budget: The share of reviews to flag. By default, the spam rate.
        view: "live", where a review sees only earlier ones, is the default for a table with dates.
        data: A preset's name, or keys such as `{"columns": {"label": "is_spam"}, "labels": verdicts}`.
        groups: Who must be treated alike. By default, newcomers and regulars.
        seed: Sets the first weights and the batches.
        out: The run's folder. By default, a new one under `outputs/`.
        keys: Any other key of `fairfront search`, and `config_dir`.
    """
    named = given(method=method, objectives=objectives, budget=budget, view=view, data=data, groups=groups)
    return _front("search", reviews, model, named | given(seed=seed, out=out) | keys)


def train(
    reviews: object = None,
    *,
    model: "str | Node | nn.Module | None" = None,
    strategy: str | Node | None = None,
    objectives: Sequence[str] | None = None,
    steps: int | None = None,
    seed: int | None = None,
    out: str | Path | None = None,
    **keys: Any,
) -> Front:
    """Train one model, for `steps` steps of one `strategy`. The other arguments are those of `search`."""
    named = given(strategy=strategy, objectives=objectives, steps=steps, seed=seed, out=out)
    return _front("train", reviews, model, named | keys)


def backtest(
    reviews: object = None,
    *,
    limits: Node | None = None,
    periods: int | None = None,
    start: float | None = None,
    confidence: float | None = 0.95,
    model: "str | Node | nn.Module | None" = None,
    out: str | Path | None = None,
    **keys: Any,
) -> "Backtest":
    """Replay the past: before each period, search and select; then set what was promised beside what was measured.

    Args:
        reviews: A table with dates, in any form that `search` takes.
        limits: Those of `Front.select`, as in `{"efpr": 0.05}`.
        periods: How many stretches of time to replay, each with as many reviews as the others. By default, 5.
        start: The share of the reviews that come before the first period. By default, half.
        confidence: How sure it must be that the limits hold. None trusts the validation figures.
        model: As for `search`.
        out: The folder for `backtest.json`, its page and each period's run. By default, a new one under `outputs/`.
        keys: Any other key of `fairfront backtest`, which takes those of `search`.
    """
    from fairfront.api import backtesting, searching

    keys |= given(limits=limits, periods=periods, start=start, out=out) | {"confidence": confidence}
    request, module = _request("backtest", model, keys)
    return backtesting.run_backtest(searching.start(request, backtesting.BacktestSettings), reviews, module)[0]


def certify(
    reviews: object = None,
    *,
    objectives: Sequence[str] | None = None,
    layers: int | None = None,
    groups: Node | None = None,
    out: str | Path | None = None,
    **keys: Any,
) -> "Certificate":
    """Say which of the gaps in `objectives` can close together, for a linear GNN of `layers` layers.

    It trains nothing, and writes `certificate.json` only if `out` is given. The other arguments are those of `search`.
    """
    from fairfront.api.certifying import CertifySettings, run_certify, store

    config = compose("certify", given(objectives=objectives, layers=layers, groups=groups, out=out) | keys)
    certificate, _ = run_certify(settings := settings_of(CertifySettings, config), reviews)
    if settings.out:
        store(certificate, settings.out)
    return certificate


def audit(
    reviews: object = None,
    *,
    model: str | Path | None = None,
    budget: float | None = None,
    threshold: float | None = None,
    by: Literal["week", "month"] | None = None,
    data: str | Node | None = None,
    groups: Node | None = None,
    out: str | Path | None = None,
    **keys: Any,
) -> "Audit":
    """Measure any detector from a column of its scores or flags.

    Args:
        reviews: A table with `score` or `flag`, and `label` where it is known.
        model: A detector's folder. The result's `broken` then says whether its promise has failed.
        budget: Flag this share of the rows, instead of taking the flags as given.
        threshold: Or flag the scores from this value up.
        by: Measure each week or month as well.
        data: Keys such as `{"columns": {"score": "risk"}}`.
        groups: Who is compared. By default, the column `group`.
        out: A folder for `audit.json` and its page. Without it, nothing is written.
        keys: Any other key of `fairfront audit`.
    """
    from fairfront.api import auditing

    named = given(model=model, budget=budget, threshold=threshold, by=by, data=data, groups=groups, out=out)
    result = auditing.audit(settings := settings_of(auditing.AuditSettings, compose("audit", named | keys)), reviews)
    if settings.out:
        auditing.store(result, settings.out)
    return result


def sample(
    scored: object = None,
    *,
    size: int | None = None,
    seed: int | None = None,
    out: str | Path | None = None,
    **keys: Any,
) -> Any:
    """Draw `size` rows of a scored table for labelling: a frame of them, with `weight` and an empty `label`.

    It is written only if `out` names a file. `keys` are the other keys of `fairfront sample`.
    """
    from fairfront.api import sampling

    config = compose("sample", given(size=size, seed=seed, out=out) | keys)
    drawn = sampling.sample(settings_of(sampling.SampleSettings, config), scored)
    return as_frame(drawn.columns, scored, drawn.positions)


def _front(command: str, reviews: object, model: Any, keys: dict[str, Any]) -> Front:
    from fairfront.api.searching import SearchSettings, run_search, start

    request, module = _request(command, model, keys)
    return Front(run_search(start(request, SearchSettings), reviews, module).folder.path)


def _request(command: str, model: Any, keys: dict[str, Any]) -> "tuple[Request, nn.Module | None]":
    module = None if isinstance(model, Mapping) or is_plain(model) else model
    return Request(command).updated(given(model=model if module is None else "module") | keys), module

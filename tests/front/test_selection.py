from statistics import NormalDist
from types import SimpleNamespace

import numpy as np
import pytest

from fairfront import FairfrontError, InputError
from fairfront.front.findings import levelled_down
from fairfront.front.run import Entry, Grounds
from fairfront.front.selection import Column, NoModelError, choose, passing
from fairfront.measures import Sample, summarise, tally, threshold_at
from fairfront.measures.bounds import gather_evidence


def test_testing_stops_at_the_first_failure():
    column = Column(
        1, np.zeros(4), bound=np.array([0.02, 0.06, 0.01, 0.03]), guess=np.array([1, 2, 0, 3]) / 100, scale=0.01
    )
    table = {"efpr": column, "recall": column}
    assert passing(table, {"efpr": 0.05}, in_sequence=True) == [0, 2]
    assert passing(table, {"efpr": 0.05}, in_sequence=False) == [0, 2, 3]


def test_the_stated_coverage_is_met_on_a_known_population():
    """Synthetic scores are normal in each cell, so a model's true gap is known. A reviewer's rows are correlated."""
    offsets, limit, random, groups = np.linspace(0.35, 0.95, 13), 0.08, np.random.default_rng(0), ["a", "b"]

    def measured():
        author = np.repeat(np.arange(1200), random.integers(1, 5, 1200))
        group, labels = (author % 2), (random.random(1200) < 0.03 + 0.3 * (np.arange(1200) % 2))[author].astype(np.int8)
        noise = 0.8 * random.normal(size=1200)[author] + 0.6 * random.normal(size=len(author))
        sample = Sample(labels, group, author, 2)
        for offset in offsets:
            scores = (noise + 1.5 * labels + (1 - offset) * group).astype(np.float32)
            threshold = threshold_at(scores, 0.15)
            tallies = tally(sample, scores, scores > threshold, ["ndcg"])
            yield threshold, summarise(tallies, groups)[0], gather_evidence(sample, scores, tallies, 0.15)

    training = [evidence.values for *_, evidence in measured()]
    held = {0.95: [], None: []}
    for _ in range(120):
        results = list(measured())
        models = [Entry(str(i), threshold, figures) for i, (threshold, figures, _) in enumerate(results)]
        grounds = {str(i): Grounds(training[i], result[2]) for i, result in enumerate(results)}
        for confidence, outcomes in held.items():
            model, _ = choose(
                SimpleNamespace(models=models, grounds=grounds, groups=groups),
                {"efpr": limit},
                "recall",
                confidence,
                None,
            )
            first, second = (NormalDist(mean).cdf(model.threshold) for mean in (0, 1 - offsets[int(model.id)]))
            outcomes.append(abs(first - second) <= limit)
    assert np.mean(held[0.95]) >= 0.95 > np.mean(held[None])


def test_with_no_confidence_the_best_model_within_the_limits_is_chosen(front):
    within = [m for m in front.models if m.validation["efpr"] <= 0.1 and m.validation["di_ratio"] >= 0.4]
    chosen = front.select(efpr=0.1, di_ratio=0.4, confidence=None, maximize="auroc")
    assert chosen.validation["auroc"] == max(model.validation["auroc"] for model in within)


def test_confidence_leaves_a_margin(front):
    chosen = front.select(efpr=0.1, recall=0.1, group_recall=0.02, recall_of={"newcomers": 0.05})
    assert chosen.validation["efpr"] + 0.01 < chosen.description.bounds["efpr"] <= 0.1
    assert chosen.validation["recall"] > chosen.description.bounds["recall"] >= 0.1


def test_a_model_is_chosen_by_id_and_still_held_to_the_limits(front):
    widest = max(front.models, key=lambda model: model.validation["efpr"])
    assert front.select(id=widest.id).id == widest.id
    with pytest.raises(FairfrontError, match="does not meet"):
        front.select(id=widest.id, efpr=0.05)
    with pytest.raises(InputError, match="no model nope"):
        front.select(id="nope")
    with pytest.raises(InputError, match="newcomers, regulars"):
        front.select(recall_of={"strangers": 0.1})


def test_a_refusal_names_the_binding_limit_the_tightest_one_and_the_cause(front):
    with pytest.raises(NoModelError, match=r"(?s)limits.efpr=0.01 binds.*too little data") as refusal:
        front.select(efpr=0.01, efnr=0.9)
    assert "limits.efnr" not in str(refusal.value)
    tightest = float(str(refusal.value).splitlines()[1].split()[-1].rstrip("."))
    assert front.select(efpr=tightest, efnr=0.9).description.bounds["efpr"] <= tightest
    with pytest.raises(NoModelError, match=r"(?s)limits.recall=0.95 binds.*no model found comes close"):
        front.select(recall=0.95)


@pytest.mark.parametrize(("after", "sentences"), [((0.7, 0.7), 1), ((0.8, 0.8), 0), ((0.9, 0.9), 0)])
def test_levelling_down_is_named(after, sentences):
    def model(ndcgs):
        groups = {g: {"flag_rate": 0.1, "fpr": 0.1, "recall": 0.5, "ndcg": n} for g, n in zip("ab", ndcgs, strict=True)}
        return Entry("m", 0, {"di": 0, "efpr": 0, "efnr": 0, "xndcg": np.ptp(ndcgs)}, groups={"validation": groups})

    assert len(levelled_down(model((0.9, 0.7)), model(after))) == sentences

"""Partial labels, rings of accounts and review text, on YelpChi. The labelling rules and the devices are synthetic."""

import gzip
import time

import lightgbm
import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import fairfront
from benchmarks.harness import SEEDS, Lab, Rows
from benchmarks.peers import live_trees
from fairfront.api.config import compose
from fairfront.api.sampling import SampleSettings
from fairfront.api.searching import SearchSettings
from fairfront.data.dataset import load_dataset
from fairfront.features import text
from fairfront.options import typed
from fairfront.sampling import FORECAST, draw_sample

DRAWS, SIZE, LIMIT = 20, 2000, 0.05


def run(lab: Lab) -> dict[str, Rows]:
    return {name: measure(lab) for name, measure in PARTS.items()}


def alarms(lab: Lab) -> Rows:
    """How often a tenth of the labels is called selected."""
    table, rows = _chi(lab), []
    options, author = typed(SearchSettings, compose("search", {})), pd.factorize(table.user_id)[0]
    for name, kept in {
        "by a rule": lambda random: _by_rule(table, random),
        "at random, by review": lambda random: random.random(len(table)) < 0.1,
        "at random, by account": lambda random: (random.random(len(table)) < 0.1)[author],
    }.items():
        partial = (table.assign(label=table.label.where(kept(np.random.default_rng(d)))) for d in range(DRAWS))
        sounded = sum(load_dataset(each, options).profile.labels == "selected" for each in partial)
        rows.append({"a tenth labelled": name, "alarms": f"{sounded} of {DRAWS}"})
    return rows


def certified(lab: Lab) -> Rows:
    """From selected labels, through a sample of the last quarter, to a limit that is checked on the next tenth."""
    past, future = _cut(_chi(lab), 0.8)
    found = []
    for draw in range(DRAWS):
        partial = past.assign(label=past.label.where(_by_rule(past, np.random.default_rng(draw))))
        first = fairfront.search(partial, budget=0.13, seed=draw, out=lab.folder())
        refused = _select(first) is None
        recent = partial.date >= partial.date.quantile(0.75)
        scored = first.select().score(partial[recent], history=partial[~recent])
        sample = _labelled(fairfront.sample(scored, size=SIZE, seed=draw), past)
        detector = _select(fairfront.search(partial, data={"labels": sample}, seed=draw, out=lab.folder()))
        later = detector and fairfront.audit(detector.score(future, history=past).assign(label=future.label)).measures
        found.append({"refused": refused, **(later or {})})
    figures = pd.DataFrame(found).reindex(columns=["refused", "efpr", "recall"])
    return [
        {
            "refused without the sample": f"{figures.refused.sum()} of {DRAWS}",
            "certified with it": f"{figures.efpr.count()} of {DRAWS}",
            f"efpr within {LIMIT} on new traffic": f"{(figures.efpr <= LIMIT).sum()} of {DRAWS}",
            "mean efpr": f"{figures.efpr.mean():.3f}",
            "mean recall": f"{figures.recall.mean():.3f}",
        }
    ]


def narrower(lab: Lab) -> Rows:
    """The reach of an audit's intervals from a drawn sample and from a uniform one, and how often they hold."""
    table = _chi(lab)
    earlier = table.date < table.date.median()
    detector = fairfront.search(table[earlier], out=lab.folder()).select(efpr=LIMIT)
    scored = detector.score(table[~earlier], history=table[earlier])
    truth, found = fairfront.audit(scored.assign(label=table.label)).measures, []
    for draw in range(5 * DRAWS):
        uniform = scored.sample(SIZE, random_state=draw).assign(weight=len(scored) / SIZE)
        for design, sample in (("drawn", fairfront.sample(scored, size=SIZE, seed=draw)), ("uniform", uniform)):
            ends = fairfront.audit(scored, resamples=10, data={"labels": _labelled(sample, table)}).intervals
            found += [(n, design, np.ptp(ends[n]), ends[n][0] <= truth[n] <= ends[n][1]) for n in FORECAST]
    forecast = draw_sample(scored, typed(SampleSettings, compose("sample", {"size": SIZE}))).margins
    means = pd.DataFrame(found, columns=["name", "design", "width", "held"]).groupby(["name", "design"]).mean()
    return [
        {
            "figure": name,
            "interval, drawn": f"{means.width[name, 'drawn']:.3f}",
            "uniform": f"{means.width[name, 'uniform']:.3f}",
            "narrower by": f"{1 - means.width[name, 'drawn'] / means.width[name, 'uniform']:.0%}",
            "forecast": f"{2 * forecast[name]:.3f}",
            "holds the truth": f"{means.held[name, 'drawn']:.0%}",
        }
        for name in FORECAST
    ]


def rings(lab: Lab) -> Rows:
    """AUROC on the tenth after the 80% point of the dates, with no key set."""
    table, rows = _chi(lab), []
    for name in ("none", "dealt at random", "rings of eight"):
        found = []
        for seed in SEEDS:
            links = {} if name == "none" else _devices(table, np.random.default_rng(seed), rings=name.startswith("r"))
            past, future = _cut(table.assign(**links), 0.8)
            ours = fairfront.search(past, seed=seed, out=lab.folder()).select().score(future, history=past).score
            found.append([roc_auc_score(future.label, s) for s in (ours, _trees(past, future, list(links)))])
        ours, theirs = np.mean(found, 0)
        rows.append({"devices": name, "fairfront": f"{ours:.4f}", "live trees, with counts": f"{theirs:.4f}"})
    return rows


def words(lab: Lab) -> Rows:
    """Test AUROC on the hotels: over ten splits by reviewer in hindsight, and over five periods live."""
    table, rows = _hotels(lab), []

    def hindsight(table: pd.DataFrame, k: int) -> float:
        return fairfront.search(table, view="hindsight", seed=k, out=lab.folder()).select().test["auroc"]

    def live(table: pd.DataFrame, k: int) -> float:
        past, future = _cut(table, 0.5 + k / 10)
        return roc_auc_score(future.label, fairfront.search(past, out=lab.folder()).select().score(future, past).score)

    for auroc, count in ((hindsight, 10), (live, 5)):
        without, read = (np.mean([auroc(t, k) for k in range(count)]) for t in (table.drop(columns="text"), table))
        figures = {"without text": without, "with text": read, "gain": read - without}
        rows.append({"view": auroc.__name__} | {name: f"{value:.3f}" for name, value in figures.items()})
    return rows


def reading(lab: Lab) -> Rows:
    """The hotels' texts, repeated: for timing only."""
    texts, labels = (np.resize(column.to_numpy(), 1_000_000) for _, column in _hotels(lab)[["text", "label"]].items())
    start, fold = time.process_time(), np.arange(len(texts)) % text.FOLDS
    digest = text.digest(texts)
    text.fit_words(digest, labels, fold).scores(digest, fold)
    return [{"texts": f"{len(texts):,}", "read, learned from and scored": f"{time.process_time() - start:.1f} CPU s"}]


PARTS = {measure.__name__: measure for measure in (alarms, certified, narrower, rings, words, reading)}


def _chi(lab: Lab) -> pd.DataFrame:
    table = pd.read_csv(lab.table("YelpChi", SEEDS[0]), parse_dates=["date"]).drop(columns="split")
    return table.assign(review_id=table.index)


def _hotels(lab: Lab) -> pd.DataFrame:
    folder = lab.data / "yelp/YelpChi"
    names = {0: "date", 2: "user_id", 3: "product_id", 4: "label", 8: "rating"}
    table = pd.read_csv(folder / "output_meta_yelpHotelData_NRYRcleaned.txt", sep=" ", header=None, usecols=list(names))
    texts = gzip.decompress((folder / "hotel_text_stemmed.txt.gz").read_bytes()).decode().split("\n")[: len(table)]
    table = table.rename(columns=names)
    return table.assign(date=pd.to_datetime(table.date), label=(table.label == "Y").astype(int), text=texts)


def _cut(table: pd.DataFrame, point: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    start, end = (table.date.quantile(min(q, 1)) for q in (point, point + 0.1))
    return table[table.date < start], table[table.date.between(start, end)]


def _by_rule(table: pd.DataFrame, random: np.random.Generator) -> np.ndarray:
    """A tenth of the rows, nine tenths of them from an author's first day and with one star or five."""
    suspect = (table.date == table.groupby("user_id").date.transform("min")) & table.rating.isin([1, 5])
    return random.random(len(table)) < np.where(suspect, 0.09 / suspect.mean(), 0) + 0.01


def _labelled(sample: pd.DataFrame, truth: pd.DataFrame) -> pd.DataFrame:
    return sample.assign(label=truth.label[sample.review_id.astype(int)].to_numpy())


def _select(front: fairfront.Front) -> fairfront.Detector | None:
    try:
        return front.select(efpr=LIMIT)
    except fairfront.FairfrontError:
        return None


def _devices(table: pd.DataFrame, random: np.random.Generator, *, rings: bool) -> dict[str, np.ndarray]:
    """Households of one to four share a device and an address, and a third of all reviewers share an office's address.

    60% of the spammers share a device in eights instead. Without `rings`, the same devices go to anyone.
    """
    author = pd.factorize(table.user_id)[0]
    count = author.max() + 1
    sizes = random.choice([1, 2, 3, 4], count, p=[0.8, 0.12, 0.05, 0.03])
    home = random.permutation(np.repeat(np.arange(count), sizes)[:count])
    ringed = random.permutation(np.flatnonzero((np.bincount(author, table.label) > 0) & (random.random(count) < 0.6)))
    device, address = home.copy(), np.where(random.random(count) < 1 / 3, -1, home)
    device[ringed] = count + np.arange(len(ringed)) // 8
    device = device if rings else random.permutation(device)
    return {"device_id": np.char.mod("d%d", device)[author], "ip": np.char.mod("a%d", address)[author]}


def _trees(past: pd.DataFrame, future: pd.DataFrame, links: list[str]) -> np.ndarray:
    """The live trees' scores, given the number of other accounts seen earlier on each link."""
    table = pd.concat([past, future], ignore_index=True)
    day = table.date.to_numpy("datetime64[D]").astype(np.int64)
    columns = [live_trees.features(table, day, None)[0]]
    joined = table.date > table.groupby("user_id").date.transform("min")
    for link in links:
        arrives = ~table.sort_values("date", kind="stable").duplicated(["user_id", link]).sort_index()
        columns.append(live_trees.Past(table[link], day).total(arrives.to_numpy()) - joined.to_numpy())
    x, y, known = np.column_stack(columns), table.label.to_numpy(), np.arange(len(table)) < len(past)
    held = known & (day >= np.quantile(day[known], 0.75)) & (pd.factorize(table.user_id)[0] % 2 == 0)
    train = known & ~held
    model = lightgbm.train(
        {"objective": "binary", "learning_rate": 0.05, "min_data_in_leaf": 100, "verbose": -1},
        lightgbm.Dataset(x[train], y[train], weight=np.exp((day[train] - day[known].max()) / 700)),
        num_boost_round=1000,
        valid_sets=[lightgbm.Dataset(x[held], y[held])],
        callbacks=[lightgbm.early_stopping(30, verbose=False)],
    )
    return model.predict(x[~known], raw_score=True)

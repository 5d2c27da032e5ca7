"""The usual table of work on fair GNNs: German, Bail and NBA."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import msgspec
import numpy as np

from experiments.results import Config, Result, own_keys, publish
from experiments.trials import held_out
from fairfront.api.config import compose, settings_of
from fairfront.api.searching import Progress, SearchSettings
from fairfront.data.dataset import Dataset, load_dataset
from fairfront.errors import InputError
from fairfront.front.run import Folder
from fairfront.measures import Figures
from fairfront.methods.search import Search
from fairfront.options import Amount, unknown_key

Keys = dict[str, Any]  # of `fairfront search`
QUALITY, GAPS = {"accuracy": "accuracy", "f1": "F1", "auroc": "AUROC"}, {"di": "parity", "efnr": "opportunity"}


@dataclass(frozen=True)
class Source:
    nodes: str
    edges: str
    keys: Keys


@dataclass(frozen=True)
class Contender:
    keys: Keys
    fairness: Amount  # how much the gaps count against a model, when validation rows choose one


@dataclass(frozen=True, kw_only=True)
class Graphs:
    """Every contender runs on each of `graphs`, with each of `seeds`, under the keys in `protocol`."""

    graphs: Annotated[list[str], msgspec.Meta(min_length=1)]
    seeds: Annotated[list[int], msgspec.Meta(min_length=2)]
    protocol: Keys
    sources: dict[str, Source]
    contenders: Annotated[dict[str, Contender], msgspec.Meta(min_length=1)]

    def settings(self, folder: Path, graph: str, seed: int) -> dict[str, SearchSettings]:
        """Each contender's."""
        if graph not in self.sources:
            raise unknown_key(f"experiment.sources.{graph}", [f"experiment.sources.{name}" for name in self.sources])
        source = self.sources[graph]
        files = {"data.nodes": folder / graph / source.nodes, "data.edges": folder / graph / source.edges}
        if missing := [path for path in files.values() if not path.is_file()]:
            raise InputError(f"There is no file {missing[0]}. Set data.path to the folder that holds {graph}/.")
        keys = {"data": "graph", "seed": seed} | {key: str(path) for key, path in files.items()}
        return {
            name: settings_of(SearchSettings, compose("search", keys | self.protocol | source.keys | contender.keys))
            for name, contender in self.contenders.items()
        }

    def run(self, folder: Path, progress: Progress) -> Iterator[Result]:
        tests: dict[str, dict[str, list[Figures]]] = {graph: {} for graph in self.graphs}
        for graph, found in tests.items():
            for done, seed in enumerate(self.seeds):
                progress(graph, done, len(self.seeds))
                for name, settings in self.settings(folder, graph, seed).items():
                    chosen = _chosen(settings, load_dataset(None, settings), self.contenders[name].fairness)
                    found.setdefault(name, []).append(chosen)
        rows = [
            {"graph": graph, "method": name}
            | {title: _spread([own[key] for own in figures]) for key, title in (QUALITY | GAPS).items()}
            for graph, found in tests.items()
            for name, figures in found.items()
        ]
        title = f"Test figures and gaps in %: the mean and standard deviation over {len(self.seeds)} seeds"
        yield Result("graphs", title, rows, {"seeds": self.seeds, "test": tests})


def run(config: Config, progress: Progress) -> None:
    graphs, path = own_keys(Graphs, config), config["data"]["path"]
    plain = compose("search", {"data.path": path, "out": config["out"]})
    if ignored := [key for key in config if key != "experiment" and config[key] != plain.get(key)]:
        raise InputError(f"This experiment does not read {ignored[0]}. Set it under experiment.protocol.")
    folder = Path(path or ".").expanduser()
    for graph in graphs.graphs:  # a missing file or a bad key is refused before anything is written
        graphs.settings(folder, graph, graphs.seeds[0])
    publish(graphs.run(folder, progress), config)


def _chosen(settings: SearchSettings, dataset: Dataset, fairness: float) -> Figures:
    """The test figures of the candidate whose validation figures are best."""
    search = Search(settings, dataset)
    with TemporaryDirectory(prefix="fairfront-") as scratch, search.logging(folder := Folder(Path(scratch)), {}):
        found = search.method.search(search.training, search.plan(folder))

    def merit(figures: Figures) -> float:
        return sum(figures[key] or 0 for key in QUALITY) - fairness * sum(figures[key] or 0 for key in GAPS)

    best = max(found.weights, key=lambda weights: merit(found.training.figures(weights)))
    return held_out(found.training, best[None])[0]


def _spread(values: list[float | None]) -> str:
    return "n/a" if None in values else f"{100 * np.mean(values):.1f} ± {100 * np.std(values, ddof=1):.1f}"

import json
from pathlib import Path

import pytest


@pytest.fixture
def faulty():
    """The words for a strategy from outside the package, which fails in the jobs that `faults` names."""

    def words(faults):
        Path("plan.json").write_text(json.dumps(faults))
        folder = Path(__file__).with_name("faults")
        return "--config-dir", str(folder), "strategy=faulty", f"strategy.plan='{Path('plan.json').absolute()}'"

    return words


@pytest.fixture
def no_report(monkeypatch):
    monkeypatch.setattr("fairfront.report.page.write_report", lambda *_: None)

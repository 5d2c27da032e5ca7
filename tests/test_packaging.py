import os
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[1]


def test_a_built_wheel_searches_outside_the_checkout(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall("site")
        assert "hydra_plugins/fairfront_sweeper/sweeper.py" in archive.namelist()
        assert "hydra_plugins/__init__.py" not in archive.namelist()
    script = "from fairfront.api.config import CONF; print(CONF); from fairfront.cli import script; script()"
    command = [sys.executable, "-c", script, "search", "data.size=2000", "steps=2", "out=run"]
    done = subprocess.run(command, env=os.environ | {"PYTHONPATH": "site"}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "site/fairfront/conf" in done.stdout
    assert (tmp_path / "run/report.html").stat().st_size > 10_000

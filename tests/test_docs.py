"""The docs' `sh` and `python` blocks run, in order, and their links lead somewhere."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

from fairfront.data.synthetic import synthetic_reviews

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)(?: file=(\S+))?\n(.*?)^```", re.S | re.M)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_run_and_the_links_resolve(page, cli, monkeypatch):
    reviews = pd.DataFrame(synthetic_reviews(20_000))
    reviews.to_csv("reviews.csv", index=False)
    reviews.sort_values("date").tail(200).to_csv("new.csv", index=False)
    text, names = page.read_text(), {}
    # The production page starts a server, and has a test of its own.
    for language, file, code in BLOCK.findall(text) if page.name != "production.md" else []:
        if file:
            Path(file).parent.mkdir(parents=True, exist_ok=True)
            Path(file).write_text(code)
        elif language == "python":
            exec(code, names)
        elif language == "sh":
            for words in filter(
                None, (shlex.split(line, comments=True) for line in code.replace("\\\n", " ").splitlines())
            ):
                while "=" in words[0]:
                    monkeypatch.setenv(*words.pop(0).split("=", 1))
                assert words[0] == "fairfront"
                status, printed = cli(*words[1:])
                assert status == 0, printed
    links = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []

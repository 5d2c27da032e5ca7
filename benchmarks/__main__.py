"""python -m benchmarks DATA [SECTION ...] measures, and prints each table, and rewrites those in docs/results.md."""

import argparse
import importlib
import re
import tempfile
from pathlib import Path

from benchmarks.harness import ROOT, Lab, Rows

SECTIONS = (
    "live",
    "quality",
    "labels",
    "graphs",
    "step",
    "methods",
    "defaults",
    "selection",
    "audit",
    "serve",
    "commands",
    "scale",
)
PAGE = ROOT / "docs/results.md"


def markdown(rows: Rows) -> str:
    header = list(dict.fromkeys(name for row in rows for name in row))
    lines = [header, ["---"] * len(header), *([str(row.get(name, "")) for name in header] for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds yelp/ and graphs/")
    parser.add_argument("sections", nargs="*", metavar="section", help=f"any of {', '.join(SECTIONS)}; all by default")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown.pop()}")
    with tempfile.TemporaryDirectory() as scratch:
        lab = Lab(arguments.data.absolute(), Path(scratch))
        for section in arguments.sections or SECTIONS:
            for name, rows in importlib.import_module(f"benchmarks.{section}").run(lab).items():
                table = markdown(rows)
                print(f"{name}\n{table}", flush=True)
                marked = f"<!-- {name} -->\n{table}<!-- end -->"
                PAGE.write_text(re.sub(rf"<!-- {name} -->\n.*?<!-- end -->", marked, PAGE.read_text(), flags=re.S))


if __name__ == "__main__":
    main()

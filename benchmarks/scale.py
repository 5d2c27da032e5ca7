"""The default search on copies of YelpZip laid side by side."""

from benchmarks.harness import SEEDS, Lab, Rows, process
from fairfront import Front


def run(lab: Lab) -> dict[str, Rows]:
    rows: Rows = []
    for copies in (1, 3, 10):
        path, out = lab.table("YelpZip", SEEDS[0], copies), lab.folder()
        seconds, memory = process("fairfront", "search", f"data.path={path}", "data.ignore=split", f"out={out}")
        reviews = Front(out).summary.data.totals["reviews"]
        rows.append({"reviews": f"{reviews:,}", "search": f"{seconds:.1f} s", "peak memory": f"{memory:.1f} GiB"})
    return {"scale": rows}

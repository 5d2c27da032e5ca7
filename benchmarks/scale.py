"""The default search on copies of YelpZip laid side by side."""

from benchmarks.harness import SEEDS, Lab, Rows, process
from fairfront import Front


def run(lab: Lab) -> dict[str, Rows]:
    peer, _ = process("benchmarks.peers.trees", lab.table("YelpZip", SEEDS[0]), lab.scratch / "trees.npz")
    rows: Rows = []
    for copies in (10, 33):
        path, out = lab.table("YelpZip", SEEDS[0], copies), lab.folder()
        seconds, memory = process("fairfront", "search", f"data.path={path}", f"out={out}")
        path.unlink()
        reviews = Front(out).summary.data.totals["reviews"]
        rows.append(
            {
                "reviews": f"{reviews:,}",
                "search": f"{seconds:.0f} s",
                "peak memory": f"{memory:.1f} GiB",
                f"against LightGBM on YelpZip ({peer:.1f} s)": f"{seconds / peer:.2f} times",
            }
        )
    return {"scale": rows}

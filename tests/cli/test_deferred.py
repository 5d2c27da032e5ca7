import subprocess
import sys


def test_a_search_loads_no_deferred_module_and_other_code_gets_the_real_ones():
    script = """
import sys
from fairfront.cli import main, process
process.tune()
assert main(["search", "data.size=2000", "steps=2"]) == 0
assert not {"torch._dynamo.eval_frame", "torchmetrics.metric"} & set(sys.modules)
import torch
from torchmetrics.aggregation import MeanMetric
assert MeanMetric()(torch.tensor([1.0, 3.0])) == 2
assert torch.compile(lambda x: x.sin() + 1, backend="aot_eager")(torch.zeros(2)).tolist() == [1, 1]
assert main(["train", "data.size=2000", "model=gat", "strategy=weighted", "steps=1", "warm_start=1"]) == 0
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

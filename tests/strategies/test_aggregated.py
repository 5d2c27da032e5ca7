import pytest
import torch
from torchjd import aggregation

from fairfront.errors import InputError

JACOBIAN = torch.tensor([[-4.0, 1, 1], [6, 1, 1]])


@pytest.mark.parametrize(
    ("name", "options"), [("UPGrad", {}), ("CAGrad", {"c": 0.5}), ("MGDA", {}), ("DualProj", {"pref_vector": [1, 3]})]
)
def test_the_step_is_the_aggregators_own(strategy, problem, name, options):
    made = strategy("torchjd", aggregator={"_target_": f"torchjd.aggregation.{name}", **options})
    at = problem(lambda x: list(JACOBIAN.to(x) @ x.T), torch.zeros(2, 3))
    arguments = {key: torch.tensor(x).float() if isinstance(x, list) else x for key, x in options.items()}
    expected = getattr(aggregation, name)(**arguments)(JACOBIAN)
    torch.testing.assert_close(made.step(at).direction.float(), expected.expand(2, -1), atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("node", "message"),
    [
        ({"_target_": "torchjd.aggregation.CAGrad"}, "'c'"),
        ({"_target_": "absent.UPGrad"}, r"fairfront\[torchjd\]"),
        ({"_target_": "torchjd.aggregation.Constant", "weights": [1, 2, 3]}, "cannot combine 2 gradients"),
    ],
)
def test_an_aggregator_that_cannot_work_is_refused_at_the_start(strategy, node, message):
    with pytest.raises(InputError, match=message):
        strategy("torchjd", aggregator=node)

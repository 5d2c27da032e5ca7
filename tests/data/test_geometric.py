import numpy as np
import pytest
import torch
from torch_geometric import EdgeIndex
from torch_geometric.data import Data, HeteroData

from fairfront.data.geometric import from_geometric, is_geometric
from fairfront.errors import InputError

X = torch.tensor([[1.0, 0], [0, 2], [3, 0], [0, 0.5]])
Y = torch.tensor([1, 0, -1, 1])
EDGES = torch.tensor([[0, 1, 3], [1, 2, 0]])
TRAIN = torch.tensor([True, False, False, False])
TEST = torch.tensor([False, True, True, False])
ADJACENCY = torch.zeros(4, 4).index_put(tuple(EDGES), torch.tensor(1.0))


def convert(mask=None, **changes):
    plain = {"x": X, "y": Y, "edge_index": EDGES, "train_mask": TRAIN, "test_mask": TEST, "region": list("abab")}
    data = Data(**(plain | changes))
    assert is_geometric(data)
    table, edges = from_geometric(data, mask)
    return str({name: column.tolist() for name, column in sorted(table.items())}), sorted(
        zip(*edges.values(), strict=True)
    )


def test_the_plain_form():
    columns = {
        "label": [1.0, 0.0, np.nan, np.nan],
        "region": list("abab"),
        "split": ["train", "test", "test", ""],
        "x0": [1.0, 0.0, 3.0, 0.0],
        "x1": [0.0, 2.0, 0.0, 0.5],
    }
    assert convert() == (str(columns), [(0, 1), (1, 2), (3, 0)])


@pytest.mark.filterwarnings("ignore:Sparse")
@pytest.mark.parametrize(
    "changes",
    [
        lambda: {"edge_index": EDGES.T},
        lambda: {"edge_index": EdgeIndex(EDGES)},
        lambda: {"edge_index": ADJACENCY.to_sparse()},
        lambda: {"edge_index": None, "adj_t": ADJACENCY.T.to_sparse_csr()},
        lambda: {"edge_index": None, "adj": ADJACENCY},
        lambda: {"x": X.to_sparse()},
        lambda: {"x": X.to_sparse_csr()},
        lambda: {"x": X.bfloat16().requires_grad_()},
        lambda: {"x": X.numpy(), "edge_attr": torch.ones(4)},
        lambda: {"y": Y[:, None]},
        lambda: {"y": torch.tensor([[0, 1], [1, 0], [0, 0], [0, 1]])},
        lambda: {"train_mask": TRAIN[:, None], "test_mask": TEST.byte()},
        lambda: {"test_mask": torch.tensor([2, 1])},
        lambda: {"train_mask": torch.stack([TEST, TRAIN], 1), "mask": 1},
    ],
)
def test_other_forms_give_the_same(changes):
    assert convert(**changes()) == convert()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"train_mask": TRAIN[:, None].repeat(1, 10)}, "10 splits; choose one with data.mask, from 0 to 9"),
        ({"train_mask": TRAIN[:, None].repeat(1, 2), "mask": 2}, "from 0 to 1"),
        ({"mask": 1}, "has none"),
        ({"train_mask": TRAIN[:3]}, "one boolean for each"),
        ({"train_mask": TEST}, "Node 1 is in two"),
        ({"edge_index": torch.zeros(3, 3)}, r"shape \(3, 3\)"),
        ({"y": Y[:1]}, "one label for each"),
        ({"x": None}, "needs node features"),
    ],
)
def test_a_misshapen_graph_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        convert(**changes)


def test_a_heterogeneous_graph_is_refused():
    with pytest.raises(InputError, match="to_homogeneous"):
        from_geometric(HeteroData(), None)

"""LightGBM on a node's features and summaries of its neighbours, their training labels among them."""

import lightgbm
import numpy as np
from scipy.sparse import csr_array

SETTINGS = {"objective": "binary", "learning_rate": 0.03, "feature_fraction": 0.5, "verbose": -1}


def scores(x: np.ndarray, edges: np.ndarray, labels: np.ndarray, split: np.ndarray) -> np.ndarray:
    """Every node's score. `edges` is (2, edges), and the trees stop early on validation nodes."""
    train, held = split == "train", split == "validation"
    x = summaries(x, edges, labels, train)
    trees = lightgbm.train(
        SETTINGS,
        lightgbm.Dataset(x[train], labels[train]),
        2000,
        [lightgbm.Dataset(x[held], labels[held])],
        callbacks=[lightgbm.early_stopping(50, verbose=False)],
    )
    return trees.predict(x, raw_score=True)


def summaries(x: np.ndarray, edges: np.ndarray, labels: np.ndarray, train: np.ndarray) -> np.ndarray:
    both = np.unique(np.hstack([edges, edges[::-1]]), axis=1)
    links = csr_array((np.ones(both.shape[1]), both), shape=(len(x), len(x)))
    degree = links.sum(1)

    def mean(values: np.ndarray) -> np.ndarray:
        return links @ values / degree.clip(1)[:, None]

    own = np.column_stack([x, np.log1p(degree)])
    near = mean(own)
    rate = (links @ (train * labels) + labels[train].mean()) / (links @ (train * 1.0) + 1)
    return np.column_stack([own, near, own - near, mean(own**2) - near**2, mean(near), rate])

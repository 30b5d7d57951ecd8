"""A random forest of scikit-learn's trees, grown without its per-tree checks.

On a few hundred rows those checks cost three times as much as the trees, and they hold the GIL.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor

from txscore_core.evaluation.splits import Array
from txscore_core.studies.rows import Rows

ROWS_PER_TREE = 10_000


@dataclass(frozen=True)
class Forest:
    trees: list[Any]

    def scores(self, inputs: Array) -> Array:
        inputs = np.ascontiguousarray(inputs, dtype=np.float32)
        return np.asarray(sum(tree.predict(inputs)[:, 0] for tree in self.trees) / len(self.trees))

    def importances(self) -> Array:
        """Each input's share of the fall in impurity."""
        mean: Array = np.mean([tree.compute_feature_importances() for tree in self.trees], axis=0)
        return mean / (mean.sum() or 1.0)


def grow_forest(rows: Rows, seed: int, n_estimators: int = 100, **parameters: Any) -> Forest:
    """Squared error on 0/1 labels picks the same splits as the Gini index, with no class bookkeeping."""
    inputs, labels = np.ascontiguousarray(rows.inputs, dtype=np.float32), rows.labels.astype(np.float64)
    random = np.random.RandomState(seed)
    learner = DecisionTreeRegressor(max_features="sqrt", random_state=random, **parameters)
    trees: list[Any] = []
    for _ in range(n_estimators):
        drawn = random.randint(len(labels), size=min(len(labels), ROWS_PER_TREE))
        taken, times = np.unique(drawn, return_counts=True)
        with config_context(skip_parameter_validation=bool(trees)):
            learner.fit(inputs[taken], labels[taken], sample_weight=times, check_input=False)
        trees.append(learner.tree_)
    return Forest(trees)

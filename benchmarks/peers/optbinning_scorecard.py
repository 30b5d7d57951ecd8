"""OptBinning's scorecard on given inputs and folds: monotone bins, weights of evidence, and 15 characteristics.

Prints the mean test AUC and the CPU seconds of a fit, for two ways of choosing the characteristics.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from optbinning import BinningProcess
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

CHARACTERISTICS = 15


def by_information_value(process, woe, labels):
    return np.argsort(-process.summary()["iv"].to_numpy(dtype=float))[:CHARACTERISTICS]


def by_lasso(process, woe, labels):
    for strength in np.geomspace(1, 1_000, 25) / len(labels):
        weights = LogisticRegression(l1_ratio=1, C=strength, solver="liblinear").fit(woe, labels).coef_[0]
        if np.count_nonzero(weights) >= CHARACTERISTICS:
            break
    return np.argsort(-np.abs(weights) * woe.std(axis=0))[:CHARACTERISTICS]


results = {choose.__name__: [] for choose in (by_information_value, by_lasso)}
for path in sorted(Path(sys.argv[1]).glob("*.npz")):
    fold, start = np.load(path), time.process_time()
    names = [str(number) for number in range(fold["train"].shape[1])]
    monotone = {name: {"monotonic_trend": "auto_asc_desc", "max_n_bins": 5} for name in names}
    process = BinningProcess(names, binning_fit_params=monotone)
    woe = process.fit_transform(fold["train"], fold["labels"], metric_missing="empirical")
    binning = time.process_time() - start
    tested = process.transform(fold["test"], metric_missing="empirical")
    for choose in (by_information_value, by_lasso):
        start = time.process_time()
        chosen = choose(process, woe, fold["labels"])
        model = LogisticRegression(max_iter=1_000).fit(woe[:, chosen], fold["labels"])
        seconds = binning + time.process_time() - start
        results[choose.__name__].append(
            (roc_auc_score(fold["test_labels"], model.decision_function(tested[:, chosen])), seconds)
        )
print(json.dumps({name: np.mean(found, axis=0).tolist() for name, found in results.items()}))

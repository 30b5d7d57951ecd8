"""The alarm for an input that nearly equals the label, such as a status set after the loan ended."""

import numpy as np
import polars as pl

from txscore_core.evaluation.clients import Array
from txscore_core.evaluation.metrics import auc

ALARM_AUC = 0.95
ROWS_PER_CLASS = 2_500  # Enough to measure an AUC near the alarm to about 0.005.
BANDS = 20


def single_input_aucs(inputs: pl.DataFrame, labels: Array, folds: Array) -> dict[str, float]:
    """The AUC that each input reaches alone, by its order, its bands, its levels or its being missing."""
    random = np.random.default_rng(0)
    rows = np.concatenate([random.permutation(np.flatnonzero(labels == label))[:ROWS_PER_CLASS] for label in (0, 1)])
    labels, folds = labels[rows], np.unique(folds[rows], return_inverse=True)[1]
    return {column.name: _auc_alone(column.alias("")[rows], labels, folds) for column in inputs}


def _auc_alone(column: pl.Series, labels: Array, folds: Array) -> float:
    if not column.dtype.is_numeric():
        return _auc_of_groups(column.rank("dense").fill_null(0).to_numpy(), labels, folds)
    ranks = column.cast(pl.Float64).fill_nan(None).rank("min").fill_null(0).to_numpy().astype(np.int64)
    in_order = auc(labels, ranks)
    bands = np.ceil(ranks * BANDS / len(ranks)).astype(np.int64)  # Band 0 holds the missing values.
    return max(in_order, 1 - in_order, _auc_of_groups(bands, labels, folds))


def _auc_of_groups(groups: Array, labels: Array, folds: Array) -> float:
    """Each row is scored with its group's default rate in the other folds, so an id earns nothing."""
    counts = np.zeros((folds.max() + 1, groups.max() + 1, 2))
    np.add.at(counts, (folds, groups, labels), 1)
    elsewhere = (counts.sum(axis=0) - counts)[folds, groups]
    return auc(labels, (elsewhere[:, 1] + labels.mean()) / (elsewhere.sum(axis=1) + 1), folds)

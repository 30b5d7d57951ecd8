"""Labelled rows, and the ways in which the studies scale and balance them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from imblearn.over_sampling import SMOTE

from txscore_core.evaluation.clients import Array

SMOTE_NEIGHBORS = 5
SYNTHETIC = -1


@dataclass(frozen=True)
class Rows:
    inputs: Array
    labels: Array
    origins: Array
    """Each row's place in the portfolio, or SYNTHETIC."""

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, chosen: Array) -> Self:
        return type(self)(self.inputs[chosen], self.labels[chosen], self.origins[chosen])

    def with_columns(self, chosen: Array) -> Self:
        return type(self)(self.inputs[:, chosen], self.labels, self.origins)

    def classes(self) -> tuple[Array, Array]:
        """The places of the rarer class, and of the commoner one."""
        rare, common = sorted((np.flatnonzero(self.labels == label) for label in (1, 0)), key=len)
        return rare, common

    def at_most(self, limit: int, seed: int) -> Self:
        """A random sample in which the rarer class keeps its share, and no less than a tenth if it can."""
        if len(self) <= limit:
            return self
        random = np.random.default_rng(seed)
        rare, common = map(random.permutation, self.classes())
        rare = rare[: max(limit * len(rare) // len(self), limit // 10)]
        return self.take(np.sort(np.r_[rare, common[: limit - len(rare)]]))


def up_sample(rows: Rows, seed: int) -> Rows:
    rare, common = rows.classes()
    copies = np.random.default_rng(seed).choice(rare, len(common) - len(rare))
    return rows.take(np.r_[np.arange(len(rows)), copies])


def down_sample(rows: Rows, subset: int, subsets: int, seed: int) -> Rows:
    """The rarer class with as many of the other. Subsets, counted from 1, share none of those."""
    rare, common = rows.classes()
    share = np.array_split(np.random.default_rng(seed).permutation(common), subsets)[subset - 1]
    return rows.take(np.sort(np.r_[rare, share[: len(rare)]]))


def smote(rows: Rows, seed: int) -> Rows:
    neighbors = min(SMOTE_NEIGHBORS, len(rows.classes()[0]) - 1)
    if neighbors == 0:
        return up_sample(rows, seed)
    inputs, labels = SMOTE(k_neighbors=neighbors, random_state=seed).fit_resample(rows.inputs, rows.labels)
    return Rows(inputs, labels, np.r_[rows.origins, np.full(len(labels) - len(rows), SYNTHETIC)])


def standardized(values: Array, training: Array) -> Array:
    """Each column at the training rows' mean 0 and deviation 1. A missing value takes their median."""
    values = np.array(values, dtype=np.float64)
    for column in values.T:
        if (missing := np.isnan(column)).any():
            known = column[training][~missing[training]]
            column[missing] = np.median(known) if len(known) else 0
    seen = values[training]
    # A column that is constant in training can teach nothing, and becomes 0 for everyone.
    deviation = np.where(np.ptp(seen, axis=0) > 0, seen.std(axis=0), np.inf)
    return np.asarray((values - seen.mean(axis=0)) / deviation, dtype=np.float32)

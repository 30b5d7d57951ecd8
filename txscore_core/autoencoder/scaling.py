"""Brings heavy-tailed, sparse sums of money to one scale."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np
from numpy.typing import NDArray

LEVELS = (np.arange(256) + 0.5) / 256
SCORES = np.array([NormalDist().inv_cdf(level) for level in LEVELS])


@dataclass(frozen=True)
class Scaler:
    """Replaces an amount by the normal score of its rank in its column, from -2.9 to 2.9.

    Only order counts, so a huge payment weighs no more than a large one. Equal amounts, such as the
    zeros of a sparse column, share their mean score, and a constant column becomes zero.
    """

    amounts: list[NDArray[np.floating]]
    scores: list[NDArray[np.floating]]

    @classmethod
    def fit(cls, vectors: NDArray[np.floating]) -> Self:
        ranks = (LEVELS * len(vectors)).astype(int)
        quantiles = [np.unique_all(np.sort(column)[ranks]) for column in vectors.T]
        return cls(
            [column.values for column in quantiles],
            [np.bincount(column.inverse_indices, SCORES) / column.counts for column in quantiles],
        )

    def __call__(self, vectors: NDArray[np.floating]) -> NDArray[np.float32]:
        columns = map(np.interp, vectors.T, self.amounts, self.scores)
        scaled = np.array([column.astype(np.float32) for column in columns]).T
        # The slope between two vanishingly close amounts overflows.
        return np.clip(scaled, SCORES[0], SCORES[-1], out=scaled)

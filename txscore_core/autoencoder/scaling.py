"""Brings heavy-tailed, sparse sums of money to one scale."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

# Reached at about 200 spreads from the median; a larger payment counts for no more.
LIMIT = 6.0


@dataclass(frozen=True)
class Scaler:
    """asinh((x - median) / spread): linear for ordinary amounts, logarithmic for large ones.

    Both statistics are medians, so one client's huge payment does not move anybody else.
    """

    median: NDArray[np.float64]
    spread: NDArray[np.float64]

    @classmethod
    def fit(cls, vectors: NDArray[np.floating]) -> Self:
        columns = np.sort(np.ascontiguousarray(vectors.T, np.float64))
        median = columns[:, len(vectors) // 2].copy()
        deviations = np.abs(columns - median[:, None])
        return cls(median, np.array([_spread(column) for column in deviations]))

    def __call__(self, vectors: NDArray[np.floating]) -> NDArray[np.float32]:
        bound = np.sinh(LIMIT)
        with np.errstate(over="ignore"):
            spreads = np.clip((vectors - self.median) / self.spread, -bound, bound)
        return np.arcsinh(spreads, dtype=np.float32)


def _spread(deviations: NDArray[np.float64]) -> float:
    """Leaves out clients at the median, who are most of a sparse column. A constant column scales to 0."""
    nonzero = deviations[deviations > 0]
    return 2 * float(np.median(nonzero)) if len(nonzero) else np.inf

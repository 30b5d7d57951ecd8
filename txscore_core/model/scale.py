"""Log-odds of default as PDs, points and grades."""

from string import ascii_uppercase

import numpy as np
import polars as pl

from txscore_core.arrays import Floats
from txscore_core.records import Record


class PointsScale(Record):
    base_points: float
    base_odds: float  # Repaid loans per default at the base points.
    points_to_double: float
    grade_limits: tuple[float, ...]  # The PDs at which grades A, B, C and so on end.

    @property
    def points_per_log_odds(self) -> float:
        return float(self.points_to_double / np.log(2))

    def log_odds(self, points: float) -> float:
        return float((self.base_points - points) / self.points_per_log_odds - np.log(self.base_odds))

    def points(self, log_odds: Floats) -> pl.Series:
        doublings = -(log_odds + np.log(self.base_odds)) / np.log(2)
        points = np.rint(self.base_points + self.points_to_double * doublings)
        return pl.Series("points", points, nan_to_null=True).cast(pl.Int32)

    def grade(self, pd: Floats) -> pl.Series:
        band = np.searchsorted(self.grade_limits, pd, side="right")
        band[np.isnan(pd)] = len(ascii_uppercase)
        return pl.Series("grade", [*ascii_uppercase, None])[band]

    def grades(self) -> list[tuple[str, float, float]]:
        """Each grade with its lowest and highest PD."""
        return list(zip(ascii_uppercase, (0, *self.grade_limits), (*self.grade_limits, 1), strict=False))


def probability(log_odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-log_odds)))

"""Allows for the part of the month in which a batch's clients applied.

Inputs such as the time since pay day follow the month. One week's applicants differ in them from a
whole training population though nothing has changed, so they are compared with the training
applications made on the same days of the month.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy.special import chdtrc

from txscore_core.evaluation.clients import Array
from txscore_core.evaluation.default_rates import effective_size
from txscore_core.evaluation.monitor_record import Baseline, InputBaseline

DAYS = 31
SIGNIFICANCE = 0.01
# A cycle may be too faint to find in training, so other inputs bear part of the matching's loss of sample
# size. On a log scale 0 is none of it and 1 all; this keeps one day's batches under 5% of false alerts.
FAINT_CYCLE = 2 / 3


@dataclass(frozen=True)
class DayMatch:
    weights: Array  # For a training application made on each day, so that the days mix as in the batch.
    training_size: float
    matched_size: float  # What the training applications are worth once weighted.
    batch_size: float

    @classmethod
    def of(cls, baseline: Baseline, batch: pl.DataFrame) -> Self:
        """A day that training never saw counts as the nearest that it did."""
        training = np.array(baseline.day_shares)
        seen = np.flatnonzero(training)
        apart = np.abs(np.arange(DAYS)[:, None] - seen)
        nearest = seen[np.minimum(apart, DAYS - apart).argmin(axis=1)]
        wanted = np.bincount(nearest[day_numbers(batch)], minlength=DAYS) / len(batch)
        weights = np.divide(wanted, training, out=np.zeros(DAYS), where=training > 0)
        size = baseline.effective_size
        return cls(weights, size, size / float(np.sum(weights * wanted)), effective_size(batch))

    def reference(self, frozen: InputBaseline) -> tuple[Array, float]:
        """The shares that an unchanged batch would have, and the `noise` of `stability.psi`."""
        if frozen.by_day is None:
            size = self.training_size * (self.matched_size / self.training_size) ** FAINT_CYCLE
            return np.array(frozen.shares), 1 / size + 1 / self.batch_size
        counts = (self.weights[:, None] * frozen.by_day).sum(axis=0)
        return counts / counts.sum(), 1 / self.matched_size + 1 / self.batch_size


def day_numbers(rows: pl.DataFrame) -> Array:
    """Each application's day of the month, from 0."""
    return rows["as_of"].dt.day().to_numpy().astype(np.int64) - 1


def cycle(days: Array, places: Array, bins: int) -> list[list[int]] | None:
    """Applications by day and bin, or None unless Pearson's test finds that the bin depends on the day."""
    counts = np.bincount(days * bins + places, minlength=DAYS * bins).reshape(DAYS, bins)
    by_day, by_bin = counts.sum(axis=1), counts.sum(axis=0)
    expected = np.outer(by_day, by_bin) / len(days)
    statistic = np.sum((counts - expected)[expected > 0] ** 2 / expected[expected > 0])
    freedom = (np.count_nonzero(by_day) - 1) * (np.count_nonzero(by_bin) - 1)
    return counts.tolist() if freedom and chdtrc(freedom, statistic) < SIGNIFICANCE else None

"""The days, windows and months over which a batch of histories is summed."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from txscore_core.arrays import ByPeriod, Flags, Floats, Ints, opens_run, running_totals, sums
from txscore_core.features.cycles import ALL_HISTORY, MONTH_DAYS, SPANS
from txscore_core.features.history import Histories

MONTHS = 12


def observed_months(history_days: Ints | Floats, span: Ints | int = ALL_HISTORY) -> Floats:
    """What turns a window's sum into a monthly rate. A few days' history counts as a whole month."""
    return np.maximum(np.minimum(history_days, span), MONTH_DAYS) / MONTH_DAYS


@dataclass(frozen=True)
class Days:
    """The days that have transactions, in (application, date) order. `daily` arrays have an entry for each."""

    of_row: Ints  # Each transaction's day.
    owner: Ints
    age: Ints
    next_age: Ints  # Of the application's next day; 0 after its last.
    window: Ints
    first: Ints  # Per application, as are the next two.
    last: Ints
    history: Ints
    observed: Ints  # The days of each window that the history covers.
    months: ByPeriod  # The same in months.

    @classmethod
    def of(cls, rows: Histories) -> Self:
        opens_day = opens_run(rows.past.age) | opens_run(rows.past.owner)
        starts = np.flatnonzero(opens_day)
        owner, age = rows.past.owner[starts], rows.past.age[starts]
        first = np.flatnonzero(opens_run(owner))
        last = np.append(first[1:], len(owner)) - 1
        next_age = np.append(age[1:], 0)
        next_age[last] = 0
        covered = np.minimum(age[first], SPANS), observed_months(age[first], SPANS)
        return cls(
            np.cumsum(opens_day) - 1, owner, age, next_age, rows.window[starts], first, last, age[first], *covered
        )

    def daily(self, amounts: Floats) -> Floats:
        return sums(self.of_row, amounts, len(self.age))

    def by_window(self, daily: Floats | Flags) -> ByPeriod:
        return sums(self._cells, daily, self.observed.size).reshape(self.observed.shape).cumsum(axis=0)

    def largest(self, daily: Floats) -> ByPeriod:
        largest = np.zeros(self.observed.size)
        np.maximum.at(largest, self._cells, daily)
        return np.maximum.accumulate(largest.reshape(self.observed.shape))

    def highest(self, level: Floats) -> ByPeriod:
        """Of a level that holds from each day to the next."""
        highest = np.full(self.observed.size, -np.inf, dtype=level.dtype)
        np.maximum.at(highest, self._held_cells, level)
        return np.maximum.accumulate(highest.reshape(self.observed.shape))

    def average(self, level: Floats | Flags) -> ByPeriod:
        return np.asarray(np.add.reduceat(self.held * level, self.first, axis=1) / self.observed)

    def smallest(self, daily: Floats) -> Floats:
        return np.fmin.reduceat(np.where(daily > 0, daily, np.nan), self.first)

    def since(self, happened: Flags) -> Ints:
        """The length of the history, for something that never happened."""
        return np.minimum.reduceat(np.where(happened, self.age, self.history[self.owner]), self.first)

    def so_far(self, daily: Floats) -> Floats:
        return running_totals(daily, self.first, self.owner)

    @cached_property
    def held(self) -> Ints:
        """For each window, the days for which each day's level holds."""
        age, next_age = self.age.astype(np.int32), self.next_age.astype(np.int32)
        return np.asarray(np.maximum(np.minimum(age, SPANS.astype(np.int32)) - next_age, 0))

    @cached_property
    def _held_cells(self) -> Ints:
        window = np.append(self.window[1:], 0) + np.isin(self.next_age, SPANS)
        window[self.last] = 0
        return np.asarray(window * len(self.first) + self.owner)

    @cached_property
    def _cells(self) -> Ints:
        return self.window * np.int64(len(self.first)) + self.owner


@dataclass(frozen=True)
class Months:
    """Months run back from `as_of` by the calendar, so each holds one monthly pay."""

    edges: Ints  # The place among the days at which each month ends, and at which the earliest starts.
    seen: Flags  # A month counts when the history covers half of it. The latest always does.

    @classmethod
    def of(cls, days: Days, as_of: Ints) -> Self:
        date = as_of.astype("datetime64[D]")
        month = date.astype("datetime64[M]")
        earlier = month - np.arange(MONTHS + 1)[:, None]
        starts = np.minimum(earlier + (date - month), (earlier + 1).astype("datetime64[D]") - 1)
        ages = (date - starts).astype(np.int64)
        seen = 2 * days.history >= ages[1:] + ages[:-1]
        seen[0] = True
        stride = int(days.age.max()) + 400
        return cls(np.searchsorted(days.owner * stride - days.age, np.arange(len(as_of)) * stride - ages), seen)

    def totals(self, days: Days, daily: Floats) -> ByPeriod:
        so_far = np.where(self.edges > days.first, days.so_far(daily)[self.edges - 1], 0)
        return np.where(self.seen, so_far[:-1] - so_far[1:], np.nan)

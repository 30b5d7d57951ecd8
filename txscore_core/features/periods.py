"""The days, windows and months over which a batch of histories is summed."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from txscore_core.arrays import ByPeriod, Flags, Floats, Ints, accumulated, opens_run, run_numbers, running_totals, sums
from txscore_core.categories.past import Past
from txscore_core.features.cycles import ALL_HISTORY, MONTH_DAYS, SPANS
from txscore_core.lazy import cached_property

MONTHS = 12


def observed_months(history_days: Ints | Floats, span: Ints | int = ALL_HISTORY) -> Floats:
    """What turns a window's sum into a monthly rate. A few days' history counts as a whole month."""
    return np.maximum(np.minimum(history_days, span), MONTH_DAYS) / MONTH_DAYS


@dataclass(frozen=True)
class Days:
    """The days that have transactions, in (application, date) order. `daily` arrays have an entry for each.

    A `level` is a daily array whose value holds until the next day, as a balance does.
    """

    of_row: Ints  # Each transaction's day.
    owner: Ints
    age: Ints
    next_age: Ints  # Of the application's next day; 0 after its last.
    first: Ints  # Per application, as are the next two.
    last: Ints
    history: Ints
    observed: Ints  # The days of each window that the history covers.
    months: ByPeriod  # The same in months.

    @classmethod
    def of(cls, past: Past) -> Self:
        opens_day = opens_run(past.age) | opens_run(past.owner)
        starts = np.flatnonzero(opens_day)
        owner, age = past.owner.take(starts), past.age.take(starts)
        first = np.flatnonzero(opens_run(owner))
        last = np.append(first[1:], len(owner)) - 1
        next_age = np.append(age[1:], 0)
        next_age[last] = 0
        covered = np.minimum(past.history, SPANS), observed_months(past.history, SPANS)
        return cls(run_numbers(opens_day), owner, age, next_age, first, last, past.history, *covered)

    def daily(self, amounts: Floats) -> Floats:
        return sums(self.of_row, amounts, len(self.age))

    def by_window(self, daily: Floats | Flags) -> ByPeriod:
        return self._reduced(np.add, daily, 0)

    def largest(self, daily: Floats) -> ByPeriod:
        return self._reduced(np.maximum, daily, 0)

    def smallest(self, daily: Floats) -> Floats:
        return np.fmin.reduceat(np.where(daily > 0, daily, np.nan), self.first)

    def highest(self, level: Floats | Ints, *, reach: int = 0) -> ByPeriod:
        """With a `reach` of 1, each window also has the level of the day before it."""
        before, days = self._carried
        return np.maximum(self._reduced(np.maximum, level, -np.inf), np.where(days + reach > 0, level[before], -np.inf))

    def average(self, level: Floats | Flags) -> ByPeriod:
        before, days = self._carried
        return np.asarray((self.by_window(level * self._lasts) + level[before] * np.maximum(days, 0)) / self.observed)

    def since(self, happened: Flags) -> Ints:
        """The length of the history, for something that never happened."""
        days = np.append(0, np.flatnonzero(happened))
        return np.asarray(self.age[np.maximum(days[np.searchsorted(days, self.last, "right") - 1], self.first)])

    def so_far(self, daily: Floats) -> Floats:
        return running_totals(daily, self.first)

    def places(self, ages: Ints) -> Ints:
        """Where each application's days of these ages or less begin. `ages` has a column per application."""
        return np.searchsorted(self._keys, (np.arange(len(self.first)) << 32) - ages)

    @cached_property
    def _keys(self) -> Ints:
        return (self.owner << 32) - self.age

    @cached_property
    def _lasts(self) -> Floats:
        return (self.age - self.next_age).astype(np.float64)

    @cached_property
    def _starts(self) -> Ints:
        return self.places(SPANS)

    @cached_property
    def _carried(self) -> tuple[Ints, Ints]:
        """The last day before each window, and for how many of the window's days its level holds; -1 if none."""
        before = self._starts - 1
        return before, np.where(before < self.first, -1, SPANS - self.next_age[before])

    def _reduced(self, how: np.ufunc, daily: Floats | Ints | Flags, nothing: float) -> ByPeriod:
        """Each window's days are the end of the next one's, so one pass serves them all."""
        bounds = np.append(self._starts[::-1].T, len(daily))
        parts = how.reduceat(np.concatenate([daily, [nothing]], dtype=np.float64), bounds)[:-1]
        parts[bounds[:-1] == bounds[1:]] = nothing
        return accumulated(how, parts.reshape(-1, len(SPANS)).T[::-1])


@dataclass(frozen=True)
class Months:
    """Months run back from `as_of` by the calendar, so each holds one monthly pay."""

    edges: Ints  # The place among the days at which each month ends, and at which the earliest starts.
    seen: Flags  # A month counts when the history covers half of it. The latest always does.

    @classmethod
    def of(cls, days: Days, as_of: Ints) -> Self:
        dates, of_application = np.unique(as_of, return_inverse=True)  # Calendars are slow, and dates repeat.
        date = dates.astype("datetime64[D]")
        month = date.astype("datetime64[M]")
        earlier = month - np.arange(MONTHS + 1)[:, None]
        starts = np.minimum(earlier + (date - month), (earlier + 1).astype("datetime64[D]") - 1)
        ages = (date - starts).astype(np.int64).take(of_application, axis=1)
        seen = 2 * days.history >= ages[1:] + ages[:-1]
        seen[0] = True
        return cls(days.places(ages), seen)

    def totals(self, days: Days, daily: Floats) -> ByPeriod:
        so_far = np.where(self.edges > days.first, days.so_far(daily)[self.edges - 1], 0)
        return np.where(self.seen, so_far[:-1] - so_far[1:], np.nan)

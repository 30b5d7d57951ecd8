"""Decides whether twins, the rows of two files with the same date and amount, are one transaction.

Only the two files' rows up to that day are asked, so later rows never change an earlier score.
"""

from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from txscore_core.arrays import Flags

Array = NDArray[Any]

TEXTS = ("description", "category", "mcc")
# Banks book a few transactions late, so each export may lack a row of the other's for this many twins.
TWINS_PER_MISS = 5
# With twins of this many different amounts and no misses, two files are one account whatever else they say.
BEYOND_CHANCE = 3
# From this size, an amount in whole or half units is a round one, such as two standing orders may share.
ROUND_FROM = 20
# What a row is worth for having each.
DETAIL = {"balance": 8, "description": 4, "category": 2, "mcc": 1}


class RowArrays:
    """The columns as arrays. Twins have one `key`, and `details` is a hash of a row's TEXTS."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self._frame = frame
        self.day, self.key, self.amount, self.balance, self.details = (
            frame[name].to_physical().to_numpy() for name in ("date", "key", "amount", "balance", "details")
        )
        worth = pl.sum_horizontal(pl.col(name).is_not_null() * worth for name, worth in DETAIL.items())
        self.worth = frame.select(worth.cast(pl.Int8)).to_series().to_numpy()

    @cached_property
    def texts(self) -> Array:
        words = pl.col("description").str.to_lowercase().str.replace_all(r"\W", "")
        return self._frame.select(words, "category", "mcc").to_numpy()

    @cached_property
    def dated_balance(self) -> Array:
        return self._frame.select(pl.struct("date", pl.col("balance").round(2)).hash()).to_series().to_numpy()

    def between(self, source: range, first: int, last: int) -> Array:
        return np.arange(*(source.start + np.searchsorted(self.day[source.start : source.stop], [first, last + 1])))


class Pair:
    """Two sources over the days that they share. `old` and `new` are their twins, in order of date.

    Each method gives an entry per twin.
    """

    def __init__(self, rows: RowArrays, earlier: range, later: range) -> None:
        self._rows, self._first = rows, rows.day[later.start]
        self._last = min(rows.day[earlier[-1]], rows.day[later[-1]])
        self._started_together = rows.day[earlier.start] == self._first
        self._earlier, self._later = (rows.between(source, self._first, self._last) for source in (earlier, later))
        _, old, new = np.intersect1d(rows.key[self._earlier], rows.key[self._later], True, return_indices=True)
        self.old, self.new = self._earlier[old[np.argsort(new)]], self._later[np.sort(new)]
        self._on = rows.day[self.new] - self._first
        twins = self._daily(self.new)
        only_old, only_new = self._daily(self._earlier) - twins, self._daily(self._later) - twins
        self._surplus_today = (only_new - only_old)[self._on]
        only_old[0] *= only_new[0] > 0  # An export may start part-way through a day.
        counts = np.array([twins, only_old, only_new])
        self._by_today, self._today = counts.cumsum(axis=1)[:, self._on], counts[:, self._on]

    def are_copies(self) -> Flags:
        rows, twins = self._rows, self._by_today[0]
        amount, balances = rows.amount[self.new], rows.balance[[self.old, self.new]]
        gap = np.abs(balances[0] - balances[1]) - np.where((balances % 1 == 0).any(axis=0), 0.995, 0.005)  # Rounding.
        meets = self._balances_meet(gap)
        same_text, same_description = self._compare_texts()
        is_new_amount = np.zeros(len(amount), dtype=np.bool_)
        is_new_amount[np.unique(amount, return_index=True)[1]] = True
        is_telling = same_text | is_new_amount & ((np.abs(amount) < ROUND_FROM) | (amount % 0.5 != 0))
        looks_same = (self._so_far(gap > 0) == 0) & (2 * self._so_far(is_telling) > twins)
        is_one_account = looks_same | (self._so_far(meets) > 0) | (self._so_far(is_new_amount) >= BEYOND_CHANCE)
        return np.asarray(meets | is_one_account & self._have_few_misses(same_description))

    def new_stays(self) -> Flags:
        """A day is taken from the fuller export, or else from the one with the late bookings, whose balances hold."""
        rows, (_, only_old, only_new) = self._rows, self._by_today
        lead = self._of_day(rows.details[self.new] - rows.details[self.old]) * self._started_together
        fuller = self._of_day(rows.worth[self.new] - rows.worth[self.old])
        for stronger in (self._surplus_today, only_new - only_old, fuller):
            lead = np.where(stronger != 0, stronger, lead)
        return np.asarray(lead >= 0)

    def _have_few_misses(self, same_description: Flags) -> Array:
        """Two accounts each have rows that the other lacks. One export may lack more, and may stop mid-day."""
        now, before = self._by_today, self._by_today - self._today
        mostly_twins = (now[1:].max(axis=0) < now[0]) | (before[1:].max(axis=0) < before[0])
        return np.asarray((now[1:].min(axis=0) * TWINS_PER_MISS <= now[0]) & (mostly_twins | same_description))

    def _balances_meet(self, gap: Array) -> Array:
        """On the twin's day, in whatever order the bank has put that day's rows."""
        if not (gap > 0).any():
            return gap <= 0
        rows, later = self._rows, self._later
        shared = np.isin(rows.dated_balance[later], rows.dated_balance[self._earlier]) & ~np.isnan(rows.balance[later])
        return np.asarray((gap <= 0) | (self._daily(later, shared)[self._on] > 0))

    def _compare_texts(self) -> tuple[Flags, Flags]:
        """Whether nothing that both state differs, and whether both have the same description."""
        rows, agree = self._rows, np.ones(len(self.new), dtype=np.bool_)
        described = rows.worth[self.old] & rows.worth[self.new] & DETAIL["description"] > 0
        for at in np.flatnonzero(rows.details[self.old] != rows.details[self.new]):
            (words, *kinds), (other_words, *other_kinds) = rows.texts[self.old[at]], rows.texts[self.new[at]]
            if described[at]:  # One format may add a reference, or cut the text short.
                agree[at] = words in other_words or other_words in words
            else:
                agree[at] = all(None in both or both[0] == both[1] for both in zip(kinds, other_kinds, strict=True))
        return agree, agree & described

    def _daily(self, places: Array, weights: Array | None = None) -> Array:
        return np.bincount(self._rows.day[places] - self._first, weights, self._last - self._first + 1)

    def _of_day(self, values: Array) -> Array:
        return np.asarray(self._daily(self.new, values)[self._on])

    def _so_far(self, flags: Array) -> Array:
        return np.asarray(self._daily(self.new, flags).cumsum()[self._on])

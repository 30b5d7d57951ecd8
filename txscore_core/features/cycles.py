"""Measure a recurring stream in whole cycles, so that the day of the application makes no difference.

A stream's latest payment stands for the last cycle before the application, the one before it for the cycle before
that, and so on. A payment that was missed, or is overdue, leaves its cycle empty. A month counts as 30 days here, so
the 30-day window holds exactly one monthly pay, or 26 / 12 fortnightly ones.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from txscore_core.arrays import Flags, Floats, Ints, opens_run
from txscore_core.categories.past import Past
from txscore_core.categories.streams import MONTH, SHIFT_DAYS, Streams

WINDOWS = (30, 90, 180)  # In days; all history is the last window.
ALL_HISTORY = 2**31 - 1
SPANS = np.array([*WINDOWS, ALL_HISTORY])[:, None]
MONTH_DAYS = 30
GRACE_DAYS = 7  # A payment that is later than this leaves its cycle empty.
ENDED_DAYS = 16  # A stream whose payment is later than this has ended.
PRECISION = 2.0**20  # Shares are multiples of its inverse, so that their sums are exact in any order.


@dataclass(frozen=True)
class Cycles:
    """The days that each row of a stream stands for, from `start` to `stop` days before the application."""

    streams: Streams
    start: Floats
    stop: Floats
    length: Floats  # Of one cycle. A stream's first row also stands for those before the history began.
    shares: Floats  # How many times each row counts in each window.
    first: Ints  # Per stream: the places of its first and last rows among `rows`.
    last: Ints
    running: Flags

    @classmethod
    def of(cls, past: Past, streams: Streams) -> Self:
        rows, number = streams.rows, streams.number
        first = np.flatnonzero(opens_run(number))
        last = np.append(first[1:], len(rows))[: len(first)] - 1
        period, history = streams.period[number], past.history[past.owner[rows]]
        began, ended = past.covered(rows, first)
        age = past.age[rows] - ended[number]
        cycle = _cycles_back(age, past.calendar_age[rows] - ended[number], period, last[number])
        length = period * MONTH_DAYS / MONTH
        began_earlier = (cycle == cycle[first][number]) & (
            (began - past.age[rows[first]])[number] <= period + SHIFT_DAYS
        )
        start, stop = cycle * length, np.where(began_earlier, np.inf, (cycle + 1) * length)
        shares = _shares(start, stop, length, np.minimum(np.maximum(history, MONTH_DAYS), SPANS))
        running = (start[last] == 0) | (age[last] <= streams.period + ENDED_DAYS)
        return cls(streams, start, stop, length, shares, first, last, running)

    @property
    def rows(self) -> Ints:
        return self.streams.rows

    def in_windows(self, values: Floats | Flags) -> Floats:
        """A value for each of `rows`, as it counts in each window."""
        return np.asarray(self.shares * values if values.dtype == np.bool_ else np.rint(self.shares * values))

    def in_months(self, rows: Ints, months: int) -> Floats:
        """How many times each of `rows`, which are places among the streams' rows, counts in each month."""
        edges = MONTH_DAYS * np.arange(months + 1)[:, None]
        return np.diff(_shares(self.start[rows], self.stop[rows], self.length[rows], edges), axis=0)


def _cycles_back(age: Ints, calendar_age: Ints, period: Floats, last: Ints) -> Floats:
    """Each row's cycle, where 0 is the latest. Cycles that fell due on days with no statement are not counted."""
    cycle = np.rint((calendar_age - calendar_age[last]) / period)
    overdue = np.floor((calendar_age[last] - GRACE_DAYS) / period)
    missing = calendar_age - age
    if missing.any():
        unseen = np.minimum(np.ceil((missing - np.roll(missing, -1)) / period), cycle - np.roll(cycle, -1) - 1)
        unseen = np.cumsum(np.maximum(unseen, 0)[::-1])[::-1]
        cycle -= unseen - unseen[last]
        overdue -= np.ceil(missing[last] / period)
    return np.asarray(cycle + np.maximum(overdue, 0))


def _shares(start: Floats, stop: Floats, length: Floats, up_to: Ints) -> Floats:
    return np.asarray(np.rint(np.maximum(np.minimum(stop, up_to) - start, 0) * (PRECISION / length)) / PRECISION)

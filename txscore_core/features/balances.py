"""End-of-day balances, found without relying on the order of a day's rows, and their statistics."""

from dataclasses import dataclass

import numpy as np

from txscore_core.arrays import ByPeriod, Flags, Floats, Ints, latest_marked, opens_run, sums
from txscore_core.features.periods import SPANS, Days, Months
from txscore_core.ingest.ledger.closing_balance import closing_balances
from txscore_core.schema import MONEY_UNIT

LOW_QUANTILE = 0.1


@dataclass(frozen=True)
class Level:
    """A quantity that holds from each day with transactions to the next, such as the balance."""

    minimum: ByPeriod
    low: ByPeriod
    maximum: ByPeriod
    mean: ByPeriod
    deviation: ByPeriod
    share_negative: ByPeriod
    month_end: ByPeriod  # The latest month first, with one row more for the start of the earliest.


def balance_offsets(day: Ints, amount: Floats, balance: Floats, owner: Ints, net_so_far: Floats) -> Floats:
    """Per day, the end-of-day balance less the running net flow; NaN for an application with no balances.

    `day`, `amount` and `balance` are per transaction; `owner` and `net_so_far` are per day. A day
    that does not settle its own balance takes the offset of the last day that did, or else the next.
    """
    offset = np.full(len(owner), np.nan)
    stated = np.flatnonzero(np.isfinite(balance))
    if not len(stated):
        return offset
    opens_day = opens_run(day[stated])
    days = day[stated][opens_day]
    closing, settled = closing_balances(opens_day, amount[stated], balance[stated])
    settled |= (sums(owner[days], settled, owner[-1] + 1) == 0)[owner[days]]  # Better than nothing.
    days = days[settled]
    offset[days] = closing[settled] - net_so_far[days]
    opening = np.full(owner[-1] + 1, np.nan)
    earliest = days[opens_run(owner[days])]
    opening[owner[earliest]] = offset[earliest]
    first_day = opens_run(owner)
    offset[first_day] = opening
    return offset[latest_marked(first_day | ~np.isnan(offset))]


def level(days: Days, months: Months, value: Floats, opening: Floats) -> Level:
    """`value` is per day and `opening` per application, both in MONEY_UNITs."""
    held = np.maximum(np.minimum(days.age, SPANS) - days.next_age, 0).astype(np.int32)

    def average(daily: Floats | Flags) -> ByPeriod:
        return np.asarray(np.add.reduceat(held * daily, days.first, axis=1) / days.observed)

    money, mean = value / MONEY_UNIT, average(value) / MONEY_UNIT
    # Measured from the last value, a level that never moves has a deviation of exactly zero.
    variance = average((money - money[days.last][days.owner]) ** 2) - (mean - money[days.last]) ** 2
    minimum, low, maximum = _quantiles(days, money.astype(np.float32), held)
    month_end = np.where(months.edges > days.first, money[months.edges - 1], opening / MONEY_UNIT)
    month_end[1:][~months.seen] = np.nan
    return Level(minimum, low, maximum, mean, np.sqrt(np.maximum(variance, 0)), average(value < 0), month_end)


def _quantiles(days: Days, value: Floats, held: Ints) -> Floats:
    """The lowest value in each window, its LOW_QUANTILE and its highest, by the days for which each is held."""
    bits = value.view(np.int32)
    order = np.argsort((days.owner << 32) + np.where(bits < 0, bits ^ 0x7FFFFFFF, bits))  # Sorts as the floats do.
    # Days at this value or a lower one, in one running count through every window and application.
    passed = np.cumsum(held.take(order, axis=1), dtype=np.int64)
    before = (np.cumsum(days.observed) - days.observed.ravel()).reshape(days.observed.shape)
    ranks = np.stack([np.ones_like(days.observed), np.ceil(LOW_QUANTILE * days.observed), days.observed])
    return np.asarray(value[order[np.searchsorted(passed, before + ranks.astype(np.int64)) % len(order)]])

"""End-of-day balances, found without relying on the order of a day's rows, and their statistics."""

from dataclasses import dataclass, replace

import numpy as np

from txscore_core.arrays import ByPeriod, Flags, Floats, Ints, latest_marked, opens_run, stable_order, sums
from txscore_core.features.cycles import SPANS
from txscore_core.features.periods import Days, Months
from txscore_core.ingest.ledger.closing_balance import closing_balances
from txscore_core.lazy import cached_property
from txscore_core.schema import MONEY_UNIT

LOW_QUANTILE = 0.1


@dataclass(frozen=True)
class Level:
    """A quantity that holds from each day with transactions to the next, such as the balance."""

    days: Days
    months: Months
    value: Floats  # Per day, in MONEY_UNITs.
    opening: Floats  # Per application.
    settling: Flags | None = None  # Days that are no low point, because the account had only just been opened.

    @cached_property
    def mean(self) -> ByPeriod:
        return self.days.average(self.value) / MONEY_UNIT

    @cached_property
    def deviation(self) -> ByPeriod:
        # Measured from the last value, a level that never moves has a deviation of exactly zero.
        last = self._money[self.days.last]
        variance = self.days.average((self._money - last.take(self.days.owner)) ** 2) - (self.mean - last) ** 2
        return np.asarray(np.sqrt(np.maximum(variance, 0)))

    @cached_property
    def share_negative(self) -> ByPeriod:
        return self.days.average(self.value < 0)

    @cached_property
    def minimum(self) -> ByPeriod:
        money = self._money if self.settling is None else np.where(self.settling, np.inf, self._money)
        return -self.days.highest(-money).astype(np.float32)

    @cached_property
    def maximum(self) -> ByPeriod:
        return self.days.highest(self._money).astype(np.float32)

    @cached_property
    def low(self) -> ByPeriod:
        """The LOW_QUANTILE of each window's days."""
        days, rounded = self.days, self._money.astype(np.float32)
        bits = rounded.view(np.int32)
        order = stable_order((days.owner << 32) + np.where(bits < 0, bits ^ 0x7FFFFFFF, bits) + (1 << 31))
        age = days.age if self.settling is None else days.age * ~self.settling
        held = np.maximum(np.minimum(age.take(order), SPANS) - days.next_age.take(order), 0)
        # Days at this value or a lower one, in one running count through every window and application.
        counted, passed = np.add.reduceat(held, days.first, axis=1), np.cumsum(held, out=held.ravel())
        rank = np.cumsum(counted).reshape(counted.shape) - counted + np.ceil(LOW_QUANTILE * counted).astype(np.int64)
        return np.asarray(rounded[order[np.searchsorted(passed, rank) % len(order)]])

    @cached_property
    def month_end(self) -> ByPeriod:
        """The latest month first, with one row more for the start of the earliest."""
        edges = self.months.edges
        month_end = np.where(edges > self.days.first, self._money[edges - 1], self.opening / MONEY_UNIT)
        month_end[1:][~self.months.seen] = np.nan
        return month_end

    @cached_property
    def _money(self) -> Floats:
        return self.value / MONEY_UNIT


def balance_level(funds: Level, amount: Floats, stated: Floats | None, opening_days: int) -> tuple[Level, Flags]:
    """The balance, and which applications have one. `amount` and `stated` are per transaction."""
    days = funds.days
    if stated is None:
        return funds, np.zeros(len(days.first), dtype=np.bool_)
    offset = _offsets_in_order(days, amount, stated)
    if offset is None:
        offset = _offsets(days.of_row, amount, stated, days.owner, funds.value)
    has_balance, offset = ~np.isnan(offset[days.first]), np.nan_to_num(offset)
    value, opening = funds.value + offset, offset[days.first]
    is_new = has_balance & (opening == 0) & (days.history > 2 * opening_days)
    settling = None
    if opening_days and is_new.any():
        # A day is held until the next, so it is left out only if that comes before the last 30 days.
        recent = np.where(is_new, days.history - opening_days, days.history)[days.owner]
        settling = (days.age > recent) & (days.next_age > opening_days) & (value >= 0)
    return replace(funds, value=value, opening=opening, settling=settling), has_balance


def _offsets_in_order(days: Days, amount: Floats, balance: Floats) -> Floats | None:
    """What `_offsets` would find, much sooner, in the usual case that each row's balance leads to the next's."""
    before, first = balance - amount, np.searchsorted(days.of_row, days.first)
    follows = before[1:] == balance[:-1]
    follows[first[1:] - 1] = True
    if not follows.all() or np.isnan(before[first]).any():
        return None
    has_lone_row = np.logical_or.reduceat(np.bincount(days.of_row) == 1, days.first)  # That day settles its balance.
    return before[first].take(days.owner) if has_lone_row.all() else None


def _offsets(day: Ints, amount: Floats, balance: Floats, owner: Ints, net_so_far: Floats) -> Floats:
    """Per day, the end-of-day balance less the running net flow; NaN for an application with no balances.

    `day`, `amount` and `balance` are per transaction; `owner` and `net_so_far` are per day. A day
    that does not settle its own balance takes the offset of the last day that did, or else the next.
    """
    offset = np.full(len(owner), np.nan)
    stated = np.isfinite(balance)
    if not stated.any():
        return offset
    if not stated.all():
        day, amount, balance = day[stated], amount[stated], balance[stated]
    opens_day = opens_run(day)
    days = day.compress(opens_day)
    closing, settled = closing_balances(opens_day, amount, balance)
    settled |= (sums(owner[days], settled, owner[-1] + 1) == 0)[owner[days]]  # Better than nothing.
    days = days.compress(settled)
    offset[days] = closing.compress(settled) - net_so_far.take(days)
    opening = np.full(owner[-1] + 1, np.nan)
    earliest = days[opens_run(owner[days])]
    opening[owner[earliest]] = offset[earliest]
    first_day = opens_run(owner)
    offset[first_day] = opening
    return offset[latest_marked(first_day | ~np.isnan(offset))]

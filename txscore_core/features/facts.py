"""The sums that features are made from. Each array has a row per period and a column per application."""

from dataclasses import dataclass

import numpy as np

from txscore_core.categories.roles import ROLES
from txscore_core.features.arrays import Flags, Floats, Ints, latest_marked, opens_run, sums
from txscore_core.features.balances import balance_offsets
from txscore_core.features.history import WINDOWS, History
from txscore_core.schema import MONEY_UNIT
from txscore_core.settings.features import Role

MONTHS = 12
MONTH_DAYS = 30
SPANS = np.array([*WINDOWS, np.iinfo(np.int32).max])[:, None]
LOW_QUANTILE = 0.1
PAY_DAY_SHARE = 0.1  # Of monthly income: less, such as interest or a refund, does not make a pay day.
NOT_INCOME: tuple[Role, ...] = ("loan", "transfer", "gambling")
NOT_SPENDING: tuple[Role, ...] = ("transfer",)


def observed_months(history_days: Ints | Floats, span: Ints | int) -> Floats:
    """What turns a window's sum into a monthly rate. A few days' history counts as a whole month."""
    return np.maximum(np.minimum(history_days, span), MONTH_DAYS) / MONTH_DAYS


@dataclass(frozen=True)
class Level:
    """A quantity that holds from each day with transactions to the next, such as the balance."""

    minimum: Floats
    low: Floats
    maximum: Floats
    mean: Floats
    deviation: Floats
    share_negative: Floats
    month_end: Floats  # Per month, the latest first, with one row more for the start of the earliest.


class Facts:
    """Windows are `SPANS`. Months run back from `as_of` by the calendar, so each holds one monthly pay."""

    def __init__(self, history: History) -> None:
        self.size = len(history.positions)
        opens_day = opens_run(history.age) | opens_run(history.owner)
        self._day, starts = np.cumsum(opens_day) - 1, np.flatnonzero(opens_day)
        self._owner, self._age = history.owner[starts], history.age[starts]
        self._cell = history.window[starts] * np.int64(self.size) + self._owner
        self._first = np.flatnonzero(opens_run(self._owner))
        self._last = np.append(self._first[1:], len(self._owner)) - 1
        self.history_days = self._age[self._first]
        self.days_since_last = self._age[self._last]
        self.days = np.minimum(self.history_days, SPANS)
        self.months = observed_months(self.history_days, SPANS)
        self._add_roles(history)
        self._add_calendar(history.as_of)
        self._add_flows(history)
        self._add_levels(history)

    def received(self, *roles: Role) -> Floats:
        return sum((self._money[0, ROLES.index(role)] for role in roles), np.zeros(()))

    def paid(self, *roles: Role) -> Floats:
        return sum((self._money[1, ROLES.index(role)] for role in roles), np.zeros(()))

    def payments(self, role: Role) -> Floats:
        return np.asarray(self._counts[1, ROLES.index(role)])

    def receipts(self, role: Role) -> Floats:
        return np.asarray(self._counts[0, ROLES.index(role)])

    def _add_roles(self, history: History) -> None:
        shape = (2, len(ROLES), len(SPANS), self.size)
        slot = ((history.amount < 0) * np.int16(len(ROLES)) + history.role) * len(SPANS) + history.window
        cell = slot * np.int64(self.size) + history.owner
        money, counts = (
            sums(cell, values, int(np.prod(shape))).reshape(shape).cumsum(axis=2)
            for values in (history.amount, history.amount != 0)
        )
        self._money, self._counts = np.abs(money) / MONEY_UNIT, counts
        self.income = self.received(*(role for role in ROLES if role not in NOT_INCOME))
        self.spending = self.paid(*(role for role in ROLES if role not in NOT_SPENDING))
        self.net_flow = money.sum(axis=(0, 1)) / MONEY_UNIT
        self.receipt_count, self.payment_count = counts.sum(axis=1)
        hundreds = history.amount / (100 * MONEY_UNIT)
        is_round = np.flatnonzero((hundreds == np.rint(hundreds)) & (hundreds != 0))
        self.round_receipts, self.round_payments = (
            sums(history.owner[is_round], side, self.size) for side in (hundreds[is_round] > 0, hundreds[is_round] < 0)
        )

    def _add_calendar(self, as_of: Ints) -> None:
        date = as_of.astype("datetime64[D]")
        month = date.astype("datetime64[M]")
        earlier = month - np.arange(MONTHS + 1)[:, None]
        starts = np.minimum(earlier + (date - month), (earlier + 1).astype("datetime64[D]") - 1)
        ages = (date - starts).astype(np.int64)
        # A month counts when the history covers half of it. The latest always does.
        self._month_seen = 2 * self.history_days >= ages[1:] + ages[:-1]
        self._month_seen[0] = True
        stride = int(self._age.max()) + 400
        self._month_edges = np.searchsorted(self._owner * stride - self._age, np.arange(self.size) * stride - ages)

    def _add_flows(self, history: History) -> None:
        is_income, is_spending = (
            np.array([role not in left_out for role in ROLES]).take(history.role)
            for left_out in (NOT_INCOME, NOT_SPENDING)
        )
        income = self._by_day(np.maximum(history.amount, 0) * is_income)
        spending = self._by_day(np.maximum(-history.amount, 0) * is_spending)
        self.income_by_month, self.spending_by_month = self._by_month(income), self._by_month(spending)
        self.active_days = self._by_window(np.ones(len(income)))
        self.largest_income_day = self._largest(income) / MONEY_UNIT
        self.largest_spending_day = self._largest(spending) / MONEY_UNIT
        self.smallest_income_day = self._smallest(income) / MONEY_UNIT
        self.days_since_spending = self._days_since(spending > 0)
        self._add_pay_days(income, spending)

    def _add_pay_days(self, income: Floats, spending: Floats) -> None:
        least = PAY_DAY_SHARE * MONEY_UNIT * self.income[-1] / self.months[-1]
        paid = income > least[self._owner]
        latest = np.maximum(latest_marked(paid), self._first[self._owner])
        since_pay = self._age[latest] - self._age
        self.pay_days = self._by_window(paid)
        self.days_since_pay = self._days_since(paid)
        self.spent_after_pay = self._by_window(spending * (paid[latest] & (since_pay < 7))) / MONEY_UNIT
        self._next_age = np.append(self._age[1:], 0)
        self._next_age[self._last] = 0
        # Each stretch without pay is counted in the window in which it ends.
        waited = self._age[latest] - self._next_age
        self.longest_pay_gap = np.stack(
            [np.maximum.reduceat(waited * (self._next_age <= span), self._first) for span in SPANS]
        )

    def _add_levels(self, history: History) -> None:
        net = self._by_day(history.amount).astype(np.int64)
        total = np.cumsum(net)  # Whole numbers wrap around, so differences stay exact.
        so_far = (total - (total - net)[self._first][self._owner]).astype(np.float64)
        offset = balance_offsets(self._day, history.amount, history.balance, self._owner, so_far)
        self.has_balance = ~np.isnan(offset[self._first])
        # The running net flow never looks at balances, so it means the same with and without them.
        self.funds = self.balance = self._level(so_far, np.zeros(self.size))
        if self.has_balance.any():
            offset = np.nan_to_num(offset)
            self.balance = self._level(so_far + offset, offset[self._first])
        self.lowest_running_net = np.minimum(np.minimum.reduceat(so_far, self._first), 0) / MONEY_UNIT

    def _level(self, value: Floats, opening: Floats) -> Level:
        held = np.maximum(np.minimum(self._age, SPANS) - self._next_age, 0).astype(np.int32)
        money = value / MONEY_UNIT
        mean = np.add.reduceat(held * value, self._first, axis=1) / self.days / MONEY_UNIT
        from_last = money - money[self._last][self._owner]
        shift = mean - money[self._last]
        variance = np.add.reduceat(held * from_last**2, self._first, axis=1) / self.days - shift**2
        rounded = money.astype(np.float32)
        order = np.argsort((self._owner << 32) + _sortable(rounded))
        # Days at this value or a lower one, in one running count through every window and application.
        passed = np.cumsum(held.take(order, axis=1), dtype=np.int64)
        before = (np.cumsum(self.days) - self.days.ravel()).reshape(self.days.shape)
        ranks = np.stack([np.ones_like(self.days), np.ceil(LOW_QUANTILE * self.days), self.days])
        minimum, low, maximum = rounded[order[np.searchsorted(passed, before + ranks.astype(np.int64)) % len(order)]]
        month_end = np.where(self._month_edges > self._first, money[self._month_edges - 1], opening / MONEY_UNIT)
        month_end[1:][~self._month_seen] = np.nan
        negative = np.add.reduceat(held * (value < 0), self._first, axis=1) / self.days
        return Level(minimum, low, maximum, mean, np.sqrt(np.maximum(variance, 0)), negative, month_end)

    def _by_day(self, amounts: Floats) -> Floats:
        return sums(self._day, amounts, len(self._age))

    def _by_window(self, daily: Floats | Flags) -> Floats:
        return sums(self._cell, daily, len(SPANS) * self.size).reshape(-1, self.size).cumsum(axis=0)

    def _largest(self, daily: Floats) -> Floats:
        largest = np.zeros(len(SPANS) * self.size)
        np.maximum.at(largest, self._cell, daily)
        return np.maximum.accumulate(largest.reshape(-1, self.size))

    def _smallest(self, daily: Floats) -> Floats:
        return np.fmin.reduceat(np.where(daily > 0, daily, np.nan), self._first)

    def _by_month(self, daily: Floats) -> Floats:
        total = np.append(0, np.cumsum(daily.astype(np.int64)))[self._month_edges]
        return np.where(self._month_seen, (total[:-1] - total[1:]) / MONEY_UNIT, np.nan)

    def _days_since(self, happened: Flags) -> Ints:
        """The length of the history, for something that never happened."""
        return np.minimum.reduceat(np.where(happened, self._age, self.history_days[self._owner]), self._first)


def _sortable(values: Floats) -> Ints:
    """32-bit integers in the order of the 32-bit floats."""
    bits = values.view(np.int32)
    return np.where(bits < 0, bits ^ 0x7FFFFFFF, bits)

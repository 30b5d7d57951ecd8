"""The sums that features are made from."""

from dataclasses import dataclass

import numpy as np

from txscore_core.arrays import ByPeriod, Flags, Floats, latest_marked, sums
from txscore_core.categories.kinds import ROLES
from txscore_core.features.balances import Level, balance_offsets, level
from txscore_core.features.definitions import FeatureDefinitions
from txscore_core.features.history import Histories
from txscore_core.features.periods import SPANS, Days, Months
from txscore_core.schema import MONEY_UNIT
from txscore_core.settings.features import Role

PAY_DAY_SHARE = 0.1  # Of monthly income: less, such as interest or a refund, does not make a pay day.
IN, OUT = 0, 1


@dataclass(frozen=True)
class RoleTotals:
    money: Floats  # By direction, role, window and application.
    counts: Floats
    net: ByPeriod
    round_receipts: Floats
    round_payments: Floats

    def received(self, *roles: Role) -> ByPeriod:
        return _of_roles(self.money[IN], roles)

    def paid(self, *roles: Role) -> ByPeriod:
        return _of_roles(self.money[OUT], roles)

    def receipts(self, *roles: Role) -> ByPeriod:
        return _of_roles(self.counts[IN], roles)

    def payments(self, *roles: Role) -> ByPeriod:
        return _of_roles(self.counts[OUT], roles)


@dataclass(frozen=True)
class Flow:
    """Income or spending, as positive sums."""

    daily: Floats  # In MONEY_UNITs.
    total: ByPeriod
    by_month: ByPeriod


@dataclass(frozen=True)
class PayDays:
    paid: Flags  # Per day.
    longest_gap: ByPeriod
    spent_after: ByPeriod  # Within a week.


@dataclass(frozen=True)
class Facts:
    days: Days
    roles: RoleTotals
    income: Flow
    spending: Flow
    pay_days: PayDays
    funds: Level  # The running net flow. It never looks at balances, so it means the same with and without them.
    balance: Level
    has_balance: Flags


def facts_of(rows: Histories, definitions: FeatureDefinitions) -> Facts:
    days, roles = Days.of(rows), _role_totals(rows)
    months = Months.of(days, rows.as_of)

    def flow(direction: int, left_out: tuple[Role, ...]) -> Flow:
        counted = np.array([role not in left_out for role in ROLES])
        daily = days.daily(np.maximum(-rows.amount if direction == OUT else rows.amount, 0) * counted.take(rows.role))
        return Flow(daily, roles.money[direction][counted].sum(axis=0), months.totals(days, daily) / MONEY_UNIT)

    income, spending = flow(IN, definitions.not_income), flow(OUT, definitions.not_spending)
    net_so_far = days.so_far(days.daily(rows.amount))
    offset = balance_offsets(days.of_row, rows.amount, rows.balance, days.owner, net_so_far)
    has_balance, offset = ~np.isnan(offset[days.first]), np.nan_to_num(offset)
    funds = level(days, months, net_so_far, np.zeros(len(days.first)))
    balance = level(days, months, net_so_far + offset, offset[days.first]) if has_balance.any() else funds
    return Facts(days, roles, income, spending, _pay_days(days, income, spending), funds, balance, has_balance)


def _role_totals(rows: Histories) -> RoleTotals:
    size = len(rows.positions)
    shape = (2, len(ROLES), len(SPANS), size)
    slot = ((rows.amount < 0) * np.int16(len(ROLES)) + rows.role) * len(SPANS) + rows.window
    cell = slot * np.int64(size) + rows.owner
    money, counts = (
        sums(cell, values, int(np.prod(shape))).reshape(shape).cumsum(axis=2)
        for values in (rows.amount, rows.amount != 0)
    )
    hundreds = rows.amount / (100 * MONEY_UNIT)
    is_round = np.flatnonzero((hundreds == np.rint(hundreds)) & (hundreds != 0))
    round_counts = (sums(rows.owner[is_round], side, size) for side in (hundreds[is_round] > 0, hundreds[is_round] < 0))
    return RoleTotals(np.abs(money) / MONEY_UNIT, counts, money.sum(axis=(0, 1)) / MONEY_UNIT, *round_counts)


def _pay_days(days: Days, income: Flow, spending: Flow) -> PayDays:
    paid = income.daily > (PAY_DAY_SHARE * MONEY_UNIT * income.total[-1] / days.months[-1])[days.owner]
    latest = np.maximum(latest_marked(paid), days.first[days.owner])
    soon_after = paid[latest] & (days.age[latest] - days.age < 7)
    # Each stretch without pay is counted in the window in which it ends.
    waited = days.age[latest] - days.next_age
    gaps = np.stack([np.maximum.reduceat(waited * (days.next_age <= span), days.first) for span in SPANS])
    return PayDays(paid, gaps, days.by_window(spending.daily * soon_after) / MONEY_UNIT)


def _of_roles(by_role: Floats, roles: tuple[Role, ...]) -> ByPeriod:
    return sum((by_role[ROLES.index(role)] for role in roles), np.zeros(()))

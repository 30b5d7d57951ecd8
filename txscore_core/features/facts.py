"""The sums that features are made from."""

from dataclasses import dataclass

import numpy as np

from txscore_core.arrays import ByPeriod, Flags, Floats, Ints, distinct, latest_marked, sums
from txscore_core.categories.kinds import ROLES
from txscore_core.categories.past import has_kind, has_role
from txscore_core.features.balances import Level, balance_level
from txscore_core.features.budget import monthly_commitments, monthly_income
from txscore_core.features.cycles import MONTH_DAYS, SPANS
from txscore_core.features.definitions import FeatureRules
from txscore_core.features.history import Histories
from txscore_core.features.periods import MONTHS, Days, Months
from txscore_core.schema import MONEY_UNIT
from txscore_core.settings.features import Role

PAY_DAY_SHARE = 0.1  # Of monthly income: less, such as interest, does not make a pay day.
SHORT_TERM_CREDIT = ("payday", "cash advance", "pawn")
IN, OUT = 0, 1


@dataclass(frozen=True)
class RoleTotals:
    roles: list[Role]  # Those that the batch has.
    money: Floats  # By window, direction, role and application.
    counts: Floats
    net: ByPeriod

    def received(self, *roles: Role) -> ByPeriod:
        return self._of(self.money[:, IN], roles)

    def paid(self, *roles: Role) -> ByPeriod:
        return self._of(self.money[:, OUT], roles)

    def receipts(self, *roles: Role) -> ByPeriod:
        return self._of(self.counts[:, IN], roles)

    def payments(self, *roles: Role) -> ByPeriod:
        return self._of(self.counts[:, OUT], roles)

    def _of(self, by_role: Floats, roles: tuple[Role, ...]) -> ByPeriod:
        return np.asarray(by_role[:, [place for place, role in enumerate(self.roles) if role in roles]].sum(axis=1))


@dataclass(frozen=True)
class MoneyFlow:
    """Money in one direction with some roles, such as income, as positive sums."""

    rows: Flags
    daily: Floats  # In MONEY_UNITs.
    total: ByPeriod
    by_month: ByPeriod


@dataclass(frozen=True)
class PayDays:
    paid: Flags  # Per day.
    longest_gap: ByPeriod
    spent_after: ByPeriod  # Within a week, in MONEY_UNITs.


@dataclass(frozen=True)
class Facts:
    rules: FeatureRules
    rows: Histories
    days: Days
    roles: RoleTotals
    income: MoneyFlow
    spending: MoneyFlow
    paid_in: MoneyFlow  # Income, and what the client paid into a card or loan account.
    pay_days: PayDays
    monthly_income: Floats
    monthly_commitments: Floats
    funds: Level  # The running net flow. It never looks at balances, so it means the same with and without them.
    balance: Level
    has_balance: Flags

    def events(self, *kinds: str) -> ByPeriod:
        """The number of transactions of some kinds."""
        past = self.rows.past
        found = has_kind(past.kind, *kinds)
        return next(self.rows.by_window(past.owner, len(past.history), found)) if found.any() else 0 * self.days.months


def facts_of(rows: Histories, rules: FeatureRules) -> Facts:
    past, days, roles = rows.past, Days.of(rows.past), _role_totals(rows)
    months = Months.of(days, rows.end)

    def flow(direction: int, left_out: set[Role]) -> MoneyFlow:
        counted = tuple(role for role in ROLES if role not in left_out)
        flags = has_role(past.role, *counted) & (past.amount < 0 if direction == OUT else past.amount > 0)
        money = np.abs(past.amount) * flags
        daily = days.daily(money)
        return MoneyFlow(
            flags,
            daily,
            (roles.paid if direction == OUT else roles.received)(*counted),
            _by_month(rows, days, months, money, daily),
        )

    income = paid_in = flow(IN, set(rules.not_income))
    if roles.received("repayment").any():
        paid_in = flow(IN, set(rules.not_income) - {"repayment"})
    spending = flow(OUT, set(rules.not_spending))
    funds = Level(days, months, days.so_far(days.daily(past.amount)), np.zeros(len(days.first)))
    balance, has_balance = balance_level(funds, past.amount, rows.balance, rules.opening_days)
    return Facts(
        rules=rules,
        rows=rows,
        days=days,
        roles=roles,
        income=income,
        spending=spending,
        paid_in=paid_in,
        pay_days=_pay_days(days, income, spending),
        monthly_income=monthly_income(past, rows.cycles, income.rows).totals(past) / MONEY_UNIT,
        monthly_commitments=monthly_commitments(past, rows.cycles).totals(past) / MONEY_UNIT,
        funds=funds,
        balance=balance,
        has_balance=has_balance,
    )


def _role_totals(rows: Histories) -> RoleTotals:
    past, size = rows.past, len(rows.positions)
    role, present = distinct(past.role)
    slot = ((past.amount < 0) * np.int8(len(present)) + role) * size + past.owner
    totals = rows.by_window(slot, 2 * len(present) * size, past.amount, past.amount != 0)
    money, counts = (each.reshape(len(SPANS), 2, len(present), size) for each in totals)
    return RoleTotals(
        [ROLES[code] for code in present], np.abs(money) / MONEY_UNIT, counts, money.sum(axis=(1, 2)) / MONEY_UNIT
    )


def _by_month(rows: Histories, days: Days, months: Months, money: Floats, daily: Floats) -> ByPeriod:
    """Streams count in whole cycles, and other rows in the calendar month of their date."""
    cycles, size = rows.cycles, len(days.first)
    places = np.flatnonzero((money[cycles.rows] > 0) & (cycles.start < MONTHS * MONTH_DAYS))
    others = daily.copy()
    np.subtract.at(others, days.of_row[cycles.rows], money[cycles.rows])
    totals = months.totals(days, others)
    recurring = cycles.rows[places]
    cells: Ints = np.arange(MONTHS)[:, None] * size + rows.past.owner[recurring]
    spread = np.rint(cycles.in_months(places, MONTHS) * money[recurring])
    return (totals + sums(cells.ravel(), spread.ravel(), totals.size).reshape(totals.shape)) / MONEY_UNIT


def _pay_days(days: Days, income: MoneyFlow, spending: MoneyFlow) -> PayDays:
    paid = income.daily > (PAY_DAY_SHARE * MONEY_UNIT * income.total[-1] / days.months[-1])[days.owner]
    latest = np.maximum(latest_marked(paid), days.first[days.owner])
    soon_after = paid[latest] & (days.age[latest] - days.age < 7)
    # Each stretch without pay is counted in the window in which it ends.
    waited = days.age[latest] - days.next_age
    gaps = days.highest(waited, reach=1)
    return PayDays(paid, gaps, days.by_window(spending.daily * soon_after))

"""Every feature that needs no vocabulary, declared once: name, wording, direction of risk and formula."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from txscore_core.arrays import Floats, Ints, ratio
from txscore_core.categories.kinds import ROLES
from txscore_core.features.cycles import MONTH_DAYS, WINDOWS
from txscore_core.features.facts import SHORT_TERM_CREDIT, Facts
from txscore_core.features.formulas import MOST as MOST
from txscore_core.features.formulas import (
    against_usual,
    beyond_a_cycle,
    card_paid,
    debt_service,
    funds_now,
    in_deficit,
    in_months_of_spending,
    lowest,
    paid_of_owed,
    per_month,
    regular_share,
    round_share,
    share_of_months,
    times,
    unknown_share,
    variation,
)
from txscore_core.records import Record
from txscore_core.schema import MONEY_UNIT
from txscore_core.settings.features import Role

Unit = Literal["money", "share", "number", "days", "recency", "flag"]
Direction = Literal[-1, 0, 1]  # The only way that risk may move as the value rises; 0 is either way.
SAFER: Direction = -1
EITHER: Direction = 0
RISKIER: Direction = 1

# The periods for which a formula gives a row each: the end of the name, and of the wording.
Periods = Mapping[str, str]
ONCE: Periods = {"": ""}
RECENT: Periods = {f"_{days}d": f" in the last {days} days" for days in WINDOWS}
WINDOWED: Periods = {**RECENT, "_all": " over the whole history"}
MONTHLY: Periods = {"_month1": " in the last month"} | {f"_month{n}": f" {n} months back" for n in range(2, 7)}
SEASONS: Periods = {f"_{n}m": f" over the last {n} months" for n in (3, 6, 12)}


@dataclass(frozen=True)
class Feature:
    name: str
    wording: str
    unit: Unit
    direction: Direction
    periods: Periods
    formula: Callable[[Facts], Floats | Ints]
    needs_balance: bool = False


class Input(Record):
    """One column that a model reads, such as a feature over one of its periods."""

    name: str
    wording: str
    family: str  # An applicant gets at most one reason from each.
    unit: Unit
    direction: Direction = EITHER
    needs_balance: bool = False
    role: Role | None = None  # Of the category or spending group that it measures, if any.
    incoming: bool = False  # That category's money mostly comes in.
    typical: float = 0.0  # The median in training.
    usual: tuple[float, float] = (0.0, 0.0)  # The middle half of the training rows.
    learns_missing: bool = False  # Otherwise a missing value counts as the typical one.


# fmt: off
FAMILIES: Mapping[str, tuple[Feature, ...]] = {
    "balance": (
        Feature("balance_last", "Latest balance", "money", SAFER, ONCE,
                lambda f: f.balance.month_end[0], needs_balance=True),
        Feature("balance_min", "Lowest balance", "money", SAFER, WINDOWED,
                lambda f: f.balance.minimum, needs_balance=True),
        Feature("balance_low", "Balance on the lowest tenth of days", "money", SAFER, WINDOWED,
                lambda f: f.balance.low, needs_balance=True),
        Feature("balance_mean", "Average balance", "money", SAFER, WINDOWED,
                lambda f: f.balance.mean, needs_balance=True),
        Feature("balance_max", "Highest balance", "money", SAFER, WINDOWED,
                lambda f: f.balance.maximum, needs_balance=True),
        Feature("balance_end", "Closing balance", "money", SAFER, dict(list(MONTHLY.items())[1:]),
                lambda f: f.balance.month_end[1:], needs_balance=True),
        Feature("days_covered", "Days of spending covered by the average balance", "days", SAFER, WINDOWED,
                lambda f: MONTH_DAYS * in_months_of_spending(f, f.balance.mean), needs_balance=True),
        Feature("days_covered_min", "Days of spending covered by the lowest balance", "days", SAFER, WINDOWED,
                lambda f: MONTH_DAYS * in_months_of_spending(f, f.balance.minimum), needs_balance=True),
        Feature("balance_trend", "Balance above its usual level, in months of spending,", "number", SAFER, RECENT,
                lambda f: in_months_of_spending(f, f.balance.mean[:-1] - f.balance.mean[-1]), needs_balance=True),
        Feature("balance_variation", "Swings in the balance relative to its size", "share", EITHER, WINDOWED,
                lambda f: times(f.balance.deviation, np.abs(f.balance.mean)), needs_balance=True),
    ),
    "negative balance": (
        Feature("days_negative", "Share of days with a negative balance", "share", RISKIER, WINDOWED,
                lambda f: f.balance.share_negative, needs_balance=True),
        Feature("owed_paid", "Share of a negative balance repaid", "share", SAFER, MONTHLY,
                paid_of_owed, needs_balance=True),
        Feature("owed_paid_min", "Smallest monthly share of a negative balance repaid", "share", SAFER, SEASONS,
                lambda f: lowest(paid_of_owed(f)), needs_balance=True),
        Feature("owed_unpaid", "Share of months that began negative and saw nothing paid in", "share", RISKIER, SEASONS,
                lambda f: share_of_months(paid_of_owed(f) == 0, f.income.by_month), needs_balance=True),
    ),
    "cash flow": (
        Feature("net_flow", "Money in less money out, per month,", "money", SAFER, WINDOWED,
                lambda f: per_month(f, f.roles.net)),
        Feature("running_net_min", "Lowest running total of money in less money out", "money", SAFER, ONCE,
                lambda f: np.minimum(f.funds.minimum[-1], 0)),
        Feature("drawdown", "Fall in funds from their peak, in months of spending,", "number", EITHER, WINDOWED,
                lambda f: in_months_of_spending(f, f.funds.maximum - funds_now(f))),
        Feature("cushion", "Funds above their low point, in months of spending,", "number", EITHER, WINDOWED,
                lambda f: in_months_of_spending(f, funds_now(f) - f.funds.minimum)),
        Feature("swing", "Usual swing in funds", "money", EITHER, WINDOWED,
                lambda f: f.funds.deviation),
    ),
    "income": (
        Feature("monthly_income", "Monthly income", "money", SAFER, ONCE,
                lambda f: f.monthly_income),
        Feature("income", "Monthly income", "money", SAFER, WINDOWED,
                lambda f: per_month(f, f.income.total)),
        Feature("income", "Income", "money", SAFER, MONTHLY,
                lambda f: f.income.by_month),
        Feature("income_min", "Lowest monthly income", "money", SAFER, SEASONS,
                lambda f: lowest(f.income.by_month)),
        Feature("income_largest", "Largest income on one day", "money", SAFER, WINDOWED,
                lambda f: f.days.largest(f.income.daily) / MONEY_UNIT),
        Feature("income_smallest", "Smallest income on one day", "money", SAFER, ONCE,
                lambda f: f.days.smallest(f.income.daily) / MONEY_UNIT),
        Feature("earned_share", "Share of income from pay, pensions and benefits", "share", EITHER, WINDOWED,
                lambda f: ratio(f.roles.received("income"), f.income.total)),
    ),
    "income stability": (
        Feature("income_variation", "Variation in monthly income", "share", RISKIER, SEASONS,
                lambda f: variation(f.income.by_month)),
        Feature("months_without_income", "Share of months with no income", "share", RISKIER, SEASONS,
                lambda f: share_of_months(f.income.by_month == 0, f.income.by_month)),
        Feature("income_trend", "Income against its usual level", "share", SAFER, RECENT,
                lambda f: against_usual(f, f.income.total)),
        Feature("days_since_pay", "Time since the last sizeable income", "days", RISKIER, ONCE,
                lambda f: f.days.since(f.pay_days.paid)),
        Feature("pay_overdue", "Time without sizeable income, beyond five weeks", "days", RISKIER, ONCE,
                lambda f: beyond_a_cycle(f.days.since(f.pay_days.paid))),
        Feature("regular_income_share", "Share of income that comes at regular times", "share", SAFER, ONCE,
                regular_share),
        Feature("pay_gap", "Longest wait for sizeable income", "days", RISKIER, WINDOWED,
                lambda f: f.pay_days.longest_gap),
        Feature("pay_days", "Days a month with sizeable income", "number", EITHER, WINDOWED,
                lambda f: per_month(f, f.days.by_window(f.pay_days.paid))),
    ),
    "affordability": (
        Feature("monthly_commitments", "Monthly commitments", "money", EITHER, ONCE,
                lambda f: f.monthly_commitments),
        Feature("monthly_disposable", "Monthly income left after commitments", "money", SAFER, ONCE,
                lambda f: f.monthly_income - f.monthly_commitments),
        Feature("commitments_to_income", "Commitments as a share of income", "share", RISKIER, ONCE,
                lambda f: times(f.monthly_commitments, f.monthly_income)),
        Feature("spending_to_income", "Spending as a share of income", "share", RISKIER, WINDOWED,
                lambda f: times(f.spending.total, f.income.total)),
        Feature("deficit_months", "Share of months with spending well above income", "share", RISKIER, SEASONS,
                lambda f: share_of_months(in_deficit(f), f.income.by_month)),
        Feature("bills_to_income", "Bills as a share of income", "share", EITHER, WINDOWED,
                lambda f: times(f.roles.paid("bills"), f.income.total)),
        Feature("essentials_share", "Share of spending on food and getting around", "share", EITHER, WINDOWED,
                lambda f: times(f.roles.paid("essentials"), f.spending.total)),
        Feature("saved_share", "Share of income moved to own accounts", "share", EITHER, WINDOWED,
                lambda f: times(f.roles.paid("transfer") - f.roles.received("transfer"), f.income.total)),
        Feature("spent_after_pay", "Share of income spent within a week of its arrival", "share", EITHER, WINDOWED,
                lambda f: np.minimum(ratio(f.pay_days.spent_after, f.days.by_window(f.income.daily)), MOST)),
    ),
    "spending": (
        Feature("spending", "Monthly spending", "money", EITHER, WINDOWED,
                lambda f: per_month(f, f.spending.total)),
        Feature("spending", "Spending", "money", EITHER, MONTHLY,
                lambda f: f.spending.by_month),
        Feature("spending_variation", "Variation in monthly spending", "share", EITHER, SEASONS,
                lambda f: variation(f.spending.by_month)),
        Feature("spending_trend", "Spending against its usual level", "share", EITHER, RECENT,
                lambda f: against_usual(f, f.spending.total)),
        Feature("spending_largest", "Largest spending on one day", "money", EITHER, WINDOWED,
                lambda f: f.days.largest(f.spending.daily) / MONEY_UNIT),
        Feature("payment_size", "Average payment", "money", EITHER, WINDOWED,
                lambda f: ratio(f.spending.total + f.roles.paid("transfer"), f.roles.payments(*ROLES))),
    ),
    "debt": (
        Feature("repayments_to_income", "Debt repayments as a share of income", "share", RISKIER, WINDOWED,
                lambda f: times(debt_service(f), f.income.total)),
        Feature("repayments", "Debt repayments a month", "number", EITHER, WINDOWED,
                lambda f: per_month(f, f.roles.payments("loan", "repayment"))),
        Feature("borrowing_to_income", "New borrowing as a share of income", "share", RISKIER, WINDOWED,
                lambda f: times(f.roles.received("loan"), f.income.total)),
        Feature("new_loans", "New loans a month", "number", RISKIER, WINDOWED,
                lambda f: per_month(f, f.roles.receipts("loan"))),
    ),
    "short-term credit": (
        Feature("short_term_credit", "Payday, cash-advance and pawn transactions a month", "number", RISKIER, WINDOWED,
                lambda f: per_month(f, f.events(*SHORT_TERM_CREDIT))),
        Feature("pay_later", "Buy now, pay later transactions a month", "number", RISKIER, WINDOWED,
                lambda f: per_month(f, f.events("buy now pay later"))),
    ),
    "card repayments": (
        Feature("card_paid", "Monthly repayments to card and loan accounts", "money", SAFER, WINDOWED,
                lambda f: np.where(np.isnan(card_paid(f)[0]), np.nan, per_month(f, f.roles.received("repayment")))),
        Feature("card_paid", "Repayments to card and loan accounts", "money", SAFER, MONTHLY,
                card_paid),
        Feature("card_paid_min", "Lowest monthly repayments to card and loan accounts", "money", SAFER, SEASONS,
                lambda f: lowest(card_paid(f))),
        Feature("card_unpaid", "Share of months with no repayment to a card or loan account", "share", RISKIER, SEASONS,
                lambda f: share_of_months(card_paid(f) == 0, card_paid(f))),
    ),
    "collections": (
        Feature("collections", "Payments a month to debt collectors", "number", RISKIER, WINDOWED,
                lambda f: per_month(f, f.roles.payments("collections"))),
        Feature("collections_share", "Share of spending paid to debt collectors", "share", RISKIER, WINDOWED,
                lambda f: times(f.roles.paid("collections"), f.spending.total)),
    ),
    "penalty fees": (
        Feature("penalties", "Penalty fees a month", "number", RISKIER, WINDOWED,
                lambda f: per_month(f, f.roles.payments("penalty"))),
    ),
    "failed payments": (
        Feature("failed_payments", "Failed payments a month", "number", RISKIER, WINDOWED,
                lambda f: per_month(f, f.rows.failed)),
    ),
    "gambling": (
        Feature("gambling", "Gambling payments a month", "number", RISKIER, WINDOWED,
                lambda f: per_month(f, f.roles.payments("gambling"))),
        Feature("gambling_share", "Share of spending on gambling", "share", RISKIER, WINDOWED,
                lambda f: times(f.roles.paid("gambling"), f.spending.total)),
    ),
    "cash": (
        Feature("cash_share", "Share of spending taken as cash", "share", EITHER, WINDOWED,
                lambda f: times(f.roles.paid("cash"), f.spending.total)),
    ),
    "activity": (
        Feature("history", "Length of history", "days", EITHER, ONCE,
                lambda f: f.days.history),
        Feature("days_since_last", "Time since the last transaction", "days", EITHER, ONCE,
                lambda f: f.days.age[f.days.last] + f.rows.silence),
        Feature("days_since_spending", "Time since the last spending", "days", EITHER, ONCE,
                lambda f: f.days.since(f.spending.daily > 0)),
        Feature("days_idle", "Time without spending, beyond five weeks", "days", EITHER, ONCE,
                lambda f: beyond_a_cycle(f.days.since(f.spending.daily > 0))),
        Feature("unknown_share", "Share of money that was not understood", "share", EITHER, ONCE,
                unknown_share),
        Feature("active_days", "Share of days with a transaction", "share", EITHER, WINDOWED,
                lambda f: f.days.by_window(f.days.age > 0) / f.days.observed),
        Feature("payments", "Payments a month", "number", EITHER, WINDOWED,
                lambda f: per_month(f, f.roles.payments(*ROLES))),
        Feature("receipts", "Receipts a month", "number", EITHER, WINDOWED,
                lambda f: per_month(f, f.roles.receipts(*ROLES))),
        Feature("round_receipts", "Share of receipts in whole hundreds", "share", EITHER, ONCE,
                lambda f: round_share(f, 1)),
        Feature("round_payments", "Share of payments in whole hundreds", "share", EITHER, ONCE,
                lambda f: round_share(f, -1)),
    ),
}
# fmt: on
FEATURES = tuple(feature for family in FAMILIES.values() for feature in family)
# Each column's name, and its row in a table's values.
COLUMNS = {name: row for row, name in enumerate(each.name + period for each in FEATURES for period in each.periods)}
# Figures for people and for policy rules, which no new model is offered. Most swing with the day of the month.
# The source of income must not count against anyone, and nor must a gap in our own tables.
NOT_INPUTS = frozenset(
    name
    for name in COLUMNS
    if name.startswith(("balance_last", "balance_end", "days_since", "spent_after", "earned_share", "unknown_share"))
    or name in ("income_largest_30d", "spending_largest_30d", "pay_days_30d", "pay_days_90d")
)

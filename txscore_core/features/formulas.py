"""The arithmetic that several features share, or that is too long for the catalogue."""

import numpy as np

from txscore_core.arrays import ByPeriod, Flags, Floats, Ints, accumulated, ratio, sums
from txscore_core.categories.streams import LONGEST_CYCLE
from txscore_core.features.facts import Facts
from txscore_core.schema import MONEY_UNIT

MOST = 100.0  # Caps a ratio to next to nothing.


def times(top: Floats, bottom: Floats) -> Floats:
    """A ratio that keeps its order when the divisor is zero: something over nothing is large."""
    return np.clip(top / np.maximum(bottom, 1e-9), -MOST, MOST)


def seasonal(by_month: ByPeriod) -> Floats:
    """The mean of the observed months in each of SEASONS."""
    seen = ~np.isnan(by_month)
    return ratio(*(accumulated(np.add, each)[[2, 5, 11]] for each in (np.where(seen, by_month, 0), seen * 1.0)))


def variation(by_month: ByPeriod) -> Floats:
    change = by_month - by_month[0]  # Equal months then give exactly zero.
    variance = np.maximum(seasonal(change**2) - seasonal(change) ** 2, 0)
    return np.where(np.isnan(by_month[1]), np.nan, ratio(np.sqrt(variance), seasonal(by_month)))


def share_of_months(happened: Flags, by_month: ByPeriod) -> Floats:
    return seasonal(np.where(np.isnan(by_month), np.nan, happened))


def lowest(by_month: ByPeriod) -> Floats:
    return accumulated(np.fmin, by_month)[[2, 5, 11]]


def against_usual(facts: Facts, by_window: ByPeriod) -> Floats:
    rate = per_month(facts, by_window)
    return ratio(rate[:-1], rate[-1])


def in_months_of_spending(facts: Facts, money: Floats) -> Floats:
    return times(money, facts.spending.total[-1] / facts.days.months[-1])


def in_deficit(facts: Facts) -> Flags:
    return facts.spending.by_month > (1 + facts.rules.deficit_margin) * facts.income.by_month


def paid_of_owed(facts: Facts) -> Floats:
    owed = -facts.balance.month_end[1:]
    if facts.rules.evens_out_cycles:  # A dip before pay day is owed on some days of the month and not on others.
        owed = np.where(facts.balance.mean[-1] < 0, owed, np.nan)
    return ratio(facts.paid_in.by_month, owed)


def funds_now(facts: Facts) -> Floats:
    return np.asarray((facts.funds.mean if facts.rules.evens_out_cycles else facts.funds.month_end)[0], np.float32)


def per_month(facts: Facts, by_window: ByPeriod | Ints) -> ByPeriod:
    return by_window / facts.days.months


def beyond_a_cycle(days: Ints) -> Ints:
    return np.maximum(days - LONGEST_CYCLE, 0)


def card_paid(facts: Facts) -> ByPeriod:
    """By month; missing where there is no card or loan account."""
    paid = facts.paid_in.by_month - facts.income.by_month
    return np.where((facts.roles.received("repayment")[-1] > 0) | ~(facts.income.total[-1] > 0), paid, np.nan)


def regular_share(facts: Facts) -> Floats:
    recurring = facts.rows.cycles.rows
    money = np.rint(facts.rows.cycles.shares[-1] * facts.rows.past.amount[recurring]) * facts.income.rows[recurring]
    return ratio(
        sums(facts.rows.past.owner[recurring], money, len(facts.has_balance)) / MONEY_UNIT, facts.income.total[-1]
    )


def round_share(facts: Facts, sign: int) -> Floats:
    """Of the receipts (1) or the payments (-1), the share in whole hundreds."""
    hundreds = facts.rows.past.amount / (sign * 100 * MONEY_UNIT)
    rows = np.flatnonzero((hundreds == np.rint(hundreds)) & (hundreds > 0))
    return ratio(
        np.bincount(facts.rows.past.owner[rows], minlength=len(facts.has_balance)), facts.rows.total(hundreds > 0)
    )


def unknown_share(facts: Facts) -> Floats:
    money = np.abs(facts.rows.past.amount)
    return ratio(facts.rows.total(money * ~facts.rows.understood), facts.rows.total(money))


def debt_service(facts: Facts) -> Floats:
    return facts.roles.paid("loan", "repayment")

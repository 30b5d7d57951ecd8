"""What a real current account has beside shopping: pay in several rhythms, standing orders, loans and transfers."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from txscore_core.synthetic import habits
from txscore_core.synthetic.payments import Payments, joined, monthly_pay
from txscore_core.synthetic.people import People

MONTH_DAYS = 365.25 / 12
PAY_RHYTHMS = {MONTH_DAYS: 0.55, 14: 0.25, 7: 0.1, 28: 0.1}  # Days between pay days, and the share of people.
LOAN_COST = 1.25

Days = NDArray[np.int64]
Amounts = NDArray[np.float64]


def regular_payments(random: np.random.Generator, people: People) -> Payments:
    count = len(people.income)
    period = random.choice(list(PAY_RHYTHMS), (count, 1), p=list(PAY_RHYTHMS.values()))
    pay_days = _working_days(people, _recurring(random, people, period), roll="backward")

    def monthly(habit: habits.Habit, amount: Amounts) -> Payments:
        days = _working_days(people, _recurring(random, people, np.full((count, 1), MONTH_DAYS)), roll="forward")
        return _observed(people, habit, days, amount[:, None])

    return joined(
        _observed(people, habits.PAY, pay_days, monthly_pay(random, people, pay_days) * period / MONTH_DAYS),
        monthly(habits.RENT, -np.round(people.income * random.uniform(0.2, 0.35, count), -1)),
        monthly(habits.BENEFIT, random.choice([0, 104, 173], count, p=[0.8, 0.1, 0.1])),
        monthly(habits.SUBSCRIPTION, -random.choice([0, 7.99, 12.99, 29.5], count)),
        *_occasional(random, people),
    )


def _occasional(random: np.random.Generator, people: People) -> list[Payments]:
    def drawn(habit: habits.Habit, per_year: Amounts | float, share_of_pay: float, step: int) -> Payments:
        person = np.repeat(np.arange(len(people.days)), random.poisson(per_year * people.days / 365))
        amount = people.income[person] * share_of_pay * random.lognormal(0, 0.4, len(person))
        rounded = np.sign(amount) * step * np.ceil(np.abs(amount) / step)
        place = np.full(len(person), habits.ALL_HABITS.index(habit))
        return Payments(person, random.integers(1, people.days[person] + 1), rounded, place)

    def paid_back(received: Payments, days: tuple[int, int], times: float) -> Payments:
        days_ago = received.days_ago - random.integers(*days, len(received.person))
        back = received._replace(days_ago=days_ago, amount=-times * received.amount)
        return back.take(np.flatnonzero(days_ago >= 1))

    strain = np.exp(1.2 * people.stress) * random.gamma(0.5, 2, len(people.stress))
    loans = drawn(habits.PAYDAY_LOAN, np.minimum(0.15 * strain, 12), 0.12, 50)
    moved = drawn(habits.OWN_TRANSFER, 2, 0.3, 50)
    return [
        loans,
        paid_back(loans, (14, 31), LOAN_COST),
        moved,
        paid_back(moved, (0, 4), 1),
        drawn(habits.PENALTY, np.minimum(0.25 * strain, 12), -0.01, 5),
        drawn(habits.REFUND, 2, 0.015, 1),
    ]


def _recurring(random: np.random.Generator, people: People, period: Amounts) -> Days:
    """A row per person of the days on which something falls due: one date of each month, or every `period` days."""
    count, cycles = len(period), np.arange(int(people.days.max() / period.min()) + 3)
    months = people.as_of.astype("datetime64[M]")[:, None] - cycles
    by_date = people.as_of[:, None] - months.astype("datetime64[D]") - random.choice([0, 9, 14, 24, 27], (count, 1))
    by_week = (cycles + random.random((count, 1))) * period
    return np.where(period == MONTH_DAYS, by_date.astype(np.int64), by_week.astype(np.int64))


def _working_days(people: People, days_ago: Days, *, roll: Literal["forward", "backward"]) -> Days:
    as_of = people.as_of[:, None]
    return np.asarray((as_of - np.busday_offset(as_of - days_ago, 0, roll=roll)).astype(np.int64))


def _observed(people: People, habit: habits.Habit, days_ago: Days, amount: Amounts) -> Payments:
    seen = (days_ago >= 1) & (days_ago <= people.days[:, None]) & (amount != 0)
    person = np.nonzero(seen)[0]
    place = np.full(len(person), habits.ALL_HABITS.index(habit))
    return Payments(person, days_ago[seen], np.broadcast_to(amount, seen.shape)[seen].astype(np.float64), place)

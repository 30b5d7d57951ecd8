"""Pay, rent and shopping, as dated amounts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from txscore_core.synthetic.habits import HABIT_TABLE, HABITS
from txscore_core.synthetic.people import People


class Payments(NamedTuple):
    person: NDArray[np.int64]
    days_ago: NDArray[np.int64]
    amount: NDArray[np.float64]
    habit: NDArray[np.int64]

    def take(self, rows: NDArray[np.int64]) -> "Payments":
        return Payments(self.person[rows], self.days_ago[rows], self.amount[rows], self.habit[rows])


def joined(*parts: Payments) -> Payments:
    return Payments(*map(np.concatenate, zip(*parts, strict=True)))


def monthly_pay(random: np.random.Generator, people: People, days_ago: NDArray[np.int64]) -> NDArray[np.float64]:
    """What each person earned a month, at each of their dates. Under stress it has lately fallen."""
    recent_fall = 0.06 * np.clip(people.stress, 0, 4)[:, None] * np.exp(-np.abs(days_ago) / 90)
    return np.asarray(people.income[:, None] * random.lognormal(0, 0.06, days_ago.shape) * (1 - recent_fall))


def pay_and_rent(random: np.random.Generator, people: People) -> Payments:
    count = len(people.income)
    months = people.as_of.astype("datetime64[M]")[:, None] - np.arange(people.days.max() // 28 + 2)
    pay_day = months.astype("datetime64[D]") + random.choice([0, 9, 14, 24, 27], (count, 1))
    pay_days_ago = (people.as_of[:, None] - pay_day).astype(np.int64)
    pay = monthly_pay(random, people, pay_days_ago)
    rent = np.round(people.income * random.uniform(0.2, 0.35, count), -1)[:, None] * np.ones(months.shape)
    days_ago = np.stack([pay_days_ago, pay_days_ago - 2])
    observed = (days_ago >= 1) & (days_ago <= people.days[:, None])
    habit, person, _ = np.nonzero(observed)  # PAY and RENT are the first two habits.
    return Payments(person, days_ago[observed], np.stack([pay, -rent])[observed], habit)


def shopping(random: np.random.Generator, people: People, regular: Payments) -> Payments:
    count, habits = len(people.income), HABIT_TABLE.head(len(HABITS))
    taste = np.outer(people.stress, habits["under_stress"]) + random.normal(0, 0.6, (count, len(HABITS)))
    odds = habits["frequency"].to_numpy() * np.exp(taste)
    purchases = np.maximum(1, people.rows - np.bincount(regular.person, minlength=count))
    counts = random.multinomial(purchases, odds / odds.sum(axis=1, keepdims=True))
    person, habit = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), len(HABITS))
    size = habits["size"].to_numpy()[habit] * random.lognormal(0, 0.7, len(habit))
    left_after_rent = np.maximum(np.bincount(regular.person, regular.amount, count), people.income / 2)
    budget = left_after_rent * random.lognormal(0.03 * people.stress - 0.03, 0.07)
    amount = np.maximum(size * (budget / np.bincount(person, size))[person], 0.01)
    return Payments(person, random.integers(1, people.days[person] + 1), -amount, habit)

"""The made-up clients' payments as a ledger, with balances that add up."""

import numpy as np
import polars as pl

from txscore_core.synthetic.current_account import regular_payments
from txscore_core.synthetic.descriptions import descriptions
from txscore_core.synthetic.habits import HABIT_TABLE
from txscore_core.synthetic.payments import joined, pay_and_rent, shopping
from txscore_core.synthetic.people import People


def draw_ledger(random: np.random.Generator, people: People, ids: pl.Series, *, described: bool) -> pl.DataFrame:
    """With every column that is known, whichever of them a statement would show."""
    regular = regular_payments(random, people) if described else pay_and_rent(random, people)
    payments = joined(regular, shopping(random, people, regular))
    order = np.argsort(payments.person * 1_000 - payments.days_ago, kind="stable")
    person, days_ago, amount, habit = payments = payments.take(order)
    cents = np.rint(amount * 100).astype(np.int64)
    running = np.cumsum(cents)
    first_row = np.searchsorted(person, np.arange(len(ids)))
    opening = np.rint(100 * people.income * random.lognormal(-0.25 * people.stress, 0.7)).astype(np.int64)
    ledger = pl.DataFrame(
        {
            "client_id": ids.gather(person),
            "date": people.as_of[person] - days_ago,
            "amount": cents / 100,
            "category": HABIT_TABLE["category"].gather(habit),
            "mcc": HABIT_TABLE["mcc"].gather(habit),
            "balance": (running + (opening - (running - cents)[first_row])[person]) / 100,
        }
    )
    return ledger.with_columns(descriptions(random, payments, ledger["date"])) if described else ledger

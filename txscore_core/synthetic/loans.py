"""The made-up clients' loans: their terms, a score like a credit bureau's, and the day of any default."""

import numpy as np
import polars as pl

from txscore_core.synthetic.people import FIRST_APPLICATION, People

BOOK_DAY = FIRST_APPLICATION + 1_003  # The last quarter's loans are then under a year old.
LATE_DEFAULT_RATE = 0.02  # After the first year, and so no default by the usual definition.
YEARLY_INTEREST = 0.18
TERMS = ("loan_amount", "instalment", "bureau_score")


def draw_loans(random: np.random.Generator, people: People) -> pl.DataFrame:
    """TERMS, and the `default_date` as a book drawn up on BOOK_DAY would have it."""
    count, rate = len(people.income), YEARLY_INTEREST / 12
    amount = np.round(people.income * random.uniform(0.8, 4, count), -2)
    # A bureau sees some of the stress that statements show, and some risk that they do not.
    score = 690 - 14 * people.stress - 22 * people.default + random.normal(0, 45, count)
    failed = people.as_of + np.where(people.default, random.integers(120, 365, count), random.integers(370, 900, count))
    known = ((people.default == 1) | (random.random(count) < LATE_DEFAULT_RATE)) & (failed <= BOOK_DAY)
    return pl.DataFrame(
        {
            "default_date": np.where(known, failed, np.datetime64("NaT", "D")),
            "loan_amount": amount.astype(np.int64),
            "instalment": np.round(amount * rate / (1 - (1 + rate) ** -random.choice([24, 36, 48], count)), 2),
            "bureau_score": np.rint(score).astype(np.int64),
        }
    )

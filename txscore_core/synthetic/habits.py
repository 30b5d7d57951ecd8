"""What the made-up clients receive and spend."""

from typing import NamedTuple

import polars as pl


class Habit(NamedTuple):
    category: str
    mcc: str | None
    frequency: float  # Relative to the other habits.
    size: float  # The typical payment, relative to the other habits.
    under_stress: float = 0.0  # How the log of the frequency moves with financial stress.


PAY = Habit("income", None, 0, 0)
RENT = Habit("housing", "6513", 0, 0)
HABITS = (
    PAY,
    RENT,
    Habit("groceries", "5411", 30, 25),
    Habit("restaurants", "5812", 12, 18, -0.1),
    Habit("shopping", "5311", 8, 40, -0.1),
    Habit("online-shop", "5999", 6, 35),
    Habit("gas-station", "5541", 6, 45),
    Habit("transport", "4111", 7, 5),
    Habit("parking", "7523", 3, 4, -0.2),
    Habit("cash-withdraw", "6011", 4, 60, 0.4),
    Habit("phone-internet", "4814", 2, 30),
    Habit("energy", "4900", 2, 60, -0.1),
    Habit("insurance", "6300", 1.5, 45, -0.4),
    Habit("medical-care", "5912", 2, 25),
    Habit("beauty", "7230", 1.5, 30),
    Habit("alcohol", "5921", 2, 20, 0.2),
    Habit("movie", "7832", 1.5, 14),
    Habit("travel", "4511", 0.8, 180, -0.4),
    Habit("furniture-utility", "5712", 1, 90, -0.2),
    Habit("cars-maint", "7538", 0.7, 140),
    Habit("education", "8299", 0.5, 70, -0.2),
    Habit("investments", "6211", 0.8, 100, -0.7),
    Habit("person", "4829", 3, 40, 0.2),
    Habit("loan", "6012", 1.2, 90, 0.6),
    Habit("gambling", "7995", 0.7, 30, 0.9),
    Habit("debt-collection", "7322", 0.15, 70, 1.0),
)
# Only statements with descriptions have these.
BENEFIT = Habit("benefit", None, 0, 0)
SUBSCRIPTION = Habit("subscription", "4899", 0, 0)
PAYDAY_LOAN = Habit("payday loan", None, 0, 0)
PENALTY = Habit("overdraft fee", None, 0, 0)
OWN_TRANSFER = Habit("own transfer", None, 0, 0)
REFUND = Habit("refund", None, 0, 0)
ALL_HABITS = (*HABITS, BENEFIT, SUBSCRIPTION, PAYDAY_LOAN, PENALTY, OWN_TRANSFER, REFUND)
HABIT_TABLE = pl.DataFrame(ALL_HABITS, schema=Habit._fields, orient="row", strict=False)

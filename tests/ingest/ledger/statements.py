"""Invented accounts whose balances add up, and the files in which a bank would export them."""

import random
from datetime import date, timedelta

import polars as pl

from txscore_core.ingest import read_ledger
from txscore_core.settings import InputSettings

START = date(2024, 1, 1)
SHOPS = ["CORNER PANTRY", "BEAN CART", "PUMP 9", "FERN FLORIST", "KITE SHOES", "LUCKY CASINO"]
COLUMNS = ["date", "description", "amount", "balance"]


def day(number):
    return START + timedelta(number)


def account(seed, days=120, *, first=0, opening=None, busy=0.8):
    """A salary, rent, equal fares, and about `busy` purchases a day, in the order of booking."""
    draw, rows = random.Random(seed), []
    pay = draw.randrange(180_000, 300_000)
    for today in map(day, range(first, first + days)):
        cents = [("ORBIT TOOLS PAYROLL", pay)] * (today.day == 1) + [("MAPLE LETTINGS", -pay // 3)] * (today.day == 3)
        cents += [("TRAM FARE", -280 - seed)] * draw.choice([0, 0, 0, 0, 2])
        cents += [(draw.choice(SHOPS), -draw.randrange(900, 9_000)) for _ in range(4) if draw.random() < busy / 4]
        rows += [(today, text, amount / 100) for text, amount in cents]
    frame = pl.DataFrame(rows, COLUMNS[:3], orient="row")
    return with_balances(frame, draw.randrange(50_000, 900_000) / 100 if opening is None else opening)


def with_balances(rows, opening):
    return rows.with_columns(balance=(opening + pl.col("amount").cum_sum()).round(2))


def between(rows, first, end):
    return rows.filter(pl.col("date") >= day(first), pl.col("date") < day(end))


def export(folder, *files):
    """The folder of one client's files."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, rows in enumerate(files):
        rows.write_csv(folder / f"statement ({number}).csv", float_precision=2)
    return folder


def ledger_of(folder, *files, saved=None):
    return read_ledger(export(folder, *files), InputSettings(), saved).sort(pl.all())


def first_break(ledger):
    """The date on which it shows, and its place without the folder."""
    found = ledger.drop_nulls("unreconciled").select("date", pl.col("unreconciled").str.replace(".*/", ""))
    return found.row(0) if len(found) else None

from datetime import date, timedelta

import polars as pl
from hypothesis import strategies as st

from txscore_core.categories.categoriser import Categoriser
from txscore_core.features.build import build_features
from txscore_core.features.catalogue import COLUMNS
from txscore_core.features.definitions import CURRENT, FeatureDefinitions
from txscore_core.schema import LEDGER
from txscore_core.settings import FeatureSettings

AS_OF = date(2024, 7, 1)
# Each row counts on its own date.
BY_DATE = CURRENT.model_copy(update={"finds_patterns": False, "skips_unobserved": False, "opening_days": 0})


def row(days_ago, amount, category=None, *, mcc=None, balance=None, client="a"):
    return client, AS_OF - timedelta(days_ago), amount, category, mcc, balance


def ledger(*rows):
    return pl.DataFrame(rows, schema=list(LEDGER.items())[:6], orient="row")


def applying(*clients):
    return pl.DataFrame({"client_id": list(clients or "a"), "as_of": AS_OF})


def statement(*rows):
    """Client a's rows, each of days ago, amount, description and a dict of any other columns."""
    dicts = [
        {"client_id": "a", "date": AS_OF - timedelta(days_ago), "amount": amount, "description": text, **dict(*more)}
        for days_ago, amount, text, *more in rows
    ]
    return pl.DataFrame(dicts, schema=LEDGER)


def monthly(amount, text, first=10, months=6, **columns):
    return [(first + round(30.4 * month), amount, text, columns) for month in range(months)]


def features_of(frame, as_of=AS_OF, rules=CURRENT, **settings):
    """Client a's features by name."""
    definitions = FeatureDefinitions(rules, Categoriser.from_settings(FeatureSettings(**settings)))
    table = build_features(frame, pl.DataFrame({"client_id": ["a"], "as_of": as_of}), definitions)
    return dict(zip(COLUMNS, table.values[:, 0].tolist(), strict=True))


def features(*rows, **options):
    return features_of(ledger(*rows), **options)


@st.composite
def statements(draw, client="a"):
    """One account's rows in the order in which they happened, with running balances."""
    ages = st.one_of(st.integers(1, 4), st.sampled_from([30, 31, 90, 91, 180, 181]), st.integers(1, 400))
    cents = st.one_of(st.sampled_from([-10_000, 10_000, 0]), st.integers(-90_000, 90_000))
    categories = st.sampled_from([None, "salary", "loan", "casino", "groceries", "pharmacy", "savings"])
    drawn = draw(st.lists(st.tuples(ages, cents, categories), min_size=1, max_size=25))
    balance, rows = draw(st.integers(-50_000, 200_000)), []
    for age, amount, category in sorted(drawn, key=lambda each: -each[0]):
        balance += amount
        rows.append(row(age, amount / 100, category, balance=balance / 100, client=client))
    return rows

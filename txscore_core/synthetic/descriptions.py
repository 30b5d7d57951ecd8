"""A line of text for each payment, as the client's bank would print it."""

import tomllib
from functools import cache
from importlib.resources import files
from itertools import product
from string import Formatter
from typing import Any

import numpy as np
import polars as pl

from txscore_core.synthetic.habits import ALL_HABITS
from txscore_core.synthetic.payments import Payments

REAL_SHARE = 0.5  # Of the payees, for habits that have real chains.


def descriptions(random: np.random.Generator, payments: Payments, dates: pl.Series) -> pl.Series:
    words = _words()
    habits = [words["habits"][habit.category] for habit in ALL_HABITS]
    person, habit, people = payments.person, payments.habit, int(payments.person.max()) + 1
    # Each client keeps to one bank and town, and to a few payees for each habit.
    favourites = np.array([each.get("favourites", 1) for each in habits])
    names = [_payees(each) for each in habits]
    counts = np.array([len(each) for each in names])
    choice = random.integers(1 << 30, size=(people, len(habits), favourites.max()))
    payee = (np.cumsum(counts) - counts)[habit] + choice[person, habit, random.integers(favourites[habit])] % counts[
        habit
    ]
    banks = list(words["banks"].values())
    bank = random.integers(len(banks), size=people)
    towns = pl.Series([random.choice(banks[each]["towns"]).item() for each in bank])
    rows = pl.DataFrame(
        {
            "bank": bank[person],
            "way": pl.Series([each.get("by", "card") for each in habits]).gather(habit),
            "incoming": payments.amount > 0,
            "payee": pl.Series([name for each in names for name in each]).gather(payee),
            "town": towns.gather(person),
            "card": random.integers(1_000, 10_000, people)[person],
            "reference": random.integers(10**7, 10**8, len(person)),
            "day": dates.dt.day().cast(pl.String).str.zfill(2),
            "month": dates.dt.month().cast(pl.String).str.zfill(2),
        }
    ).with_row_index()
    parts = [
        part.select("index", description=_filled(banks[number][f"{way} {'in' if incoming else 'out'}"]))
        for (number, way, incoming), part in rows.partition_by("bank", "way", "incoming", as_dict=True).items()
    ]
    return pl.concat(parts).sort("index")["description"]


def _filled(template: str) -> pl.Expr:
    pieces = [(pl.lit(text), pl.col(name) if name else pl.lit("")) for text, name, _, _ in Formatter().parse(template)]
    return pl.concat_str(piece for pair in pieces for piece in pair)


def _payees(habit: dict[str, Any]) -> list[str]:
    """Invented names, and real ones repeated until they make up their share."""
    stems = _words()[habit.get("stems", "stems")]
    invented = [pattern.format(stem) for pattern, stem in product(habit.get("invented", []), stems)]
    real: list[str] = habit.get("real", [])
    return invented + real * max(1, round(len(invented) * REAL_SHARE / (1 - REAL_SHARE) / max(len(real), 1)))


@cache
def _words() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("descriptions.toml").read_text(encoding="utf-8"))

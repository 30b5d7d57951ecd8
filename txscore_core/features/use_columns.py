"""Inputs from an application column that the user named with `--use`."""

import re
from collections.abc import Collection, Iterator
from typing import Literal, Self

import numpy as np
import polars as pl

from txscore_core.arrays import Flags, Floats, Ints, ratio
from txscore_core.errors import InputError, option
from txscore_core.features.catalogue import EITHER, SAFER, Input
from txscore_core.features.table import FeatureTable
from txscore_core.ingest.values.codes import plain_word
from txscore_core.ingest.values.parsing import map_distinct
from txscore_core.records import Record
from txscore_core.schema import USE

MOST_LEVELS = 32
# A sum of money, such as a limit or an instalment, says most beside the applicant's own means.
# Name, feature, wording, and whether it needs balances.
MEANS = (
    ("income", "income_90d", "Monthly income", False),
    ("spending", "spending_90d", "Monthly spending", False),
    ("balance", "balance_last", "Latest balance", True),
    ("recent_balance", "balance_mean_30d", "Average balance in the last 30 days", True),
    ("mean_balance", "balance_mean_180d", "Average balance", True),
)
OF_LATEST_BALANCE = f"balance_to_{USE}"  # It swings with the day of the month, so no new model is offered it.
# Numbers alone cannot tell a sum of money from a bureau score, so the column's name must.
MONEY_WORDS = re.compile(
    "amount|amt|limit|principal|instal+ments?|(re)?payments?|price|rent|debts?|balance|deposit|exposure|requested|annuity"
    "|betrag|montant|importe|importo|bedrag"
)
INCOME_WORDS = re.compile("income|salary|wages?|earnings|savings")
NOT_MONEY_WORDS = re.compile(
    "score|rating|grade|count|number|num|no|n|rate|ratio|pct|percent|share|to|dti|term|days?|months|years|date|missed|late"
    "|id|code|type|flag|status|frequency|history"
)


class UseInputs(Record):
    name: str
    kind: Literal["number", "text"]
    levels: tuple[str, ...] = ()  # The commonest texts. Any other sets none of their inputs.
    is_money: bool = False
    always_given: bool  # Or so nearly always that no learner knows what a blank means.
    always_a_level: bool = False  # Likewise for a text that is none of `levels`.

    @classmethod
    def learn(
        cls, table: FeatureTable, name: str, rows: Ints, least_examples: int, money: Collection[str] | None
    ) -> Self:
        """`money` names the columns that are sums of money; with None, their names decide."""
        column = table.rows[USE + name].gather(rows)
        values = (column if column.dtype.is_numeric() else _as_words(column)).drop_nulls()
        given = len(rows) - len(values) < least_examples
        if not values.dtype.is_numeric():
            counts = dict(values.value_counts().iter_rows())
            commonest = sorted(counts, key=lambda text: (-counts[text], text))[:MOST_LEVELS]
            levels = tuple(text for text in commonest if counts[text] >= least_examples)
            others = len(values) - sum(counts[text] for text in levels)
            closed = bool(levels) and others < least_examples
            return cls(name=name, kind="text", levels=levels, always_given=given, always_a_level=closed)
        is_money = _is_named(name, MONEY_WORDS) if money is None else name_words(name) in map(name_words, money)
        return cls(name=name, kind="number", is_money=is_money, always_given=given)

    @property
    def family(self) -> str:
        return f"“{self.name}”"

    def inputs(self) -> Iterator[Input]:
        family = self.family
        if self.kind == "number":
            direction = SAFER if _is_named(self.name, INCOME_WORDS) else EITHER
            yield Input(name=USE + self.name, wording=family, family=family, unit="number", direction=direction)
        for level in self.levels:
            wording = f"{family} is “{level}”"
            yield Input(name=f"{USE}{self.name}={level}", wording=wording, family=family, unit="flag")
        for name, _, words, needs_balance in MEANS if self.is_money else ():
            yield Input(
                name=f"{name}_to_{USE}{self.name}",
                wording=f"{words} as a share of {family}",
                family=family,
                unit="share",
                direction=EITHER if name == "spending" else SAFER,
                needs_balance=needs_balance,
            )

    def is_lacking(self, table: FeatureTable, rows: Ints) -> Flags:
        """Whether each row has a blank, or an unknown text, of which training rows taught nothing."""
        column = table.rows[USE + self.name].gather(rows)
        lacking = column.is_null() & self.always_given
        if self.always_a_level:
            lacking |= ~_as_words(column).is_in(self.levels).fill_null(value=True)
        return lacking.to_numpy()

    def values(self, table: FeatureTable, rows: Ints) -> Iterator[Floats]:
        """The values of `inputs`, in the same order."""
        column = table.rows.get_column(USE + self.name, default=None)
        if column is None or (self.kind == "number" and column.dtype == pl.String):
            raise InputError(
                f"The model was trained with {option('use', self.name)}. "
                f"Give it applications that have this column, as {self.kind}."
            )
        if self.kind == "text":
            texts = _as_words(column.gather(rows))
            yield from ((texts == level).cast(pl.Float32).to_numpy() for level in self.levels)
            return
        numbers = column.cast(pl.Float64).to_numpy()[rows]
        numbers = np.where(np.abs(numbers) < 1e30, numbers, np.nan)  # Infinity, or too large for a learner.
        yield numbers
        for _, feature, _, _ in MEANS if self.is_money else ():
            yield ratio(table.feature(feature)[rows], numbers)


def name_words(name: str) -> list[str]:
    """The words of a column's name, such as `BureauScore2` or `loan_amount`."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def _is_named(name: str, kind: re.Pattern[str]) -> bool:
    words = name_words(name)
    return any(map(kind.fullmatch, words)) and not any(map(NOT_MONEY_WORDS.fullmatch, words))


def _as_words(column: pl.Series) -> pl.Series:
    """Spelled as ingest spells them, which a frame from Python may not be."""
    return map_distinct(column.cast(pl.String), plain_word, pl.String())

"""Inputs from an application column that the user named with `--use`."""

from collections.abc import Iterator
from typing import Literal, Self

import numpy as np
import polars as pl

from txscore_core.arrays import Flags, Floats, Ints, ratio
from txscore_core.errors import InputError
from txscore_core.features.catalogue import Input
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
    ("mean_balance", "balance_mean_180d", "Average balance", True),
)
LEAST_DISTINCT_SUMS = 20
LEAST_SHARE_OF_SPENDING = 0.05


class UseInputs(Record):
    name: str
    kind: Literal["number", "text"]
    levels: tuple[str, ...] = ()  # The commonest texts. Any other sets none of their inputs.
    is_money: bool = False
    always_given: bool  # Or so nearly always that no learner knows what a blank means.
    always_a_level: bool = False  # Likewise for a text that is none of `levels`.

    @classmethod
    def learn(cls, table: FeatureTable, name: str, rows: Ints, least_examples: int) -> Self:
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
        numbers, spending = values.to_numpy(), table.feature("spending_all")[rows]
        is_money = (
            values.n_unique() >= LEAST_DISTINCT_SUMS
            and numbers.min() >= 0
            and np.median(numbers) >= LEAST_SHARE_OF_SPENDING * np.median(spending)
        )
        return cls(name=name, kind="number", is_money=bool(is_money), always_given=given)

    @property
    def family(self) -> str:
        return f"“{self.name}”"

    def inputs(self) -> Iterator[Input]:
        family = self.family
        if self.kind == "number":
            yield Input(name=USE + self.name, wording=family, family=family, unit="number")
        for level in self.levels:
            wording = f"{family} is “{level}”"
            yield Input(name=f"{USE}{self.name}={level}", wording=wording, family=family, unit="flag")
        for name, _, words, needs_balance in MEANS if self.is_money else ():
            yield Input(
                name=f"{name}_to_{USE}{self.name}",
                wording=f"{words} as a share of {family}",
                family=family,
                unit="share",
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
                f"The model was trained with `--use {self.name}`. "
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


def _as_words(column: pl.Series) -> pl.Series:
    """Spelled as ingest spells them, which a frame from Python may not be."""
    return map_distinct(column.cast(pl.String), plain_word, pl.String())

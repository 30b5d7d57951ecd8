"""Inputs for each category or MCC group in a vocabulary: its rates, its share and its recency."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from txscore_core.arrays import Flags, Floats, InputMatrix, Ints, sums
from txscore_core.categories.categoriser import Categoriser
from txscore_core.categories.kinds import KINDS, OTHER, UNCATEGORISED
from txscore_core.features.catalogue import EITHER, RISKIER, SAFER, Direction, Input, Unit
from txscore_core.features.cycles import ALL_HISTORY, WINDOWS
from txscore_core.features.periods import observed_months
from txscore_core.features.table import FeatureTable, Kind
from txscore_core.features.vectors import Vocabulary
from txscore_core.records import Record
from txscore_core.settings.features import FeatureSettings

LONG_AGO = 365  # The recency of anything older, and of what never happened.
DISTRESS_FAMILIES = {"collections": "collections", "penalty": "penalty fees", "gambling": "gambling"}


@dataclass(frozen=True)
class Entries:
    """Some rows of `FeatureTable.categories`, signed so that a name's usual direction is positive."""

    table: FeatureTable
    positions: Ints
    owner: Ints  # The application's place in `observed_days`.
    observed_days: Ints
    sign: Floats

    def __getitem__(self, column: str) -> Floats:
        values: Floats = self.table.categories[column].to_numpy()[self.positions].astype(np.float32)
        return values

    def per_month(self, values: Floats, span: int = ALL_HISTORY) -> Floats:
        return values / observed_months(self.observed_days, span).astype(np.float32)[self.owner]

    def share(self) -> Floats:
        """Of all the money that moved in the same direction."""
        shares = np.zeros(len(self.positions), dtype=np.float32)
        for column, usual in (("money_in", self.sign > 0), ("money_out", self.sign < 0)):
            money = self.table.categories[column].to_numpy()[self.positions]
            total = sums(self.owner, money, len(self.observed_days))[self.owner]
            np.divide(money, total, out=shares, where=usual & (total > 0))
        return shares


@dataclass(frozen=True)
class Statistic:
    name: str
    wording: str  # {flow} is "spending on" or "receipts from".
    unit: Unit
    in_distress: Direction  # For spending with a role in DISTRESS_FAMILIES.
    formula: Callable[[Entries], Floats]
    when_absent: float = 0.0


def _recent_rate(days: int) -> Statistic:
    wording = f"Monthly {{flow}} {{name}} in the last {days} days"
    return Statistic(
        f"rate_{days}d", wording, "money", RISKIER, lambda e: e.per_month(e.sign * e[f"net_{days}d"], days)
    )


# fmt: off
STATISTICS = (
    Statistic("rate", "Monthly {flow} {name}", "money", RISKIER,
              lambda e: e.per_month(e.sign * (e["money_in"] - e["money_out"]))),
    *(_recent_rate(days) for days in WINDOWS),
    Statistic("share", "Share of {flow} {name}", "share", RISKIER, Entries.share),
    Statistic("count", "Transactions a month in {name}", "number", RISKIER, lambda e: e.per_month(e["cycle_count"])),
    Statistic("recency", "Time since the last transaction in {name}", "recency", SAFER,
              lambda e: np.minimum(e["recency"], LONG_AGO), when_absent=LONG_AGO),
)
# fmt: on


class CategoryInputs(Record):
    """`other` gets no input: it holds sensitive spending and income, whose nature must not move a score."""

    vocabulary: Vocabulary
    incoming: tuple[bool, ...]  # For each name, whether its money mostly comes in.
    always_given: bool  # Nearly every training row had a transaction under one of the names.
    from_column: bool = False  # And they had a column of categories, whose names a description does not give.

    @classmethod
    def learn(cls, table: FeatureTable, kind: Kind, rows: Ints, limit: int, min_applications: int) -> Self:
        vocabulary = Vocabulary.learn(table, kind, rows, limit=limit, min_applications=min_applications)
        entries, owner, column = vocabulary.locate(table, rows)
        gained = (table.categories["money_in"] > table.categories["money_out"]).to_numpy()[entries]
        votes = sums(column, gained - np.float32(0.5), len(vocabulary.columns))
        without = np.count_nonzero(~_has_any(vocabulary, owner, column, len(rows)))
        return cls(
            vocabulary=vocabulary,
            incoming=tuple((votes[:-1] > 0).tolist()),
            always_given=without < min_applications,
            from_column=kind == "category" and np.count_nonzero(~_categorised(table, rows)) < min_applications,
        )

    def is_lacking(self, table: FeatureTable, rows: Ints) -> Flags:
        """Whether each row has none of the names, unlike training rows."""
        if not self.always_given:
            return np.zeros(len(rows), dtype=np.bool_)
        _, owner, column = self.vocabulary.locate(table, rows)
        return ~_has_any(self.vocabulary, owner, column, len(rows)) | (self.from_column & ~_categorised(table, rows))

    def inputs(self, settings: FeatureSettings) -> Iterator[Input]:
        categoriser = Categoriser.from_settings(settings)
        for statistic, input_names in zip(STATISTICS, self._input_names, strict=True):
            for input_name, name, incoming in zip(input_names, self.vocabulary.names, self.incoming, strict=True):
                role = categoriser.category_role(name)
                role = KINDS[name].role if role == "ordinary" and name in KINDS else role
                distress = None if incoming else DISTRESS_FAMILIES.get(role)
                flow = "receipts from" if incoming else "spending on"
                yield Input(
                    name=input_name,
                    wording=statistic.wording.format(flow=flow, name=f"“{name}”"),
                    family=distress or name,
                    unit=statistic.unit,
                    direction=statistic.in_distress if distress else EITHER,
                    role=role,
                    incoming=incoming,
                )

    @property
    def input_names(self) -> list[str]:
        return [name for names in self._input_names for name in names]

    def fill(self, values: InputMatrix, places: Mapping[str, int], table: FeatureTable, rows: Ints) -> None:
        """Write each input into its row of `values`, and what has no place into the last row."""
        if places.keys().isdisjoint(self.input_names):
            return
        positions, owner, column = self.vocabulary.locate(table, rows)
        sign = np.array([*self.incoming, False], dtype=np.float32) * 2 - 1
        entries = Entries(table, positions, owner, table.rows["observed_days"].to_numpy()[rows], sign[column])
        for statistic, input_names in zip(STATISTICS, self._input_names, strict=True):
            place = np.array([*(places.get(name, -1) for name in input_names), -1], dtype=np.int32)
            if place.max() < 0:
                continue
            values[place] = statistic.when_absent
            values[place[column], owner] = statistic.formula(entries)

    @cached_property
    def _input_names(self) -> list[list[str]]:
        kind, names = self.vocabulary.kind, self.vocabulary.names
        return [[f"{kind}_{statistic.name}:{name}" for name in names] for statistic in STATISTICS]


def _categorised(table: FeatureTable, rows: Ints) -> Flags:
    return table.rows["categorised"].to_numpy()[rows]


def _has_any(vocabulary: Vocabulary, owner: Ints, column: Ints, applications: int) -> Flags:
    telling = np.array([name not in (OTHER, UNCATEGORISED) for name in vocabulary.columns])
    return np.bincount(owner[telling[column]], minlength=applications) > 0

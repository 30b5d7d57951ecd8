"""The result of the features step. It holds nothing learned, so every fold can share it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, Self, get_args

import numpy as np
import polars as pl

from txscore_core.arrays import Flags, Floats, Ints
from txscore_core.coded import CodedText
from txscore_core.features.catalogue import COLUMNS
from txscore_core.features.unknown_money import MONEY
from txscore_core.lazy import cached_property
from txscore_core.store import Artifact, Contents

Kind = Literal["category", "mcc_group"]
KINDS: tuple[Kind, ...] = get_args(Kind)

# One row per application and category or MCC group in which it has transactions.
CATEGORIES = pl.Schema(
    {
        "application": pl.UInt32(),
        "kind": pl.Enum(KINDS),
        "name": pl.Categorical(),
        "money_in": pl.Float64(),
        "money_out": pl.Float64(),
        "net_30d": pl.Float32(),
        "net_90d": pl.Float32(),
        "net_180d": pl.Float32(),
        "count": pl.UInt32(),
        "cycle_count": pl.Float32(),  # With streams in whole cycles, as the money is.
        "recency": pl.UInt32(),  # Days from the latest transaction to `as_of`.
    }
)


@dataclass(frozen=True)
class FeatureTable:
    """`rows` has one row per application, in order: its own columns and its counts.

    `values` has a row for each of the catalogue's COLUMNS and a column per application, or no rows
    in a table of vectors alone. As one array it costs a single applicant no more than one column
    would, and folds that load it share one copy in memory.
    """

    rows: pl.DataFrame
    categories: pl.DataFrame
    values: Floats = field(default_factory=lambda: np.empty((0, 0), dtype=np.float32))
    money: pl.DataFrame = field(default_factory=MONEY.to_frame)  # It names payees, so no model may keep it.

    def feature(self, name: str) -> Floats:
        values: Floats = self.values[COLUMNS[name]]
        return values

    @property
    def has_balance(self) -> Flags:
        return ~np.isnan(self.feature("balance_last"))

    @cached_property
    def entry_names(self) -> CodedText:
        return CodedText.of(self.categories["name"])

    def entries(self, kind: Kind, rows: Ints | None = None) -> tuple[Ints, Ints]:
        """The rows of `categories` of one kind for the applications at `rows`, and each one's place in `rows`."""
        numbers = self.rows["application"].to_numpy()
        chosen = numbers if rows is None else numbers[rows]
        place = np.full(int(numbers.max(initial=0)) + 1, -1, dtype=np.int32)
        place[chosen] = np.arange(len(chosen))
        owner = place[self.categories["application"].to_numpy()]
        entries = np.flatnonzero((self.categories["kind"].to_physical().to_numpy() == KINDS.index(kind)) & (owner >= 0))
        return entries, owner[entries]

    @classmethod
    def concat(cls, tables: Sequence[Self]) -> Self:
        """Join the tables of shards whose applications were numbered together."""
        rows = pl.concat([table.rows for table in tables]).sort("application")
        values = np.empty((len(tables[0].values), len(rows)), dtype=np.float32)
        for table in tables if len(values) else ():
            values[:, np.searchsorted(rows["application"], table.rows["application"])] = table.values
        categories = pl.concat([table.categories for table in tables])
        return cls(rows, categories, values, pl.concat([table.money for table in tables]))

    def contents(self) -> Contents:
        frames = {f"{name}.parquet": getattr(self, name) for name in ("rows", "categories", "money")}
        return {**frames, "values.npy": self.values}

    @classmethod
    def load(cls, stored: Artifact) -> Self:
        rows, categories, money = (stored.frame(f"{name}.parquet") for name in ("rows", "categories", "money"))
        return cls(rows, categories, stored.array("values.npy"), money)

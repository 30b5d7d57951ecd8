"""The result of the features step. It holds nothing learned, so every fold can share it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self, get_args

import polars as pl

from txscore_core.features.arrays import Flags
from txscore_core.store import Contents

Kind = Literal["category", "mcc_group"]
KINDS: tuple[Kind, ...] = get_args(Kind)

# One row per application and category or MCC group in which it has transactions.
CATEGORIES = pl.Schema(
    {
        "application": pl.UInt32,
        "kind": pl.Enum(KINDS),
        "name": pl.Categorical(),
        "money_in": pl.Float64,
        "money_out": pl.Float64,
        "net_30d": pl.Float32,
        "net_90d": pl.Float32,
        "net_180d": pl.Float32,
        "count": pl.UInt32,
        "recency": pl.UInt32,  # Days from the latest transaction to `as_of`.
    }
)


@dataclass(frozen=True)
class FeatureTable:
    """`rows` has one row per application, in order: its own columns, its counts, and its features."""

    rows: pl.DataFrame
    categories: pl.DataFrame

    @property
    def has_balance(self) -> Flags:
        return self.rows["balance_last"].is_not_nan().to_numpy()

    @classmethod
    def concat(cls, tables: Sequence[Self]) -> Self:
        """Join the tables of shards whose applications were numbered together."""
        return cls(
            pl.concat([table.rows for table in tables]).sort("application"),
            pl.concat([table.categories for table in tables]),
        )

    def contents(self) -> Contents:
        return {"rows.parquet": self.rows, "categories.parquet": self.categories}

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(
            *(pl.read_parquet(folder / f"{name}.parquet", glob=False) for name in ("rows", "categories"))
        )

"""Client vectors: sums per category and per MCC group, and the vocabulary that makes them columns."""

from collections.abc import Iterable
from typing import Self

import numpy as np
import polars as pl
from pydantic import BaseModel, ConfigDict

from txscore_core.features.arrays import Floats, Ints, distinct, sums
from txscore_core.features.history import MONEY_UNIT, WINDOWS, Coded, Cut, History
from txscore_core.features.roles import OTHER
from txscore_core.features.table import CATEGORIES, FeatureTable, Kind
from txscore_core.settings.features import FeatureSettings


def build_vectors(
    ledger: pl.DataFrame,
    applications: pl.DataFrame | None,
    settings: FeatureSettings,
    *,
    fold_sensitive: bool = False,
) -> FeatureTable:
    """The cut and the sums alone, by default with every category under its own name."""
    cut = Cut(ledger, applications, settings.model_copy(update={"fold_sensitive": fold_sensitive}))
    return FeatureTable(cut.applications, stacked(category_sums(cut, batch) for batch in cut.batches()))


def stacked(batches: Iterable[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat([pl.DataFrame(schema=CATEGORIES), *batches])


def category_sums(cut: Cut, history: History) -> pl.DataFrame:
    numbers = cut.applications["application"].to_numpy()[history.positions]
    kinds: dict[Kind, Coded] = {"category": history.category, "mcc_group": history.mcc_group}
    return stacked(_sums(history, numbers, kind, text) for kind, text in kinds.items() if any(text.names))


def _sums(history: History, numbers: Ints, kind: Kind, text: Coded) -> pl.DataFrame:
    cell, cells = distinct(history.owner * len(text.names) + text.codes)
    owner, code = np.divmod(cells, len(text.names))
    spans = len(WINDOWS) + 1
    slot = (history.window + (history.amount < 0) * np.int8(spans)) * np.int64(len(cells)) + cell
    money_in, money_out = sums(slot, history.amount, 2 * spans * len(cells)).reshape(2, spans, -1)
    net = np.cumsum(money_in + money_out, axis=0) / MONEY_UNIT
    recency = np.full(len(cells), history.age.max())
    np.minimum.at(recency, cell, history.age)
    columns = {
        "application": numbers[owner],
        "kind": pl.Series([kind], dtype=CATEGORIES["kind"]).new_from_index(0, len(cells)),
        "name": pl.Series(text.names, dtype=CATEGORIES["name"]).gather(code),
        "money_in": money_in.sum(axis=0) / MONEY_UNIT,
        "money_out": np.abs(money_out.sum(axis=0)) / MONEY_UNIT,
        **{f"net_{days}d": net[window] for window, days in enumerate(WINDOWS)},
        "count": np.bincount(cell),
        "recency": recency,
    }
    return pl.DataFrame(columns, schema=CATEGORIES).drop_nulls("name")


class Vocabulary(BaseModel):
    """The categories, or the MCC groups, that have a column of their own. The rest fall into `other`."""

    model_config = ConfigDict(frozen=True)

    kind: Kind
    names: tuple[str, ...]

    @classmethod
    def learn(
        cls,
        table: FeatureTable,
        kind: Kind,
        rows: Ints | None = None,
        *,
        limit: int | None = None,
        min_applications: int = 1,
    ) -> Self:
        """Keep the names that most of the applications at positions `rows` have."""
        seen = table.categories["name"].filter(
            (table.categories["kind"] == kind).to_numpy() & (_row_of_entry(table, rows) >= 0)
        )
        counts = sorted((-count, name) for name, count in seen.value_counts().iter_rows() if name != OTHER)
        common = [name for count, name in counts if -count >= min_applications]
        return cls(kind=kind, names=tuple(sorted(common[:limit])))

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.names, OTHER)

    def locate(self, table: FeatureTable, rows: Ints | None = None) -> tuple[Ints, Ints, Ints]:
        """The entries of `table.categories` that belong in the matrix, with the row and column of each."""
        row = _row_of_entry(table, rows)
        entries = np.flatnonzero((table.categories["kind"] == self.kind).to_numpy() & (row >= 0))
        column = table.categories["name"].cast(pl.Enum(self.names), strict=False).to_physical()
        return entries, row[entries], column.cast(pl.Int32).fill_null(len(self.names)).to_numpy()[entries]

    def matrix(self, table: FeatureTable, value: str | pl.Expr, rows: Ints | None = None) -> Floats:
        """`value` summed into a row per application and a column for each of `columns`."""
        entries, row, column = self.locate(table, rows)
        values = table.categories.select(value).to_series().to_numpy()[entries]
        height, width = len(table.rows if rows is None else rows), len(self.columns)
        return sums(row * np.int64(width) + column, values, height * width).reshape(height, width)


def _row_of_entry(table: FeatureTable, rows: Ints | None) -> Ints:
    """For each entry of `table.categories`, its application's place in `rows`, or -1."""
    numbers = table.rows["application"].to_numpy()
    chosen = numbers if rows is None else numbers[rows]
    place = np.full(int(numbers.max(initial=0)) + 1, -1, dtype=np.int32)
    place[chosen] = np.arange(len(chosen))
    return place[table.categories["application"].to_numpy()]

"""Client vectors: sums per category and per MCC group, and the vocabulary that makes them columns."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Self

import numpy as np
import polars as pl

from txscore_core.arrays import Floats, Ints, distinct, sums
from txscore_core.categories.categoriser import Categoriser
from txscore_core.categories.kinds import OTHER
from txscore_core.coded import CodedText
from txscore_core.features.history import WINDOWS, Histories, SortedLedger
from txscore_core.features.table import CATEGORIES, KINDS, FeatureTable, Kind
from txscore_core.records import Record
from txscore_core.schema import MONEY_UNIT
from txscore_core.settings.features import FeatureSettings


def build_vectors(
    ledger: pl.DataFrame,
    applications: pl.DataFrame | None,
    settings: FeatureSettings,
    *,
    fold_sensitive: bool = False,
) -> FeatureTable:
    """The sums alone, by default with every category under its own name."""
    categoriser = Categoriser.from_settings(settings.model_copy(update={"fold_sensitive": fold_sensitive}))
    ordered = SortedLedger(ledger, applications, categoriser)
    parts = [part for history in ordered.batches() for part in category_sums(history)]
    return FeatureTable(ordered.applications, stacked(parts))


def stacked(parts: Sequence[pl.DataFrame]) -> pl.DataFrame:
    return reduce(pl.DataFrame.vstack, parts) if parts else pl.DataFrame(schema=CATEGORIES)


def category_sums(history: Histories) -> Iterator[pl.DataFrame]:
    for kind in KINDS:
        if text := history.named_by(kind):
            yield _sums(history, kind, text)


def _sums(history: Histories, kind: Kind, text: CodedText) -> pl.DataFrame:
    cell, cells = distinct(history.owner * len(text.names) + text.codes)
    owner, code = np.divmod(cells, len(text.names))
    spans = len(WINDOWS) + 1
    slot = (history.window + (history.amount < 0) * np.int8(spans)) * np.int64(len(cells)) + cell
    money_in, money_out = sums(slot, history.amount, 2 * spans * len(cells)).reshape(2, spans, -1)
    net = np.cumsum(money_in + money_out, axis=0) / MONEY_UNIT
    recency = np.full(len(cells), history.age.max())
    np.minimum.at(recency, cell, history.age)
    named = code < len(text.names) - 1
    numeric = {
        "money_in": money_in.sum(axis=0) / MONEY_UNIT,
        "money_out": np.abs(money_out.sum(axis=0)) / MONEY_UNIT,
        **{f"net_{days}d": net[window].astype(np.float32) for window, days in enumerate(WINDOWS)},
        "count": np.bincount(cell).astype(np.uint32),
        "recency": recency.astype(np.uint32),
    }
    return pl.DataFrame(
        [
            pl.Series("application", history.numbers[owner[named]]),
            pl.Series("kind", [kind], CATEGORIES["kind"]).new_from_index(0, int(named.sum())),
            pl.Series("name", text.names, CATEGORIES["name"])[code[named]],
            *(pl.Series(name, values[named]) for name, values in numeric.items()),
        ]
    )


class Vocabulary(Record):
    """The categories, or the MCC groups, that have a column of their own. The rest fall into `other`."""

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
        seen = table.entry_names.take(table.entries(kind, rows)[0])
        counts = np.bincount(seen.codes)
        commonest = (
            seen.names[code] for code in np.argsort(-counts, kind="stable") if counts[code] >= min_applications
        )
        common = [name for name in commonest if name and name != OTHER]
        return cls(kind=kind, names=tuple(sorted(common[:limit])))

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.names, OTHER)

    def locate(self, table: FeatureTable, rows: Ints | None = None) -> tuple[Ints, Ints, Ints]:
        """The entries of `table.categories` that belong in the matrix, with the row and column of each."""
        entries, row = table.entries(self.kind, rows)
        known: dict[str | None, int] = {name: column for column, name in enumerate(self.names)}
        column = np.array([known.get(name, len(known)) for name in table.entry_names.names], dtype=np.int32)
        return entries, row, column[table.entry_names.codes[entries]]

    def matrix(self, table: FeatureTable, value: str | pl.Expr, rows: Ints | None = None) -> Floats:
        """`value` summed into a row per application and a column for each of `columns`."""
        entries, row, column = self.locate(table, rows)
        values = table.categories.select(value).to_series().to_numpy()[entries]
        height, width = len(table.rows if rows is None else rows), len(self.columns)
        return sums(row * np.int64(width) + column, values, height * width).reshape(height, width)

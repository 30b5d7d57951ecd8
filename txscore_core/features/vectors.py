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
from txscore_core.features.cycles import WINDOWS
from txscore_core.features.definitions import FeatureRules
from txscore_core.features.history import Histories, batches
from txscore_core.features.row_codes import RowCodes
from txscore_core.features.sorted_ledger import SortedLedger
from txscore_core.features.table import CATEGORIES, KINDS, FeatureTable, Kind
from txscore_core.records import Record
from txscore_core.schema import MONEY_UNIT
from txscore_core.settings.features import FeatureSettings


def build_vectors(ledger: pl.DataFrame, applications: pl.DataFrame | None, settings: FeatureSettings) -> FeatureTable:
    """The plain sums alone, for the studies: every category is under its own name, and each row counts once."""
    ordered = SortedLedger(ledger, applications, skips_unobserved=False)
    codes = RowCodes.of(Categoriser.from_settings(settings).apply(ordered.frame), for_inputs=False)
    parts = [part for rows in batches(ordered, codes, finds_patterns=False) for part in category_sums(rows, codes)]
    return FeatureTable(ordered.applications, stacked(parts))


def stacked(parts: Sequence[pl.DataFrame]) -> pl.DataFrame:
    return reduce(pl.DataFrame.vstack, parts) if parts else pl.DataFrame(schema=CATEGORIES)


def category_sums(rows: Histories, codes: RowCodes, rules: FeatureRules | None = None) -> Iterator[pl.DataFrame]:
    category, group = codes.category.take(rows.entry), codes.mcc_group.take(rows.entry)
    if rules and rules.pools_income:
        # Wages from a shop must not offset what was spent in shops. Nor is a transfer what its words suggested.
        past = rows.past
        pooled = np.flatnonzero(rules.is_income(past) | (past.role != codes.role.take(rows.entry)))
        category.codes[pooled], group.codes[pooled] = category.names.index(OTHER), group.names.index(None)
    for kind, names in zip(KINDS, (category, group), strict=True):
        if names.codes.min() < names.names.index(None):
            yield _sums(rows, kind, names, rules.least_recency if rules else 0)


def _sums(rows: Histories, kind: Kind, text: CodedText, least_recency: int) -> pl.DataFrame:
    past = rows.past
    cell, cells = distinct(past.owner * len(text.names) + text.codes)
    owner, code = np.divmod(cells, len(text.names))
    (money,) = rows.by_window((past.amount < 0) * len(cells) + cell, 2 * len(cells), past.amount)
    money_in, money_out = money[:, : len(cells)], money[:, len(cells) :]
    net = (money_in[:-1] + money_out[:-1]) / MONEY_UNIT
    recency = np.full(len(cells), past.calendar_age.max())
    np.minimum.at(recency, cell, past.calendar_age)
    count, beyond = np.bincount(cell), sums(cell[rows.cycles.rows], rows.cycles.shares[-1] - 1, len(cells))
    numeric = {
        "money_in": money_in[-1] / MONEY_UNIT,
        "money_out": np.abs(money_out[-1]) / MONEY_UNIT,
        **{f"net_{days}d": net[window].astype(np.float32) for window, days in enumerate(WINDOWS)},
        "count": count.astype(np.uint32),
        "cycle_count": (count + beyond).astype(np.float32),
        "recency": np.maximum(recency, least_recency).astype(np.uint32),
    }
    named = np.flatnonzero(code < len(text.names) - 1)
    return pl.DataFrame(
        [
            pl.Series("application", rows.numbers[owner[named]]),
            pl.Series("kind", [kind], CATEGORIES["kind"]).new_from_index(0, len(named)),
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

"""What each column holds, file by file, judged by its cells alone."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

import polars as pl

from txscore_core.ingest.formats.table import RawTable
from txscore_core.ingest.values import shapes
from txscore_core.ingest.values.parsing import MISSING, as_text
from txscore_core.ingest.vocabulary import phrases

# A column is of a kind if this share of its filled cells are. The rest may be summary lines, or mistakes.
MOST = 0.8
# A column with more distinct values than this does not hold flags, statuses or a client's accounts.
FEW = 12


class CellKind(Enum):
    EMPTY = auto()
    DATE = auto()
    MONEY = auto()
    WHOLE_NUMBER = auto()
    FLAG = auto()
    STATUS = auto()
    CURRENCY = auto()
    TEXT = auto()


class Content(NamedTuple):
    """Counts of one column's cells, over one file's rows that have a date."""

    rows: int
    filled: int
    distinct: int
    dates: int
    numbers: int
    money: int
    nonzero: int
    negative: int
    debit_flags: int
    credit_flags: int
    booked: int
    not_booked: int
    currencies: int
    letters: int
    variety: int

    @property
    def kind(self) -> CellKind:
        most = MOST * self.filled
        if not self.filled:
            return CellKind.EMPTY
        if self.dates >= most:
            return CellKind.DATE
        if self.numbers >= most:
            return CellKind.MONEY if self.money else CellKind.WHOLE_NUMBER
        if self.debit_flags + self.credit_flags == self.filled:
            return CellKind.FLAG
        if self.not_booked and 2 * (self.booked + self.not_booked) >= self.filled:
            return CellKind.STATUS
        return CellKind.CURRENCY if self.currencies == self.filled else CellKind.TEXT


def contents(
    table: RawTable, columns: Sequence[int], rows_per_file: int | None
) -> Iterator[tuple[int, dict[int, Content]]]:
    """Each file that has dated rows, with the content of these columns in its first rows."""
    dated = [table.roles["date"]] if "date" in table.roles else columns
    texts = pl.DataFrame({str(at): as_text(table.cells.to_series(at)) for at in {*columns, *dated}})
    rows = texts.with_columns(table.places).lazy()
    if rows_per_file:
        rows = rows.filter(pl.col("row") < pl.col("row").min().over("file") + rows_per_file)
    has_date = pl.any_horizontal(
        pl.col(str(at)).str.contains(r"\d" if "date" in table.roles else shapes.DATE) for at in dated
    )
    sample = rows.filter(has_date).collect(engine="in-memory")
    cells = sample.unpivot([str(at) for at in columns], index="file", variable_name="at", value_name="text")
    counts = cells.group_by("file", "at", "text").len().with_columns(pl.col("len").cast(pl.Int64))
    marks = _marks(pl.col("plain"), pl.col("is_number"))
    sums = (
        counts.lazy()
        .with_columns(plain=pl.col("text").str.normalize("NFKC").str.strip_chars())
        .with_columns(is_number=pl.col("plain").str.contains(shapes.NUMBER))
        .with_columns(**marks)
        .group_by("file", "at")
        .agg(
            (pl.col(*marks) * pl.col("len")).sum(),
            rows=pl.col("len").sum(),
            distinct=pl.col("filled").sum(),
            variety=pl.col("letters").sum(),
        )
    )
    found: dict[int, dict[int, Content]] = {}
    for file, at, *numbers in sums.select("file", pl.col("at").cast(int), *Content._fields).sort("at").collect().rows():
        found.setdefault(file, {})[at] = Content(*numbers)
    yield from found.items()


def _marks(text: pl.Expr, is_number: pl.Expr) -> dict[str, pl.Expr]:
    word = text.str.to_lowercase()
    # A spreadsheet's whole numbers arrive as 12.0.
    is_money = is_number & text.str.contains(shapes.MONEY) & ~text.str.contains(r"^\d+\.0$")
    not_booked = [word for status in ("pending", "failed", "cancelled") for word in phrases("statuses", status)]
    marks = {
        "filled": ~word.is_in(MISSING),
        "dates": text.str.contains(shapes.DATE),
        "numbers": is_number,
        "money": is_money,
        "nonzero": is_number & text.str.contains("[1-9]"),
        "negative": is_number & text.str.contains(r"[-(\u2212]"),
        "debit_flags": word.is_in(phrases("flags", "debit")),
        "credit_flags": word.is_in([*phrases("flags", "credit"), "+"]),
        "booked": word.is_in(phrases("statuses", "booked")),
        "not_booked": word.is_in(not_booked),
        "currencies": text.is_in(shapes.CODES.split("|")),
        "letters": pl.when(~is_number).then(text).str.replace_all(r"\PL+", "").str.len_chars(),
    }
    return {name: mark.cast(pl.Int64).fill_null(0) for name, mark in marks.items()}

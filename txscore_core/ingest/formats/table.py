"""What every file format is read into."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from statistics import mode

import polars as pl

from txscore_core.errors import InputError
from txscore_core.ingest.layout.layout import Layout
from txscore_core.lazy import cached_property

# A file larger than this is read a piece at a time.
PIECE_BYTES = 32 << 20
PIECE_ROWS = 1_000_000
# Marks a workbook's number cell in a column of text, since its point is a decimal mark for certain.
NUMBER_CELL = "="
# A column that is true on rows with more cells than the header, where there are such rows.
OVERLONG = "overlong"
MAX_SLIPPED_SHARE = 0.5


@dataclass(frozen=True)
class RowRun:
    """A run of rows from one file. `first_row` counts from 1, as a spreadsheet does."""

    file: int
    first_row: int
    rows: int
    titles: Sequence[Sequence[str]] = ()
    """The rows above the header."""


@dataclass(frozen=True)
class RawTable:
    """Rows of one layout from one or more files. Columns are named by position, and may be text."""

    layout: Layout
    cells: pl.DataFrame
    runs: Sequence[RowRun]

    @staticmethod
    def joined(tables: Sequence["RawTable"]) -> "RawTable":
        cells = pl.concat([table.cells for table in tables], how="diagonal", rechunk=len(tables) > 1)
        return RawTable(tables[0].layout, cells, [run for table in tables for run in table.runs])

    def only(self, files: Collection[int]) -> "RawTable":
        cells = self.cells.filter(self.places["file"].is_in(list(files)))
        return RawTable(self.layout, cells, [run for run in self.runs if run.file in files])

    def sample(self, rows: pl.Series) -> "RawTable":
        """Some rows, for trying readings on. The `runs` then only name the files."""
        table = replace(self, cells=self.cells.filter(rows))
        vars(table)["places"] = self.places.filter(rows)
        return table

    def under(self, layout: Layout) -> "RawTable":
        table = replace(self, layout=layout)
        vars(table)["places"] = self.places
        return table

    @cached_property
    def roles(self) -> dict[str, int]:
        return dict(self.layout.roles)

    @cached_property
    def places(self) -> pl.DataFrame:
        """The `file` and `row` of each row of cells."""
        bounds = [(run.file, run.first_row, run.first_row + run.rows) for run in self.runs if run.rows]
        runs = pl.DataFrame(bounds, dict.fromkeys(["file", "first", "end"], pl.UInt32), orient="row")
        rows = pl.int_ranges("first", "end", dtype=pl.UInt32)
        return runs.lazy().select("file", row=rows).explode("row").collect(engine="in-memory")

    @cached_property
    def overlong(self) -> pl.Series:
        """The rows with more cells than the header, which an unquoted separator may have shifted."""
        marked = self.cells.get_column(OVERLONG, default=pl.repeat(False, self.cells.height, eager=True))
        names = self.layout.names[:-1] if self.layout.balance_in_titles else self.layout.names
        if not self.layout.separator or names[-1] or not any(names):
            return marked.fill_null(False)
        # A trailing separator leaves a nameless column, into which a few rows' last numbers may slip.
        spare = max(at for at, name in enumerate(names) if name) + 1
        if spare in (at for role, at in self.layout.roles if role != "type"):
            return marked.fill_null(False)
        filled = pl.nth(spare).str.contains(r"^[^\pL]*\d[^\pL]*$").fill_null(False)
        slipped = filled & (filled.mean().over(self.places["file"]) <= MAX_SLIPPED_SHARE)
        return marked.fill_null(False) | self.cells.select(slipped).to_series()

    def column(self, role: str) -> pl.Series:
        return self.cells.to_series(self.roles[role])

    def title(self, role: str) -> str:
        return self.layout.title(self.roles[role])


@dataclass(frozen=True)
class RefusedFile:
    file: int
    error: InputError


def typed_table(file: int, rows: pl.DataFrame, source: str) -> RawTable:
    """From a format that knows its fields: columns are named for their roles, and money in is positive.

    Besides the roles of a header there are `card`, and `stated`, which is "opening" or "closing" on a row that only
    states a balance. An opening balance stands before its statement's rows, and a closing one after them.
    """
    roles = tuple((name, at) for at, name in enumerate(rows.columns))
    cells = rows.rename({name: str(at) for name, at in roles})
    return RawTable(Layout(names=tuple(rows.columns), roles=roles, source=source), cells, [RowRun(file, 1, len(rows))])


def text_cells(rows: Sequence[Sequence[str]], width: int) -> pl.DataFrame:
    """Marks the rows that are too long. Trailing separators are on every row; an unquoted one lengthens its own."""
    usual = max(width, mode(map(len, rows))) if rows else width
    overlong = [any(map(str.strip, row[width if len(row) <= usual else 0 :])) for row in rows]
    columns = [[row[at] or None if at < len(row) else None for row in rows] for at in range(width)]
    cells = pl.DataFrame(columns, dict.fromkeys(positions(width), pl.String), orient="col")
    return cells.with_columns(pl.Series(OVERLONG, overlong)) if any(overlong) else cells


def positions(width: int) -> list[str]:
    return [str(position) for position in range(width)]

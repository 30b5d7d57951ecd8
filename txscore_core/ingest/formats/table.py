"""What every file format is read into."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from txscore_core.errors import InputError
from txscore_core.ingest.layout.header import Layout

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
        names = self.layout.names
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


def positions(width: int) -> list[str]:
    return [str(position) for position in range(width)]

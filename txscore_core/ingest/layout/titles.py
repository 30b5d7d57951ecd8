"""Opening and closing balances that stand above the header become rows, so that they can prove the rest."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from txscore_core.ingest.formats.table import OVERLONG, RawTable, RowRun
from txscore_core.ingest.layout.non_transactions import CLOSING, OPENING, balance_label
from txscore_core.ingest.values.parsing import as_text
from txscore_core.ingest.values.shapes import is_date, is_number


def files_with_title_balances(table: RawTable) -> set[int]:
    if not table.roles.keys().isdisjoint(["balance", "client_id"]):
        return set()
    return {run.file for run in table.runs if run.titles and _balances(run.titles)}


def with_title_balances(table: RawTable) -> RawTable:
    """The table with a balance column of its own, which has these two rows of each file and no others."""
    width, date = len(table.layout.names), str(table.roles["date"])
    body = table.cells.with_columns(as_text(table.cells[date]))
    frames, runs, start = [], [], 0
    for run in table.runs:
        for label, (row, number) in _balances(run.titles).items():
            frames.append(pl.DataFrame({date: [label], str(width): [number]}))
            runs.append(RowRun(run.file, row, 1))
        frames.append(body.slice(start, run.rows))
        runs.append(replace(run, titles=[cells for cells in run.titles if not _balance(cells)]))
        start += run.rows
    cells = pl.concat([body.clear(), *frames], how="diagonal")
    layout = table.layout.changed(names=(*table.layout.names, ""), roles=(*table.layout.roles, ("balance", width)))
    in_order = sorted(cells.columns, key=lambda name: width + 1 if name == OVERLONG else int(name))
    return RawTable(layout.changed(balance_in_titles=True), cells.select(in_order), runs)


def _balances(titles: Sequence[Sequence[str]]) -> dict[str, tuple[int, str]]:
    """The row and the number of each, if there is just one of each."""
    found = [(one[0], (row, one[1])) for row, cells in enumerate(titles, 1) if (one := _balance(cells))]
    return dict(found) if sorted(label for label, _ in found) == [CLOSING, OPENING] else {}


def _balance(cells: Sequence[str]) -> tuple[str, str] | None:
    filled = [cell.strip() for cell in cells if cell.strip() and not is_date(cell)]
    label = balance_label(filled[0]) if len(filled) > 1 else None
    return (label, filled[1]) if label and is_number(filled[1]) else None

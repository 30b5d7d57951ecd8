"""Reads back a ledger that `inspect` wrote. Its accounts were put together and checked then, and are not again."""

from dataclasses import replace

import polars as pl

from txscore_core.ingest.formats.table import RawTable
from txscore_core.ingest.own_outputs import LEDGER_COLUMNS
from txscore_core.ingest.values.amounts import parse_numbers
from txscore_core.ingest.values.parsing import as_text
from txscore_core.schema import EXPORTED
from txscore_core.tables import FORMULA_START

SOURCE = "txscore"
KEPT_ROLES = ("client_id", "date", "amount", "category", "mcc", "description")


def as_exported(table: RawTable) -> RawTable:
    """Its balance is a client's total, so that and what else was concluded travel apart, in `exported`."""
    names, cells = table.layout.names, table.cells
    if table.layout.separator:  # The apostrophe that kept a spreadsheet from running the text.
        cells = cells.with_columns(pl.col(pl.String).str.replace(f"^'{FORMULA_START[1:]}", "${1}"))

    def column(name: str) -> pl.Series:
        return as_text(cells.to_series(names.index(name)) if name in names else pl.Series([None] * len(cells)))

    def flag(name: str) -> pl.Expr:
        return pl.lit(column(name)).str.to_lowercase() == "true"

    concluded = pl.struct(
        account=column("account"),
        balance=parse_numbers(cells.to_series(names.index("balance")))["value"],
        unreconciled=column("unreconciled"),
        unobserved_days=column("unobserved_days").cast(pl.Float64, strict=False),
        checked=flag("checked"),
    )
    added = {
        "card": flag("card"),
        "status": pl.when(flag("failed")).then(pl.lit("failed")),
        "exported": concluded.cast(EXPORTED, strict=False),
    }
    cells = cells.select(
        pl.nth(range(len(names))),
        *(value.alias(str(at)) for at, value in enumerate(added.values(), len(names))),
        *cells.columns[len(names) :],
    )
    roles = [(role, LEDGER_COLUMNS.index(role)) for role in KEPT_ROLES]
    roles += [(role, at) for at, role in enumerate(added, len(names))]
    return replace(
        table, layout=table.layout.changed(names=(*names, *added), roles=tuple(roles), source=SOURCE), cells=cells
    )

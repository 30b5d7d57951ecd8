"""Parsed rows, from which the ledger is made."""

import polars as pl

from txscore_core.ingest.layout.conventions import Corrections
from txscore_core.ingest.layout.corrected import corrected
from txscore_core.schema import EXPORTED, LEDGER

AS_WRITTEN = {name: kind for name, kind in LEDGER.items() if name not in ("unreconciled", "unobserved_days", "checked")}
# A row with an unreadable value stays, with no amount, to tell whose it was.
ROWS = pl.Schema(
    {
        "file": pl.UInt32(),
        "row": pl.UInt32(),
        **AS_WRITTEN,
        **{f"other_{name}": LEDGER[name] for name in ("date", "amount", "balance")},
        "currency": pl.String(),
        "stated": pl.Enum(["opening", "closing"]),  # A statement's own balance, and no transaction.
        "directed": pl.Boolean(),
        "against": pl.Boolean(),
        "exported": EXPORTED,
    }
)


def compact(rows: pl.DataFrame) -> pl.DataFrame:
    """ROWS, less the empty columns."""
    filled = {column.name for column in rows if column.null_count() < rows.height} | {"file", "client_id"}
    return pl.DataFrame([rows[name].cast(kind) for name, kind in ROWS.items() if name in filled])


def readable(rows: pl.LazyFrame, corrections: Corrections) -> pl.LazyFrame:
    """The rows of the clients whose files all could be read, as they were meant."""
    rows = rows.drop_nulls("client_id")
    if corrections.unreadable_clients:
        rows = rows.filter(~pl.col("client_id").is_in(corrections.unreadable_clients))
    return corrected(rows, corrections).select("file", "row", "stated", "exported", *AS_WRITTEN)


def ledger_columns() -> list[pl.Expr]:
    """The LEDGER's columns, in which an exported ledger keeps what it said."""
    kept = {field.name for field in EXPORTED.fields}
    return [pl.coalesce(pl.col("exported").struct[name], name) if name in kept else pl.col(name) for name in LEDGER]

"""From parsed rows to the ledger: applies a reading, and counts what it leaves."""

from dataclasses import dataclass
from datetime import date

import polars as pl

from txscore_core.ingest.layout.conventions import Corrections
from txscore_core.ingest.layout.corrected import corrected
from txscore_core.ingest.ledger.overlaps import copies, overlapping_clients, spans
from txscore_core.schema import LEDGER

# Parsed rows. One with an unreadable value stays, with no amount, to tell whose it was.
ROWS = pl.Schema(
    {
        "file": pl.UInt32(),
        "row": pl.UInt32(),
        **{name: kind for name, kind in LEDGER.items() if name not in ("unreconciled", "unobserved_days")},
        **{f"other_{name}": LEDGER[name] for name in ("date", "amount", "balance")},
        "currency": pl.String(),
        "stated": pl.Enum(["opening", "closing"]),  # A statement's own balance, and no transaction.
        "directed": pl.Boolean(),
        "against": pl.Boolean(),
    }
)


@dataclass(frozen=True)
class Tally:
    clients: int
    rows: int
    copies: int
    first: date | None
    last: date | None


def readable(rows: pl.LazyFrame, reading: Corrections) -> pl.LazyFrame:
    """The `file`, `account` and LEDGER columns of the clients whose files all could be read."""
    rows = rows.drop_nulls("client_id").filter(pl.col("stated").is_null())
    if reading.unreadable_clients:
        rows = rows.filter(~pl.col("client_id").is_in(reading.unreadable_clients))
    return (
        corrected(rows, reading)
        .with_columns(
            account=pl.col("account").str.tail(4).str.zfill(4),  # All that a masked export shows.
            unreconciled=pl.lit(None, pl.String),
            unobserved_days=pl.lit(None, pl.Int32),
        )
        .select("file", *LEDGER)
    )


def ledger_of(rows: pl.LazyFrame, *, may_overlap: bool) -> pl.DataFrame:
    """The LEDGER of readable rows, with what overlapping exports share counted once, and one balance a client."""
    from txscore_core.ingest.ledger.accounts import with_total_balances  # A cached run loads no NumPy.

    frame = rows.collect(engine="in-memory")
    if may_overlap and len(clients := overlapping_clients(spans(frame.lazy()))):
        frame = frame.filter(~pl.int_range(pl.len(), dtype=pl.UInt32).is_in(copies(frame, clients).implode()))
    return with_total_balances(frame).select(*LEDGER)


def tally(rows: pl.LazyFrame) -> Tally:
    """What `ledger_of` would give. Unless files overlap, it reads only three columns."""
    found = spans(rows)
    clients = overlapping_clients(found)
    repeated = len(copies(rows.collect(), clients)) if len(clients) else 0
    counts = found.select(
        pl.col("client_id").n_unique(), pl.col("rows").sum(), pl.col("first").min(), pl.col("last").max()
    )
    total_clients, total_rows, first, last = counts.row(0)
    return Tally(total_clients, total_rows - repeated, repeated, first, last)

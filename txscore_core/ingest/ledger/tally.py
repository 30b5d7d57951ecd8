"""One pass over a shard: counts its rows, and combines the files of the clients who need it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import polars as pl

from txscore_core.errors import private
from txscore_core.ingest.ledger.sources import MAX_ACCOUNTS
from txscore_core.ingest.ledger.stored import store_part
from txscore_core.ingest.summary import SHOWN_PROBLEMS
from txscore_core.store import Store

CLIENT = pl.col("client_id")
# A layout's balances were never meant to add up if they do not for most of at least so many clients.
LEAST_CLIENTS = 10


@dataclass
class Tally:
    clients: int = 0
    rows: int = 0
    copies: int = 0
    first: date | None = None
    last: date | None = None
    with_balances: Counter[str] = field(default_factory=Counter)  # Clients, by layout.
    breaks: pl.DataFrame = field(default_factory=pl.DataFrame)
    combined: str | None = None  # The key of the ledger of the clients whose parsed rows are not their ledger.


def tally_shard(store: Store, rows: pl.LazyFrame, files: pl.DataFrame) -> Tally:
    from txscore_core.ingest.ledger.screening import SCREENED, screen  # A cached run loads no NumPy.

    screened = rows.select(SCREENED).collect(engine="in-memory")
    if screened.is_empty():
        return Tally()
    sources = screen(screened, files)
    tally = _count(sources, files)
    if sources["plain"].all():
        return tally
    from txscore_core.ingest.ledger.combining import combine

    chosen = CLIENT.is_in(sources["client_id"].filter(~sources["plain"]).unique().implode())
    ledger, tally.copies, tally.breaks = combine(rows.filter(chosen).collect(engine="in-memory"), files)
    tally.rows -= tally.copies
    # A client with one statement, whose rows only came in another order, needs no ledger of their own.
    several = sources.filter(CLIENT.is_duplicated() | pl.col("has_stated"))["client_id"]
    noted = ledger.filter(pl.col("unreconciled").is_not_null() | (pl.col("checked") != pl.col("balance").is_not_null()))
    ledger = ledger.filter(CLIENT.is_in(several.append(noted["client_id"]).implode()))
    tally.combined = store_part(store, [ledger]) if len(ledger) else None
    return tally


def _count(sources: pl.DataFrame, files: pl.DataFrame) -> Tally:
    clients, rows, first, last = (
        sources.filter(pl.col("rows") > 0)
        .select(
            CLIENT.n_unique(),
            pl.col("rows").sum(),
            pl.col("first").min().cast(pl.Date),
            pl.col("last").max().cast(pl.Date),
        )
        .row(0)
    )
    checked = sources.filter("has_balances", pl.col("first") < pl.col("last"))
    layouts = checked.select(CLIENT, files["layout"].gather(checked["file"])).unique()["layout"]
    return Tally(clients, rows, 0, first, last, Counter(dict(layouts.value_counts().rows())))


def whether_balances_add_up(tallies: Sequence[Tally]) -> dict[str, bool]:
    """For each layout of a training portfolio that has balances. A warehouse's extracts often do not."""
    clients = sum((tally.with_balances for tally in tallies), Counter[str]())
    broken = Counter(layout for tally in tallies if len(tally.breaks) for layout in tally.breaks["layout"])
    return {layout: count < LEAST_CLIENTS or 2 * broken[layout] <= count for layout, count in sorted(clients.items())}


def describe_breaks(tallies: Sequence[Tally]) -> list[str]:
    if not (found := [tally.breaks for tally in tallies if len(tally.breaks)]):
        return []
    return [*map(_describe, pl.concat(found).sort("path", "row").head(SHOWN_PROBLEMS).iter_rows(named=True))]


def _describe(found: dict[str, Any]) -> str:
    if (miss := found["miss"]) is None:
        what = f"the client has more accounts at one time than the limit of {MAX_ACCOUNTS}"
    else:
        size, way = private(f"{abs(miss):,.2f}"), "higher" if miss > 0 else "lower"
        what = f"on {private(found['since'])} the balance is {size} {way} than the transactions explain"
    outcome = f"Client {private(found['client_id'])} gets no PD after {private(found['date'])}"
    return f"{private(found['path'])}, row {found['row']}: {what}. {outcome}."

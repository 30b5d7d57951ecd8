"""One pass over the parsed rows: counts them, and combines the files of the clients who need it."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import polars as pl

from txscore_core.errors import private
from txscore_core.ingest.layout.conventions import Corrections
from txscore_core.ingest.ledger.rows import readable
from txscore_core.ingest.ledger.sources import MAX_ACCOUNTS
from txscore_core.ingest.ledger.stored import ParsedRows, spans, store_part
from txscore_core.ingest.summary import SHOWN_PROBLEMS
from txscore_core.runner import side_by_side
from txscore_core.store import Store

CLIENT = pl.col("client_id")
# A layout's balances were never meant to add up if they do not for most of at least so many clients.
LEAST_CLIENTS = 10


@dataclass
class Tally:
    clients: int = 0
    rows: int = 0
    copies: int = 0
    dates: list[date] = field(default_factory=list)  # Among them are the first and the last.
    with_balances: Counter[str] = field(default_factory=Counter)  # Clients, by layout.
    breaks: list[pl.DataFrame] = field(default_factory=list)
    combined: list[tuple[int, str]] = field(default_factory=list)  # A shard, and the key of its combined ledger.

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(**{name: mine + vars(other)[name] for name, mine in vars(self).items()})

    def balances_add_up(self) -> dict[str, bool]:
        """For each layout of a training portfolio that has balances. A warehouse's extracts often do not."""
        broken = Counter(layout for found in self.breaks for layout in found["layout"])
        counts = sorted(self.with_balances.items())
        return {layout: count < LEAST_CLIENTS or 2 * broken[layout] <= count for layout, count in counts}

    def first_breaks(self) -> list[str]:
        shown = pl.concat(self.breaks).sort("path", "row").head(SHOWN_PROBLEMS).to_dicts() if self.breaks else []
        return [*map(_describe, shown)]


def tally_ledger(store: Store, parsed: ParsedRows, corrections: Corrections, files: pl.DataFrame) -> Tally:
    from txscore_core.ingest.ledger.screening import SCREENED, screen  # A cached run loads no NumPy.

    buckets = spans(parsed.shards)

    def of_shard(shard: int) -> Tally:
        tally, rows = Tally(), readable(parsed.scan(store, buckets[shard]), corrections)
        if (screened := rows.select(SCREENED).collect(engine="in-memory")).is_empty():
            return tally
        _count(tally, sources := screen(screened, files), files)
        del screened
        if not sources["plain"].all():
            ledger = _combine(tally, rows, sources.filter(~pl.col("plain").all().over("client_id")), files)
            tally.combined += [(shard, store_part(store, [ledger]))] if len(ledger) else []
        return tally

    return sum(side_by_side(of_shard, range(parsed.shards)), Tally())


def _count(tally: Tally, sources: pl.DataFrame, files: pl.DataFrame) -> None:
    sources = sources if sources["rows"].min() else sources.filter(pl.col("rows") > 0)
    tally.clients += sources["client_id"].n_unique()
    tally.rows += int(sources["rows"].sum())
    tally.dates += pl.Series([sources["first"].min(), sources["last"].max()], dtype=pl.Date).drop_nulls().to_list()
    if (is_checked := sources["has_balances"] & (sources["first"] < sources["last"])).any():
        checked = sources.select(CLIENT, files["layout"].gather(sources["file"])).filter(is_checked).unique()
        tally.with_balances.update(dict(checked["layout"].value_counts().rows()))


def _combine(tally: Tally, rows: pl.LazyFrame, sources: pl.DataFrame, files: pl.DataFrame) -> pl.DataFrame:
    """The ledger of the clients of `sources`, less those with one statement that turns out to be as it should."""
    from txscore_core.ingest.ledger.combining import combine

    chosen = rows.filter(CLIENT.is_in(sources["client_id"].unique().implode()))
    ledger, copies, breaks = combine(chosen.collect(engine="in-memory"), files)
    tally.rows -= copies
    tally.copies += copies
    tally.breaks.append(breaks)
    several = sources.filter(CLIENT.is_duplicated() | pl.col("has_stated"))["client_id"]
    noted = ledger.filter(pl.col("unreconciled").is_not_null() | (pl.col("checked") != pl.col("balance").is_not_null()))
    return ledger.filter(CLIENT.is_in(several.append(noted["client_id"]).implode()))


def _describe(found: dict[str, Any]) -> str:
    if (miss := found["miss"]) is None:
        what = f"the client has more accounts at one time than the limit of {MAX_ACCOUNTS}"
    else:
        size, way = private(f"{abs(miss):,.2f}"), "higher" if miss > 0 else "lower"
        what = f"on {private(found['since'])} the balance is {size} {way} than the transactions explain"
    outcome = f"Client {private(found['client_id'])} gets no PD after {private(found['date'])}"
    return f"{private(found['path'])}, row {found['row']}: {what}. {outcome}."

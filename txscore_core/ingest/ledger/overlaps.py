"""Drops the rows that overlapping exports of one account share, so that they count once.

*Twins* are rows of two files with the same date and amount. Each source is compared only with those that still
hold a twin of one of its rows. The later of two copies stays, so a year of daily exports takes one comparison each.
"""

import numpy as np
import polars as pl

from txscore_core.arrays import Flags, Ints, opens_run
from txscore_core.ingest.ledger.sources import DAY, MAX_ACCOUNTS, are_different
from txscore_core.ingest.ledger.twins import TEXTS, Pair, RowArrays


def without_copies(rows: pl.DataFrame) -> pl.DataFrame:
    """`rows` are by source and date. `too_many` is set where more accounts than the limit have twins."""
    has_twin = (pl.col("export").min() != pl.col("export").max()).over("client", "date", "amount")
    clients = rows.select(pl.col("client").filter(has_twin).unique()).to_series()
    if clients.is_empty():
        return rows
    own = _in_order(rows.with_row_index("at").filter(pl.col("client").is_in(clients.implode())))
    is_kept, too_many = np.ones(len(rows), dtype=np.bool_), np.zeros(len(rows), dtype=np.bool_)
    is_kept[own["at"].to_numpy()], too_many[own["at"].to_numpy()] = _compare_sources(own)
    return rows.with_columns(too_many=too_many).filter(is_kept)


def _in_order(rows: pl.DataFrame) -> pl.DataFrame:
    """Sources in the order in which they start, and with each row the place of the last `twin` before it."""
    details = pl.struct(*TEXTS).hash()
    on_first_day = DAY.min() == DAY
    rows = rows.with_columns(details=(details // 2**40).cast(pl.Int64)).with_columns(
        first=DAY.min().over("source"),
        fewer=-on_first_day.sum().cast(pl.Int64).over("source"),
        content=pl.col("details").filter(on_first_day).sum().over("source"),
    )
    rows = rows.sort("client", "first", "fewer", "content", "export", "account", "date", "amount", "details", "balance")
    # The nth equal fare of one file matches the nth of another.
    key = pl.struct("client", "date", "amount", nth=pl.int_range(pl.len()).over("source", "date", "amount")).hash()
    rows = rows.with_columns(key=key, twin=pl.int_range(pl.len()))
    return rows.with_columns(pl.col("twin").shift(fill_value=-1).over("key"))


def _compare_sources(frame: pl.DataFrame) -> tuple[Flags, Flags]:
    """Which rows are kept, and at which a client passes the limit."""
    rows, twin, client = RowArrays(frame), frame["twin"].to_numpy(writable=True), frame["client"].to_numpy()
    opens = opens_run(frame["source"].to_numpy())
    source, edges = np.cumsum(opens) - 1, [*np.flatnonzero(opens).tolist(), len(frame)]
    export, number = (frame[name].filter(opens).to_list() for name in ("export", "account"))
    is_kept = np.ones(len(frame), dtype=np.bool_)
    is_matched, too_many = ~is_kept, ~is_kept
    given_up = None
    for later in np.unique(source[twin >= 0]).tolist():
        own = range(edges[later], edges[later + 1])
        if client[own.start] == given_up:
            continue
        if (held := _held_twins(own, twin, is_kept)) is None:
            too_many[own.start], given_up = True, client[own.start]
            continue
        for earlier in np.unique(source[held])[::-1].tolist():
            if export[earlier] != export[later] and not are_different(number[earlier], number[later]):
                pair = Pair(rows, range(edges[earlier], edges[earlier + 1]), own)
                chosen = pair.are_copies() & is_kept[pair.old] & ~is_matched[pair.new]
                is_matched[pair.new[chosen]] = True
                is_kept[np.where(pair.new_stays(), pair.old, pair.new)[chosen]] = False
    return is_kept, too_many


def _held_twins(own: range, twin: Ints, is_kept: Flags) -> Ints | None:
    """Follows each row's twins back, and unlinks those that were dropped. None where there are too many."""
    found = list[Ints]()
    places: Ints = np.arange(own.start, own.stop)
    while len(found) <= MAX_ACCOUNTS:
        places = places[twin[places] >= 0]
        if len(stale := places[~is_kept[twin[places]]]):
            twin[stale] = twin[twin[stale]]
            continue
        found.append(places := twin[places])
        if not len(places):
            return np.concatenate(found)
    return None

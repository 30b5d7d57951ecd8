"""Finds, in one quick pass, the clients whose rows are their ledger already. Most clients' are."""

import numpy as np
import polars as pl

from txscore_core.arrays import Flags, Floats, Ints, opens_run, stable_order
from txscore_core.ingest.ledger.closing_balance import closing_balances
from txscore_core.ingest.ledger.sources import MISSING_DAYS
from txscore_core.ingest.runs import groups_of, run_starts
from txscore_core.schema import MONEY_UNIT

SOURCE = ("client_id", "file", "account")
SCREENED = (*SOURCE, "date", "amount", "balance", "stated")
HALF_CENT = 0.005


def screen(rows: pl.DataFrame, files: pl.DataFrame) -> pl.DataFrame:
    """For each source: `client_id`, `file`, `rows`, `first`, `last`, `has_balances`, and whether it is `plain`.

    A client's rows are their ledger if all their sources are plain: each adds up, and takes up where the last stopped.
    """
    sources, starts = _runs(rows)
    repeats = sources["client_id"].n_unique() < len(sources)
    if repeats:
        number, distinct = groups_of(rows.select(SOURCE))
        if len(distinct) < len(sources):
            rows = rows[stable_order(number)]
            sources, starts = _runs(rows)
    day, ends = rows["date"].to_physical().to_numpy(), np.append(starts[1:], len(rows))
    stated = np.add.reduceat(_present(rows["stated"]), starts, dtype=np.int64)
    has_balances = np.logical_or.reduceat(_present(rows["balance"]), starts)
    opening, closing = np.full((2, len(starts)), np.nan)
    if has_balances.any():
        amount, balance = rows["amount"].to_numpy(), rows["balance"].to_numpy()
        opening, closing = _proved_in_order(amount, balance, starts, ends)
        is_complete = np.logical_and.reduceat(~np.isnan(balance), starts)
        if (again := np.isnan(opening) & is_complete & (stated == 0)).any():
            own, counts = np.repeat(again, ends - starts), (ends - starts)[again]
            opening[again], closing[again] = _proved_by_day(day[own], amount[own], balance[own], counts)
    is_checked = files["checked"].fill_null(True).to_numpy()[sources["file"].to_numpy()] & has_balances
    found = {
        "rows": ends - starts - stated,
        "first": np.minimum.reduceat(day, starts),
        "last": np.maximum.reduceat(day, starts),
        "has_stated": stated > 0,
        "has_balances": has_balances,
        "is_checked": is_checked,
        "opening": opening,
        "closing": closing,
        "plain": (stated == 0) & ~(is_checked & np.isnan(opening)),
    }
    sources = pl.DataFrame(sources.to_dict() | found)
    return _with_joins_checked(sources) if repeats else sources


def _present(column: pl.Series) -> Flags:
    if column.null_count() in (0, len(column)):
        return np.full(len(column), not column.null_count())
    return column.is_not_null().to_numpy()


def _runs(rows: pl.DataFrame) -> tuple[pl.DataFrame, Ints]:
    starts = run_starts(keys := rows.select(SOURCE))
    return keys[starts], starts


def _proved_in_order(amount: Floats, balance: Floats, starts: Ints, ends: Ints) -> tuple[Floats, Floats]:
    """Each source's opening and closing balance; NaN unless its rows add up, from the top or from the bottom."""
    change = np.diff(balance, prepend=0.0)

    def adds_up(miss: Floats) -> Flags:
        holds = np.abs(miss) < HALF_CENT
        holds[starts] = True
        return np.logical_and.reduceat(holds, starts)

    down = adds_up(change - amount)
    either = down if down.all() else down | adds_up(change + np.roll(amount, 1))
    oldest, newest = np.where(down, [starts, ends - 1], [ends - 1, starts])
    return np.where(either, balance[oldest] - amount[oldest], np.nan), np.where(either, balance[newest], np.nan)


def _proved_by_day(day: Ints, amount: Floats, balance: Floats, counts: Ints) -> tuple[Floats, Floats]:
    """The same for rows in any order and for rounded balances. `counts` are the rows of each source."""
    keys = np.repeat(np.arange(len(counts)) << 32, counts) + (day - day.min())
    order = stable_order(keys)
    keys, amount, balance = keys[order], np.rint(amount[order] * MONEY_UNIT), np.rint(balance[order] * MONEY_UNIT)
    opens_day = opens_run(keys)
    closing, is_clear = closing_balances(opens_day, amount, balance)
    source, net = keys[opens_day] >> 32, np.add.reduceat(amount, np.flatnonzero(opens_day))
    first = np.flatnonzero(opens_run(source))
    last = np.append(first[1:], len(source)) - 1
    so_far = np.cumsum(net.clip(-(2**62), 2**62).astype(np.int64))  # It may wrap round, which differences forgive.
    opening = closing - (so_far - so_far[first][source]) - net[first][source]
    opening = np.where(is_clear, opening, opening[first][source])
    spread = np.maximum.reduceat(opening, first) - np.minimum.reduceat(opening, first)
    holds = (spread <= MONEY_UNIT) & is_clear[first] & is_clear[last]
    return np.where(holds, opening[first], np.nan) / MONEY_UNIT, np.where(holds, closing[last], np.nan) / MONEY_UNIT


def _with_joins_checked(sources: pl.DataFrame) -> pl.DataFrame:
    def same(name: str) -> pl.Expr:
        return pl.col(name).eq_missing(pl.col(name).shift())

    pause, opening = pl.col("first") - pl.col("last").shift(), pl.col("opening")
    meets = ((opening - pl.col("closing").shift()).abs() < HALF_CENT) & (opening.abs() > HALF_CENT)
    follows = pl.when("is_checked").then(meets).otherwise(pause <= MISSING_DAYS)
    joins = (pause > 0) & same("account") & same("is_checked") & same("has_balances") & follows
    return sources.sort("client_id", "first").with_columns(pl.col("plain") & (~same("client_id") | joins))

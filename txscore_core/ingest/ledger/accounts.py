"""Gives a client with several accounts one balance: their total at the end of each day.

A *source* is the rows under one account number or, where there is none, in one file. Several sources
may be one account, such as two cards with one running balance, or the statements of two months.
"""

from collections.abc import Sequence
from datetime import date
from itertools import groupby
from typing import NamedTuple

import numpy as np
import polars as pl

from txscore_core.ingest.ledger.closing_balance import closing_balances
from txscore_core.ingest.ledger.overlaps import overlapping_clients, spans
from txscore_core.schema import MONEY_UNIT

ROUNDING = MONEY_UNIT // 2  # Balances this close are the same one.
AMOUNT, BALANCE, DAY = pl.col("amount"), pl.col("balance"), pl.col("date")


class Source(NamedTuple):
    client_id: str
    source: int
    first: date
    last: date
    early_balance: float
    late_balance: float
    numbered: bool
    meets: list[int]  # The sources from whose balance this one starts.


def with_total_balances(rows: pl.DataFrame) -> pl.DataFrame:
    """`rows` has `file`, `account` and the LEDGER columns. Those of a client with one account stay as written."""
    if rows["balance"].null_count() == len(rows) or not len(clients := _may_have_several(rows)):
        return rows
    own = _by_source(rows, clients)
    own = own.join(_accounts(own), on="source", how="left")
    own = own.filter(pl.col("account_id").drop_nulls().n_unique().over("client_id") > 1)
    if own.is_empty():
        return rows
    totals = own.join(_daily_totals(own.drop_nulls("account_id")), on=["client_id", "date"], how="left")
    # Until the second account appears, the rows stay as written, so that it cannot change an earlier score.
    opened = own.drop_nulls("balance").group_by("client_id", "account_id").agg(DAY.min())
    second = opened.group_by("client_id").agg(second=DAY.sort().get(1))
    totals = totals.join(second, on="client_id").filter(pl.col("second") <= DAY)
    return rows.with_columns(rows["balance"].clone().scatter(totals["place"], totals["total"]))


def _may_have_several(rows: pl.DataFrame) -> pl.Series:
    """The clients with several account numbers, or with files that cover the same days."""
    clients = rows["client_id"].clear()
    if rows["account"].null_count() < len(rows):
        numbers = rows.select("client_id", "account").unique()["client_id"]
        clients.append(numbers.filter(numbers.is_duplicated()))
    if rows["file"].min() != rows["file"].max():
        clients.append(overlapping_clients(spans(rows.lazy())))
    return clients


def _by_source(rows: pl.DataFrame, clients: pl.Series) -> pl.DataFrame:
    """The rows of `clients` with their `place` in `rows`, their `source`, and money in MONEY_UNITs."""
    own = rows.select("file", "account", "client_id", "date", "amount", "balance").with_row_index("place")
    own = own.filter(pl.col("client_id").is_in(clients.implode()))
    # A file without a balance for each of its days may be a part of any other, so such files are one source.
    is_whole = BALANCE.is_not_null().any().over("client_id", "file", "date")
    own = own.with_columns((pl.col("amount", "balance") * MONEY_UNIT).round(), is_whole=is_whole)
    is_own_source = pl.col("account").is_null() & pl.col("is_whole").all().over("client_id", "file")
    own = own.with_columns(file=pl.when(is_own_source).then("file"))
    return own.with_columns(source=pl.col("place").min().over("client_id", "account", "file"))


def _accounts(rows: pl.DataFrame) -> pl.DataFrame:
    """For each `source` that states balances, the `account_id` of the account to which it belongs."""
    stated = rows.drop_nulls("balance")
    sources = (
        stated.group_by("client_id", "source")
        .agg(
            first=DAY.min(),
            last=DAY.max(),
            early_balance=BALANCE.filter(DAY.min() == DAY).min(),
            late_balance=BALANCE.filter(DAY.max() == DAY).min(),
            numbered=pl.col("account").is_not_null().any(),
        )
        .join(_meetings(stated), on="source", how="left")
        .sort("client_id", "first", "last", "early_balance", "late_balance")
        .with_columns(pl.col("meets").fill_null([]))
    )
    account_of: dict[int, int] = {}
    in_order = map(Source._make, sources.select(Source._fields).iter_rows())
    for _, of_client in groupby(in_order, key=lambda each: each.client_id):
        for account in _grouped(list(of_client)):
            account_of |= {each.source: account[0].source for each in account}
    return pl.DataFrame(list(account_of.items()), {"source": pl.UInt32, "account_id": pl.UInt32}, orient="row")


def _meetings(stated: pl.DataFrame) -> pl.DataFrame:
    """For each `source`, the others that held, on its first day, a balance from which it starts."""
    opening = stated.filter(DAY.min().over("source") == DAY)
    # A balance follows its own row, or else is the day's closing one repeated on every row.
    starts = pl.concat(
        opening.select("client_id", "source", first=DAY, start=BALANCE - back, same_day=same_day)
        for back, same_day in ((AMOUNT, False), (AMOUNT.sum().over("source"), False), (0, True))
    )
    # Every new account starts from nothing, so that says nothing.
    starts = starts.filter(pl.col("start").abs() > ROUNDING)
    near = pl.concat(starts.with_columns(band=pl.col("start") // ROUNDING + step) for step in (-1, 0, 1))
    days = stated.select("source", "date").unique().sort("source", "date")
    held = stated.join(days.with_columns(until=DAY.shift(-1).over("source")), on=["source", "date"])
    held = held.select("client_id", "date", "until", "balance", other="source", band=BALANCE // ROUNDING)
    first = pl.col("first")
    return (
        near.join(held, on=["client_id", "band"])
        .filter(
            (BALANCE - pl.col("start")).abs() < ROUNDING,
            first.is_between(DAY, pl.col("until").fill_null(first)),
            (first == DAY) | ~pl.col("same_day"),
        )
        .group_by("source")
        .agg(meets=pl.col("other").unique())
    )


def _grouped(sources: Sequence[Source]) -> list[list[Source]]:
    """One client's sources, which come in order of their first day, by account."""
    accounts: list[list[Source]] = []
    for source in sources:
        same = [account for account in accounts if any(_meet(source, other) for other in account)]
        if not same and (ended := [account for account in accounts if _may_resume(source, account)]):
            same = [min(ended, key=lambda account: abs(account[-1].late_balance - source.early_balance))]
        accounts = [account for account in accounts if account not in same]
        accounts.append([*(other for account in same for other in account), source])
    return accounts


def _meet(one: Source, other: Source) -> bool:
    return one.source in other.meets or other.source in one.meets


def _may_resume(source: Source, account: Sequence[Source]) -> bool:
    """Unless numbers tell them apart, a statement that starts after another has ended follows it."""
    told_apart = source.numbered and any(other.numbered for other in account)
    return not told_apart and all(other.last <= source.first and other.first < source.first for other in account)


def _daily_totals(rows: pl.DataFrame) -> pl.DataFrame:
    """For each client and day, the `total`. An account counts from its first stated balance, never before."""
    stated = rows.drop_nulls("balance").sort("account_id", "date")
    opens_day = stated.select(pl.struct("account_id", "date").is_first_distinct()).to_series()
    closing, settled = closing_balances(*map(np.asarray, (opens_day, stated["amount"], stated["balance"])))
    closes = stated.select("account_id", "date").filter(opens_day).with_columns(closing=closing, settled=settled)
    days = rows.group_by("client_id", "account_id", "date").agg(AMOUNT.sum())
    days = days.join(closes, on=["account_id", "date"], how="left").sort("account_id", "date")
    # A day that does not settle its own balance carries on from the last one that did.
    so_far = AMOUNT.cum_sum()
    offset = pl.col("closing") - so_far
    level = so_far + pl.coalesce(pl.when("settled").then(offset).forward_fill(), offset.forward_fill())
    days = days.with_columns(level=level.over("account_id")).drop_nulls("level")
    change = pl.col("level") - pl.col("level").shift(fill_value=0).over("account_id")
    changes = days.with_columns(change=change).group_by("client_id", "date").agg(pl.col("change").sum())
    total = pl.col("change").cum_sum().over("client_id") / MONEY_UNIT
    return changes.sort("client_id", "date").select("client_id", "date", total=total)

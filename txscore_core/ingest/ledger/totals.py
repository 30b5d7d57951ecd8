"""Gives a client with several accounts one balance: their total at the end of each day."""

import numpy as np
import polars as pl

from txscore_core.ingest.ledger.closing_balance import closing_balances
from txscore_core.ingest.ledger.sources import DAY
from txscore_core.schema import MONEY_UNIT


def with_total_balances(rows: pl.DataFrame, handovers: pl.DataFrame) -> pl.DataFrame:
    """While only one account counts, the rows stay as written."""
    account = pl.col("account_id")
    own = rows.select("client", "account_id", "date", (pl.col("amount", "balance") * MONEY_UNIT).round())
    own = own.drop_nulls("account_id").filter((account.min() != account.max()).over("client"))
    if own.is_empty():
        return rows
    levels = _levels(own).with_columns(counts=pl.lit(1))
    ended = handovers.select(account_id="ended", date=DAY, level=0.0, counts=pl.lit(0))
    ended = ended.join(levels.select("client", "account_id").unique(), on="account_id")
    changes = pl.concat([ended, levels], how="diagonal").sort("account_id", "date", "counts")
    figures = pl.col("level", "counts")
    totals = (
        changes.with_columns(figures - figures.shift(fill_value=0).over("account_id"))
        .group_by("client", "date")
        .agg(figures.sum())
        .sort("client", "date")
        .with_columns(figures.cum_sum().over("client"))
    )
    # A row of an account that states no balance takes the total of the last day that has one.
    days = rows.select("client", "date").unique().sort("date")
    totals = days.join_asof(totals.sort("date"), on="date", by="client", check_sortedness=False)
    totals = totals.filter(pl.col("counts") > 1).select("client", "date", total=(pl.col("level") / MONEY_UNIT).round(4))
    rows = rows.join(totals, on=["client", "date"], how="left", maintain_order="left")
    return rows.with_columns(balance=pl.coalesce("total", "balance"))


def _levels(rows: pl.DataFrame) -> pl.DataFrame:
    """Each account's `level` at the end of each of its days."""
    stated = rows.drop_nulls("balance").sort("account_id", "date")
    opens_day = stated.select(pl.struct("account_id", "date").is_first_distinct()).to_series()
    closing, is_clear = closing_balances(*map(np.asarray, (opens_day, stated["amount"], stated["balance"])))
    closes = stated.select("account_id", "date").filter(opens_day).with_columns(closing=closing, is_clear=is_clear)
    days = rows.group_by("client", "account_id", "date").agg(pl.col("amount").sum())
    days = days.join(closes, on=["account_id", "date"], how="left").sort("account_id", "date")
    # A day that does not show its own closing balance carries on from the last one that did.
    so_far = pl.col("amount").cum_sum()
    offset = pl.col("closing") - so_far
    level = so_far + pl.coalesce(pl.when("is_clear").then(offset).forward_fill(), offset.forward_fill())
    return days.select("client", "account_id", "date", level=level.over("account_id")).drop_nulls("level")

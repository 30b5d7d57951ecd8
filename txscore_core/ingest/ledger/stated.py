"""Uses the opening and closing balances that statements state in rows of their own."""

import polars as pl

from txscore_core.ingest.ledger.sources import DAY

AMOUNT, BALANCE, STATED = pl.col("amount"), pl.col("balance"), pl.col("stated")


def apply_stated_balances(rows: pl.DataFrame) -> pl.DataFrame:
    """The transactions alone, by source and date, with the number of their `statement`.

    A statement with no running balance gets one, which `is_derived` if it has only one end to go by.
    On its first and last row, `miss` is how much higher the balance turns out than the transactions explain.
    """
    if rows["stated"].null_count() == len(rows):
        rows = rows.with_columns(statement="source", miss=pl.lit(None, pl.Float64), is_derived=False)
        return rows.sort("client", "source", "date", maintain_order=True)
    opens, closes = STATED.eq_missing("opening"), STATED.eq_missing("closing")
    # A lone pair may stand anywhere, such as in a summary above the rows.
    passed = STATED.is_null().cum_sum()
    turns_page = (closes & opens.shift(-1) & (passed > 0) & (passed < passed.max())).any()
    has_several = ((opens.sum() > 1) | (closes.sum() > 1) | turns_page).over("source")
    starts = pl.col("source").is_first_distinct() | has_several & (opens | closes.shift(fill_value=False))
    rows = rows.with_columns(statement=starts.cum_sum()).with_columns(
        opening=BALANCE.filter(opens).first().over("statement"),
        closing=BALANCE.filter(closes).last().over("statement"),
    )
    rows = rows.filter(STATED.is_null()).sort("client", "source", DAY, maintain_order=True)
    rows = rows.with_columns(so_far=AMOUNT.cum_sum().over("statement"), net=AMOUNT.sum().over("statement"))
    so_far, counted_back = pl.col("so_far"), pl.col("closing") - pl.col("net")
    running = (pl.coalesce("opening", counted_back) + so_far).round(4)
    has_none = BALANCE.count().over("statement") == 0
    is_derived = has_none & (pl.col("opening") + pl.col("closing")).is_null()
    rows = rows.with_columns(balance=pl.when(has_none).then(running).otherwise(BALANCE), is_derived=is_derived)

    def least(miss: pl.Expr) -> pl.Expr:
        """Whatever the order within a day, some row's balance shows the opening one."""
        return miss.sort_by(miss.abs(), nulls_last=True).first().over("statement")

    at_start = pl.when(pl.col("statement").is_first_distinct()).then(least(BALANCE - so_far - pl.col("opening")))
    at_end = pl.when(pl.col("statement").is_last_distinct()).then(least(counted_back - (BALANCE - so_far)))
    miss = at_start.fill_null(0) + at_end.fill_null(0)
    return rows.with_columns(miss=miss).drop("opening", "closing", "so_far", "net")

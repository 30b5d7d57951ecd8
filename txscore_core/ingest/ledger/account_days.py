"""What each of an account's days says about its opening balance, in whatever order the day's rows come.

A day's closing balance, less all the amounts so far, is the opening balance. So every day must agree on it.
"""

import polars as pl

from txscore_core.ingest.ledger.sources import DAY, MISSING_DAYS

AMOUNT, BALANCE = pl.col("amount"), pl.col("balance")


def account_days(rows: pl.DataFrame) -> pl.DataFrame:
    """For each account's day, the range from `low` to `high` in which it puts the opening balance.

    A `stretch` of days ends where a statement is missing. `jump` is the distance from the last day's range.
    """
    stated = pl.when(~pl.col("failed").fill_null(False)).then(BALANCE)
    unstated = pl.when(stated.is_null()).then(AMOUNT)
    days = (
        rows.lazy()
        .filter(pl.col("account_id").is_not_null())
        .with_columns(
            gross=AMOUNT.abs(),
            squares=AMOUNT * (2 * stated - AMOUNT),
            lowest=stated,
            highest=stated,
            unstated_in=unstated.clip(0),
            unstated_out=unstated.clip(None, 0),
            size=pl.when(AMOUNT != 0).then(AMOUNT.abs().log()),
            moves=AMOUNT != 0,
            balance_step=_step(stated),
            amount_step=_step(AMOUNT),
        )
        .group_by("account_id", "date")
        .agg(
            pl.col("client", "checked").first(),
            pl.col("amount", "gross", "squares", "unstated_in", "unstated_out", "size", "moves").sum(),
            pl.col("lowest", "balance_step", "amount_step").min(),
            pl.col("highest", "opens").max(),
            pl.col("miss").abs().max(),
        )
        .sort("account_id", "date")
    )

    def so_far(name: str) -> pl.Expr:
        return pl.col(name).cum_sum().over("account_id")

    steps = pl.col("balance_step", "amount_step").fill_null(100).cum_min().over("account_id")
    is_first = pl.col("account_id").ne_missing(pl.col("account_id").shift())
    resumes = pl.col("opens") & (DAY.diff().dt.total_days() > MISSING_DAYS)
    rounding = pl.when(pl.col("balance_step") > pl.col("amount_step")).then(pl.col("balance_step").clip(1)).otherwise(1)
    days = days.with_columns(steps).with_columns(
        rounding=rounding,
        stretch=(is_first | resumes).cum_sum(),
        net_so_far=so_far("amount"),
        usual=(so_far("size") / so_far("moves")).exp().fill_nan(0),
    )
    # Along a day's rows the squared balances telescope, which gives the closing one (see `closing_balances`).
    closing = (pl.col("squares") / AMOUNT + AMOUNT) / 2
    doubt = pl.col("rounding") * pl.col("gross") / AMOUNT.abs()
    is_clear = (pl.col("unstated_in") == 0) & (pl.col("unstated_out") == 0) & (AMOUNT.abs() > 1e-3)

    def end(estimate: pl.Expr, widest: pl.Expr) -> pl.Expr:
        within = estimate.clip(pl.col("lowest"), pl.col("highest"))
        return pl.when(is_clear).then(within).otherwise(widest) - pl.col("net_so_far")

    days = days.with_columns(
        low=end(closing - doubt, pl.col("lowest") + pl.col("unstated_out")),
        high=end(closing + doubt, pl.col("highest") + pl.col("unstated_in")),
    ).filter(pl.col("lowest").is_not_null())
    low, high = pl.col("low"), pl.col("high")
    jump = (low - high.shift()).clip(0) + (high - low.shift()).clip(None, 0)
    return days.with_columns(jump=pl.when(~is_first).then(jump)).collect(engine="in-memory")


def _step(money: pl.Expr) -> pl.Expr:
    """The largest of 100, 10 and 1 that divides it, or 0."""
    return pl.when(money % 1 != 0).then(0).when(money % 10 != 0).then(1).when(money % 100 != 0).then(10).otherwise(100)

"""Says whether an account's balances add up.

A break is material from the day when the balances are out by more than rounding and a small part of a usual amount.
"""

from datetime import timedelta
from typing import NamedTuple

import polars as pl

from txscore_core.ingest.ledger.sources import DAY

AMOUNT, BALANCE, JUMP, MISS = pl.col("amount"), pl.col("balance"), pl.col("jump"), pl.col("miss")
# Of the geometric mean of the account's amounts so far, so that it suits any currency.
MATERIAL_SHARE = 0.1
# A row may be booked this long after one that is dated later.
BOOKING_DELAY = timedelta(14)
# In a layout that is new to the model, balances are meant to add up once two, and this share of those so far, do.
LEAST_AGREEING_SHARE = 0.2
# `date` is when the break shows. The file, the row and `since` are where the largest `miss` so far lies.
BREAKS = pl.Schema(
    {"client": pl.UInt32, "date": pl.Date, "file": pl.UInt32, "row": pl.UInt32, "since": pl.Date, "miss": pl.Float64}
)


class Reconciled(NamedTuple):
    breaks: pl.DataFrame
    exempt: pl.DataFrame  # `account_id`, and the date `exempt_from` which its balances seem never meant to add up.


def reconcile(rows: pl.DataFrame, days: pl.DataFrame, handovers: pl.DataFrame) -> Reconciled:
    """`days` are `account_days`. A row's `miss` is against a stated balance, and a handover's between statements."""
    is_narrow = pl.col("high") - pl.col("low") <= 4 * pl.col("rounding")
    agrees = (JUMP.abs() <= pl.col("rounding")) & is_narrow & is_narrow.shift() & (AMOUNT.abs() > 1)
    days = days.filter(pl.col("checked").fill_null(True)).with_columns(
        limit=pl.col("rounding") + MATERIAL_SHARE * pl.col("usual"),
        must_add_up=pl.col("checked").fill_null(_enough(agrees.fill_null(False), JUMP.is_not_null())),
    )
    between = _between_statements(rows, days, handovers)
    days = days.filter(((pl.col("low").max() - pl.col("high").min() > 1) | (MISS.max() > 1)).over("stretch"))
    if days.is_empty():
        return Reconciled(between, days.select("account_id", exempt_from=DAY))
    rows = _with_links(rows.filter(pl.col("account_id").is_in(days["account_id"].unique().implode())))
    days = _judged(days, rows)
    shown = days.filter("is_broken", "must_add_up").group_by("account_id").agg(pl.col("stretch", "date").first())
    exempt = days.filter("is_broken", ~pl.col("must_add_up")).group_by("account_id").agg(exempt_from=DAY.min())
    return Reconciled(pl.concat([between, _places(rows, days, shown)]), exempt)


def _enough(agreeing: pl.Expr, checks: pl.Expr) -> pl.Expr:
    return (agreeing.cum_sum() >= (LEAST_AGREEING_SHARE * checks.cum_sum()).clip(2)).over("account_id")


def _between_statements(rows: pl.DataFrame, days: pl.DataFrame, handovers: pl.DataFrame) -> pl.DataFrame:
    if not handovers["miss"].count():
        return BREAKS.to_frame()
    limits = days.select("account_id", "date", "limit", "must_add_up").sort("date")
    handovers = handovers.sort("date").join_asof(limits, on="date", by="account_id", check_sortedness=False)
    firsts = rows.sort("date", "place").unique("account_id", keep="first")
    firsts = firsts.select("account_id", "client", "file", "row", since="date")
    return handovers.filter("must_add_up", MISS.abs() > pl.col("limit")).join(firsts, on="account_id").select(*BREAKS)


def _judged(days: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    loose = rows.group_by("account_id", "date").agg(pl.col("is_loose").sum(), pl.col("cards").max())
    days = days.join(loose, on=["account_id", "date"], maintain_order="left")
    days = days.with_columns(jump=pl.when(~pl.col("stretch").is_first_distinct()).then(JUMP).fill_null(0))
    # Rounded amounts drift from the balances without end, but only a little each day.
    is_beyond_rounding = JUMP.abs() > 1 + pl.col("moves") * (pl.col("amount_step") > 0)
    days_disagree = (
        pl.col("low").cum_max() - pl.col("high").cum_min() > pl.col("limit")
    ) & is_beyond_rounding.cum_max()
    is_broken = days_disagree & (pl.col("is_loose").cum_sum() > pl.col("cards"))
    worst_miss = MISS.fill_null(0).cum_max()
    rows_link = _enough(pl.col("moves") - pl.col("is_loose"), pl.col("moves"))
    return days.with_columns(
        is_broken=(is_broken | (worst_miss > pl.col("limit"))).over("stretch"),
        must_add_up=pl.col("must_add_up") | rows_link | (worst_miss > 1).over("stretch"),
    )


def _places(rows: pl.DataFrame, days: pl.DataFrame, shown: pl.DataFrame) -> pl.DataFrame:
    """For each break that is `shown`, the first row up to then at which the balance is far out."""
    past = days.select("account_id", "stretch", "date", "jump").join(shown.select("stretch", shows=DAY), on="stretch")
    rows = rows.join(past.filter(pl.col("shows") >= DAY), on=["account_id", "date"]).with_columns(MISS.fill_null(0))
    size = pl.col("size").abs()
    places = (
        rows.with_columns(size=pl.when(MISS.abs() > JUMP.abs()).then(MISS).otherwise(JUMP))
        .filter(size >= size.max().over("account_id") / 2)
        .sort("date", ~pl.col("is_loose"), "place")
        .unique("account_id", keep="first")
    )
    return places.select("client", date="shows", file="file", row="row", since=DAY, miss="size")


def _with_links(rows: pl.DataFrame) -> pl.DataFrame:
    """A row `is_loose` unless it starts from a balance on which another ends, each balance serving once.

    Only an account's oldest row is loose, even where the rows are dated in another order than they were booked.
    """

    def numbered(value: pl.Expr) -> pl.DataFrame:
        values = moving.select("at", "account_id", "date", value=value.round(2) + 0.0)
        return values.with_columns(nth=pl.int_range(pl.len()).over("account_id", "value"))

    rows = rows.sort("account_id", "date", "place").with_row_index("at")
    moving = rows.filter(AMOUNT != 0)
    links = numbered(BALANCE - AMOUNT).join(numbered(BALANCE), on=["account_id", "value", "nth"])
    linked = links.filter(pl.col("date_right") <= DAY + BOOKING_DELAY)["at"]
    # Two numbers were taken for cards on one balance since one started from the other's, which may be chance.
    number = pl.col("account")
    cards = (number.is_first_distinct() & number.is_not_null()).cum_sum().over("account_id").clip(1, 2)
    return rows.with_columns(is_loose=(AMOUNT != 0) & ~pl.col("at").is_in(linked.implode()), cards=cards)

"""Says whether an account's balances add up, in whatever order its rows come.

A day's closing balance, less all the amounts so far, is the account's opening balance. Every day
must agree on it. A break is material from the day when they disagree by more than rounding and a
small part of a usual transaction.
"""

from datetime import timedelta

import polars as pl

from txscore_core.ingest.ledger.sources import DAY, MISSING_DAYS

AMOUNT, BALANCE = pl.col("amount"), pl.col("balance")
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


def find_breaks(rows: pl.DataFrame, days: pl.DataFrame, handovers: pl.DataFrame) -> pl.DataFrame:
    """BREAKS, within accounts and between an account's statements."""
    is_narrow = pl.col("high") - pl.col("low") <= 4 * pl.col("rounding")
    agrees = (pl.col("jump").abs() <= pl.col("rounding")) & is_narrow & is_narrow.shift() & (AMOUNT.abs() > 1)
    days = days.with_columns(
        limit=pl.col("rounding") + MATERIAL_SHARE * pl.col("usual"),
        is_meant_to=pl.col("checked").fill_null(_mostly(agrees.fill_null(False), pl.col("jump").is_not_null())),
    )
    return pl.concat([_within_accounts(rows, days), _between_statements(rows, days, handovers)])


def _mostly(agreeing: pl.Expr, checks: pl.Expr) -> pl.Expr:
    return (agreeing.cum_sum() >= (LEAST_AGREEING_SHARE * checks.cum_sum()).clip(2)).over("account_id")


def _between_statements(rows: pl.DataFrame, days: pl.DataFrame, handovers: pl.DataFrame) -> pl.DataFrame:
    if not handovers["miss"].count():
        return BREAKS.to_frame()
    limits = days.select("account_id", "date", "limit", "is_meant_to").sort("date")
    handovers = handovers.sort("date").join_asof(limits, on="date", by="account_id", check_sortedness=False)
    firsts = rows.sort("date", "place").unique("account_id", keep="first")
    firsts = firsts.select("account_id", "client", "file", "row", since="date")
    return handovers.filter("is_meant_to", pl.col("miss").abs() > pl.col("limit")).join(firsts, on="account_id").select(*BREAKS)


def _within_accounts(rows: pl.DataFrame, days: pl.DataFrame) -> pl.DataFrame:
    """The first material break of each account. `miss` on a row is one against a stated balance."""
    miss = pl.col("miss")
    is_first = pl.col("stretch").ne_missing(pl.col("stretch").shift())
    days = days.filter(pl.col("checked").fill_null(True)).with_columns(jump=pl.when(~is_first).then("jump"))
    is_suspect = (pl.col("low").max() - pl.col("high").min() > 1) | (miss.max() > 1)
    days = days.filter(is_suspect.over("stretch"))
    if days.is_empty():
        return BREAKS.to_frame()
    rows = _with_links(rows.filter(pl.col("account_id").is_in(days["account_id"].unique().implode())))
    loose = rows.group_by("account_id", "date").agg(pl.col("is_loose").sum(), pl.col("cards").max())
    days = days.join(loose, on=["account_id", "date"], maintain_order="left")

    limit, jump = pl.col("limit"), pl.col("jump").abs().fill_null(0)
    # Rounded amounts drift from the balances without end, but only a little each day.
    is_beyond_rounding = jump > 1 + pl.col("moves") * (pl.col("amount_step") > 0)
    breaks = (
        (pl.col("low").cum_max() - pl.col("high").cum_min() > limit)
        & is_beyond_rounding.cum_max()
        & (pl.col("is_loose").cum_sum() > pl.col("cards"))
    ) | (miss.fill_null(0).cum_max() > limit)
    links = _mostly(pl.col("moves") - pl.col("is_loose"), pl.col("moves"))
    is_meant_to = pl.col("is_meant_to") | links | (miss > 1).fill_null(False)
    shown = days.filter(breaks.over("stretch"), is_meant_to).unique("account_id", keep="first", maintain_order=True)

    past = days.select("account_id", "stretch", "date", "jump").join(
        shown.select("stretch", shows="date"), on="stretch"
    )
    size = pl.when(miss.abs() > pl.col("jump").abs().fill_null(0)).then(miss).otherwise("jump")
    places = rows.join(past.filter(pl.col("shows") >= DAY), on=["account_id", "date"]).with_columns(size=size)
    is_large = pl.col("size").abs() >= pl.col("size").abs().max().over("account_id") / 2
    places = places.filter(is_large).sort(~(pl.col("is_loose") | (miss.abs() > 1).fill_null(False)), "date", "place")
    places = places.unique("account_id", keep="first", maintain_order=True)
    return places.select("client", date="shows", file="file", row="row", since="date", miss="size").select(*BREAKS)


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

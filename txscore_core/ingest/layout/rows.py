"""A table's rows under one layout, before the balances have had their say."""

import polars as pl

from txscore_core.ingest.layout.cells import ParsedCells
from txscore_core.ingest.layout.direction import money
from txscore_core.ingest.layout.names import has_part
from txscore_core.ingest.layout.non_transactions import CLOSING, OPENING, set_aside, with_unlabelled_balances
from txscore_core.ingest.layout.statuses import FAILED, NOT_BOOKED, PENDING, STATUS, statuses
from txscore_core.ingest.values.codes import parse_categories
from txscore_core.ingest.values.parsing import as_text

STATED = pl.Enum(["opening", "closing"])
NO_NUMBER = pl.lit(None, pl.Float64)


def parse_rows(cells: ParsedCells) -> pl.DataFrame:
    """A row for each row of cells, with its `status`, and the `reason` why it is no transaction, if it is none."""
    table, roles = cells.table, cells.roles
    dates = cells.dates(roles["date"])
    rows = table.places.with_columns(
        client_id=cells.clients(), date=dates["value"], other_date=dates["other"], status=statuses(cells)
    ).hstack(amounts := money(cells))
    if "second_date" in roles and table.column("second_date").has_nulls() and _may_show_holds(cells):
        rows = _with_holds(rows, table.column("second_date").is_null())
    if "category" in roles:
        rows = rows.with_columns(category=parse_categories(table.column("category")))
    if "exported" in roles:
        rows = rows.with_columns(exported=table.column("exported"))
    if cells.layout.source:
        stated = as_text(table.column("stated")) if "stated" in roles else pl.lit(None, pl.String)
        rows = rows.with_columns(reason=pl.concat_str(stated, pl.lit(" balance")))
    else:
        reasons = set_aside(table, rows)
        rows = rows.with_columns(reason=pl.lit(None, pl.String) if reasons is None else reasons)
        if reasons is not None and (failed := reasons.eq_missing(FAILED)).any():  # These stay, as events.
            rows = rows.with_columns(
                reasons.set(failed, None).alias("reason"), rows["status"].clone().scatter(failed.arg_true(), FAILED)
            )
        if "description" in roles and roles.keys().isdisjoint(["balance", "client_id"]):
            rows = with_unlabelled_balances(rows, as_text(table.column("description")))
    return _with_money(cells, rows, amounts)


def _may_show_holds(cells: ParsedCells) -> bool:
    """An extract's further dates may be the loan's or the warehouse's, and be missing for other reasons."""
    is_booking_date = "client_id" not in cells.roles or has_part(cells.table.title("second_date"), "booking")
    return is_booking_date and not cells.settings.trust_names


def _with_holds(rows: pl.DataFrame, has_one_date: pl.Series) -> pl.DataFrame:
    """A row that lacks its booking date is pending if it lacks its amount too, or if only the newest rows lack it."""
    day, is_unbooked = pl.col("date"), pl.col("is_unbooked")
    booked = day.filter(~is_unbooked)
    is_newest = (booked.count() >= 2) & (day.filter(is_unbooked).min() >= booked.max() - pl.duration(days=3))
    is_hold = is_unbooked & (pl.col("blank") | is_newest.over("file", "client_id"))
    rows = rows.with_columns(is_unbooked=day.is_not_null() & has_one_date)
    return rows.with_columns(pl.col("status").fill_null(pl.when(is_hold).then(pl.lit(PENDING, STATUS))))


def reread(cells: ParsedCells, rows: pl.DataFrame) -> pl.DataFrame:
    """The same rows under a layout that takes its money or its accounts from other columns."""
    return _with_money(cells, rows, money(cells))


def _with_money(cells: ParsedCells, rows: pl.DataFrame, amounts: pl.DataFrame) -> pl.DataFrame:
    """A row that only `stated` a balance has it as its `balance`, in whichever column it stood."""
    rows = rows.with_columns(balance=NO_NUMBER, other_balance=NO_NUMBER).with_columns(amounts)
    if "account" in cells.roles:
        rows = rows.with_columns(account=cells.accounts(cells.roles["account"]))
    reason, amount, balance = pl.col("reason"), pl.col("amount"), pl.col("balance")
    is_booked = reason.is_null() & ~pl.col("status").is_in(NOT_BOOKED).fill_null(False)
    if rows["reason"].null_count() == rows.height:
        return rows.with_columns(stated=pl.lit(None, STATED), in_chain=is_booked)
    kind = reason.replace_strict({OPENING: "opening", CLOSING: "closing"}, default=None, return_dtype=STATED)
    has_number = pl.coalesce(balance, amount).is_not_null()  # A format may state a period with no balance.
    rows = rows.with_columns(stated=pl.when(has_number | bool(cells.layout.source)).then(kind))
    is_stated = pl.col("stated").is_not_null()
    in_amount = is_stated & balance.is_null()
    return rows.with_columns(
        balance=pl.when(in_amount).then(amount).otherwise(balance),
        other_balance=pl.when(in_amount).then("other_amount").otherwise("other_balance"),
        amount=pl.when(is_stated).then(0.0).otherwise(amount),
        other_amount=pl.when(~is_stated).then("other_amount"),
        in_chain=is_booked | is_stated,
    )

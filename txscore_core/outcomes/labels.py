"""Whether each loan defaulted, under a definition of default."""

from dataclasses import dataclass
from datetime import date

import polars as pl

from txscore_core.schema import LABEL

ORIGINATION, DEFAULT_DATE = pl.col("origination_date"), pl.col("default_date")
MONTH, DAYS_PAST_DUE = pl.col("month"), pl.col("days_past_due")
DAYS_A_MONTH = 30


@dataclass(frozen=True)
class Definition:
    """`days_past_due` is None for a book that has only the dates of defaults."""

    months: int
    days_past_due: int | None
    as_at: date

    def __str__(self) -> str:
        event = f"{self.days_past_due} or more days past due" if self.days_past_due else "a default date in the book"
        return f"{event} within {self.months} month{'s' * (self.months != 1)} of origination, as at {self.as_at}"


def label_loans(book: pl.DataFrame, definition: Definition) -> pl.DataFrame:
    """A row per `loan` of the book, with its LABEL, and whether its window `ended_in_arrears` or went `unwatched`.

    A loan younger than the window has no label even if it has failed. Counting the young failures
    alone would overstate the default rate, and counting the young survivors would understate it.
    """
    window_end = ORIGINATION.dt.offset_by(f"{definition.months}mo")
    old_enough, watched = window_end <= definition.as_at, pl.lit(True)
    failed, ended_in_arrears = pl.lit(False), pl.lit(False)
    if "default_date" in book.columns:
        failed = window_end >= DEFAULT_DATE
    if definition.days_past_due:
        known = definition.as_at >= MONTH
        on_book = _month_number(MONTH) - _month_number(ORIGINATION)
        failed |= known & (on_book <= definition.months) & (definition.days_past_due <= DAYS_PAST_DUE)
        # The window's last month must have been reported, whatever the as-at date says.
        old_enough &= _month_number(window_end) <= _month_number(MONTH.filter(known).max())
        if "default_date" not in book.columns:
            # Of the loans made long before the first report, the book holds only those that survived until then.
            first_report = _month_number(MONTH.min()) - _month_number(ORIGINATION)
            was_reported = on_book.min().over("loan") <= definition.months
            watched = was_reported & (first_report <= definition.days_past_due // DAYS_A_MONTH + 1)
        is_last = MONTH.max().over("loan") == MONTH
        ended_in_arrears = is_last & (on_book < definition.months) & (DAYS_PAST_DUE > 0)
    facts = {"old_enough": old_enough, "watched": watched, "failed": failed, "ended_in_arrears": ended_in_arrears}
    loans = (
        book.with_columns(**facts)
        .group_by("loan", maintain_order=True)
        .agg(pl.first("client_id", "origination_date"), pl.col(*facts).any())
    )
    # Loans to one client on one day are one decision, which was bad if any of them failed.
    watched, failed = (pl.col(name).any().over("client_id", "origination_date") for name in ("watched", "failed"))
    label = pl.when("old_enough", watched).then(failed)
    return loans.select(
        "loan",
        "client_id",
        ORIGINATION.alias("as_of"),
        label.cast(pl.Int8).alias(LABEL),
        pl.col("ended_in_arrears") & (label == 0).fill_null(False),
        unwatched=pl.col("old_enough") & ~watched,
    )


def _month_number(day: pl.Expr) -> pl.Expr:
    return day.dt.year() * 12 + day.dt.month()

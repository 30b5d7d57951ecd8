"""Whether each loan defaulted, under a definition of default."""

from dataclasses import dataclass
from datetime import date

import polars as pl

from txscore_core.schema import LABEL

ORIGINATION, DEFAULT_DATE = pl.col("origination_date"), pl.col("default_date")
MONTH, DAYS_PAST_DUE = pl.col("month"), pl.col("days_past_due")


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
    """A row per `loan` of the book, with its LABEL and whether its rows `ended_in_arrears` within the window.

    A loan younger than the window has no label even if it has failed. Counting the young failures
    alone would overstate the default rate, and counting the young survivors would understate it.
    """
    window_end = ORIGINATION.dt.offset_by(f"{definition.months}mo")
    old_enough, failed, ended_in_arrears = window_end <= definition.as_at, pl.lit(False), pl.lit(False)
    if "default_date" in book.columns:
        failed = window_end >= DEFAULT_DATE
    if definition.days_past_due:
        known = definition.as_at >= MONTH
        on_book = _month_number(MONTH) - _month_number(ORIGINATION)
        failed |= known & (on_book <= definition.months) & (definition.days_past_due <= DAYS_PAST_DUE)
        # The window's last month must have been reported, whatever the as-at date says.
        old_enough &= _month_number(window_end) <= _month_number(MONTH.filter(known).max())
        is_last = MONTH.max().over("loan") == MONTH
        ended_in_arrears = is_last & (on_book < definition.months) & (DAYS_PAST_DUE > 0)
    loans = (
        book.with_columns(old_enough=old_enough, failed=failed, ended_in_arrears=ended_in_arrears)
        .group_by("loan", maintain_order=True)
        .agg(pl.first("client_id", "origination_date"), pl.col("old_enough", "failed", "ended_in_arrears").any())
    )
    # Loans to one client on one day are one decision, which was bad if any of them failed.
    label = pl.when("old_enough").then(pl.col("failed").any().over("client_id", "origination_date"))
    return loans.select(
        "loan",
        "client_id",
        ORIGINATION.alias("as_of"),
        label.cast(pl.Int8).alias(LABEL),
        pl.col("ended_in_arrears") & (label == 0).fill_null(False),
    )


def _month_number(day: pl.Expr) -> pl.Expr:
    return day.dt.year() * 12 + day.dt.month()

"""Finds the days between two statements that no statement covers. They are not days without income."""

import polars as pl

from txscore_core.ingest.ledger.sources import DAY, MISSING_DAYS

# A quiet client is often silent for a month, so a gap must exceed their usual pause by nearly as much.
BEYOND_USUAL_DAYS = 25


def gaps_between_statements(rows: pl.DataFrame) -> pl.DataFrame:
    """`client`, `date` and the `unobserved_days` before it, where all of the day's rows open a statement."""
    days = rows.group_by("client", "date").agg(pl.col("opens").all()).sort("client", "date")
    day = DAY.to_physical()
    silent = day.diff() - 1
    usual_pause = (day.shift() - day.first()).clip(30) / pl.int_range(pl.len())
    is_gap = pl.col("opens") & (silent >= MISSING_DAYS) & (silent >= BEYOND_USUAL_DAYS + usual_pause)
    gaps = days.select("client", "date", unobserved_days=pl.when(is_gap).then(silent).over("client"))
    return gaps.drop_nulls("unobserved_days")


def unless_proved_quiet(gaps: pl.DataFrame, days: pl.DataFrame, handovers: pl.DataFrame) -> pl.DataFrame:
    """Where a balance carries on across a gap, nothing happened in it."""
    if gaps.is_empty():
        return gaps
    days = days.join(handovers.select("account_id", "date", between="miss"), on=["account_id", "date"], how="left")
    jump = pl.coalesce("jump", "between")
    carries_on = days.filter(jump.abs() <= pl.col("rounding"), pl.col("checked").fill_null(True))
    return gaps.join(carries_on, on=["client", "date"], how="anti")

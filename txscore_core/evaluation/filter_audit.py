"""Whom the defaulter filter removes, and whether removing them helps."""

import numpy as np
import polars as pl

from txscore_core.evaluation.paired import compare_scores
from txscore_core.evaluation.validation_record import FilterEffect, Screened

VARIANTS = ("pd_unfiltered", "pd_filtered", "pd_random")
DISTANCE_POINTS = 101


def filter_effect(held_out: pl.DataFrame) -> FilterEffect | None:
    """Paired AUCs on the same untouched test rows. None unless the filter ran in every fold."""
    if any(held_out[name].has_nulls() for name in VARIANTS):
        return None
    unfiltered, random = (compare_scores(held_out, old, "pd_filtered") for old in ("pd_unfiltered", "pd_random"))
    return FilterEffect(
        auc_unfiltered=unfiltered.old,
        auc_filtered=unfiltered.new,
        auc_random=random.old,
        over_unfiltered=unfiltered.gain,
        over_random=random.gain,
    )


def describe_screening(screened: pl.DataFrame, held_out: pl.DataFrame) -> Screened:
    defaulters = (
        screened.select("application", "distance", "removed")
        .join(held_out.select("application", "pd"), on="application")
        .sort("distance", "application", descending=[True, False])
    )
    kept, removed = defaulters.filter(~pl.col("removed")), defaulters.filter("removed")
    levels = np.linspace(0, 1, min(DISTANCE_POINTS, len(defaulters)))
    return Screened(
        defaulters=len(defaulters),
        removed=len(removed),
        mean_pd_kept=_mean_pd(kept),
        mean_pd_removed=_mean_pd(removed),
        distances=np.quantile(defaulters["distance"].to_numpy(), levels).tolist(),
    )


def _mean_pd(rows: pl.DataFrame) -> float | None:
    return float(rows["pd"].to_numpy().mean()) if len(rows) else None

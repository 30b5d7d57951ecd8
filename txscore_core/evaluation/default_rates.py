"""Summaries of scored rows whose outcome is known: frames with `client_id`, `default` and `pd`.

Rows that have a `fold` column count as cross-validated.
"""

import math
from typing import Any

import numpy as np
import polars as pl

from txscore_core.evaluation.calibration import calibration_slope, jeffreys_interval, jeffreys_p
from txscore_core.evaluation.clients import Array
from txscore_core.evaluation.facts import Grade
from txscore_core.evaluation.ranking import Ranking, has_auc
from txscore_core.evaluation.records import DefaultRate, Outcomes, Segment
from txscore_core.schema import LABEL

APPROVAL_PERCENTS = range(5, 101, 5)


def effective_size(rows: pl.DataFrame) -> float:
    """How many independent applications the rows are worth, were each client's all alike (Kish)."""
    sizes = rows["client_id"].unique_counts().to_numpy().astype(float)
    return float(sizes.sum() ** 2 / max((sizes**2).sum(), 1))


def period(rows: pl.DataFrame) -> dict[str, Any]:
    return {"first_as_of": rows["as_of"].min(), "last_as_of": rows["as_of"].max()}


def default_rate(name: str, rows: pl.DataFrame) -> DefaultRate:
    defaults, size = int(rows[LABEL].sum()), effective_size(rows)
    rate = jeffreys_interval(defaults * (size / len(rows)), size)
    return DefaultRate(name=name, applications=len(rows), defaults=defaults, default_rate=rate)


def outcomes(name: str, rows: pl.DataFrame) -> Outcomes:
    found, size, mean_pd = default_rate(name, rows), effective_size(rows), rows["pd"].to_numpy().mean(dtype=float)
    p_value = jeffreys_p(found.defaults * (size / len(rows)), size, mean_pd)
    return Outcomes(**dict(found), mean_pd=mean_pd, p_value=p_value)


def segment(name: str, rows: pl.DataFrame) -> Segment:
    labels = rows[LABEL].to_numpy()
    return Segment(
        **dict(outcomes(name, rows)),
        auc=ranking_of(rows).interval() if has_auc(labels, _folds(rows)) else None,
        calibration_slope=calibration_slope(labels, rows["pd"].to_numpy(), rows["client_id"]),
    )


def ranking_of(rows: pl.DataFrame, score: str = "pd") -> Ranking:
    return Ranking.of(rows[LABEL].to_numpy(), rows[score].to_numpy(), folds=_folds(rows), clients=rows["client_id"])


def approved_at(scores: Array, percent: int) -> Array:
    """Those under the lowest cut-off that approves at least this percentage. Equal scores fare alike."""
    place = math.ceil(len(scores) * percent / 100) - 1
    return np.asarray(scores <= np.partition(scores, place)[place])


def by_grade(rows: pl.DataFrame, grades: list[Grade]) -> list[Outcomes]:
    """The grades that have rows, best first."""
    parts = rows.select("client_id", LABEL, "pd", "grade").partition_by("grade", as_dict=True)
    return [outcomes(grade.name, parts[grade.name,]) for grade in grades if (grade.name,) in parts]


def by_pd(rows: pl.DataFrame, bands: int) -> list[Outcomes]:
    """Bands of about equal size, lowest PDs first. Equal PDs share a band."""
    band = (pl.col("pd").rank("min").cast(pl.Int64) - 1) * bands // pl.len()
    parts = rows.select("client_id", LABEL, "pd", band=band).partition_by("band", as_dict=True)
    return [outcomes(str(number), parts[key]) for number, key in enumerate(sorted(parts), 1)]


def _folds(rows: pl.DataFrame) -> Array | None:
    return rows["fold"].to_numpy() if "fold" in rows.columns else None

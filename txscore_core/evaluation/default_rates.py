"""Summaries of scored rows whose outcome is known: frames with `client_id`, `default` and `pd`."""

from typing import Any

import polars as pl

from txscore_core.evaluation.calibration import calibration_slope, jeffreys_interval, jeffreys_p
from txscore_core.evaluation.clients import client_numbers
from txscore_core.evaluation.facts import Grade
from txscore_core.evaluation.metrics import auc_interval
from txscore_core.evaluation.ranking import has_auc
from txscore_core.evaluation.records import Outcomes, Segment
from txscore_core.schema import LABEL


def effective_size(rows: pl.DataFrame) -> float:
    """How many independent applications the rows are worth, were each client's all alike (Kish)."""
    sizes = rows["client_id"].unique_counts().to_numpy().astype(float)
    return float(sizes.sum() ** 2 / max((sizes**2).sum(), 1))


def period(rows: pl.DataFrame) -> dict[str, Any]:
    return {"first_as_of": rows["as_of"].min(), "last_as_of": rows["as_of"].max()}


def outcomes(name: str, rows: pl.DataFrame) -> Outcomes:
    defaults, size = int(rows[LABEL].sum()), effective_size(rows)
    effective_defaults = defaults * (size / len(rows))
    mean_pd = float(rows["pd"].to_numpy().mean(dtype=float))
    return Outcomes(
        name=name,
        applications=len(rows),
        defaults=defaults,
        mean_pd=mean_pd,
        default_rate=jeffreys_interval(effective_defaults, size),
        p_value=jeffreys_p(effective_defaults, size, mean_pd),
    )


def segment(name: str, rows: pl.DataFrame) -> Segment:
    """Rows that have a `fold` column count as cross-validated."""
    labels, pd = rows[LABEL].to_numpy(), rows["pd"].to_numpy()
    folds = rows["fold"].to_numpy() if "fold" in rows.columns else None
    ranked, clients = has_auc(labels, folds), client_numbers(rows["client_id"], len(rows))
    return Segment(
        **dict(outcomes(name, rows)),
        auc=auc_interval(labels, pd, folds=folds, clients=clients) if ranked else None,
        calibration_slope=calibration_slope(labels, pd, clients),
    )


def by_grade(rows: pl.DataFrame, grades: list[Grade]) -> list[Outcomes]:
    """The grades that have rows, best first."""
    parts = rows.select("client_id", LABEL, "pd", "grade").partition_by("grade", as_dict=True)
    return [outcomes(grade.name, parts[grade.name,]) for grade in grades if (grade.name,) in parts]


def by_pd(rows: pl.DataFrame, bands: int) -> list[Outcomes]:
    """Bands of about equal size, lowest PDs first. Equal PDs share a band."""
    band = (pl.col("pd").rank("min").cast(pl.Int64) - 1) * bands // pl.len()
    parts = rows.select("client_id", LABEL, "pd", band=band).partition_by("band", as_dict=True)
    return [outcomes(str(number), parts[key]) for number, key in enumerate(sorted(parts), 1)]

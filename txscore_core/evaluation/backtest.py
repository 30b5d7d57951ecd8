"""Matured outcomes against what the model promised: its AUC, and each grade's PD."""

import numpy as np
import polars as pl
from scipy import stats

from txscore_core.evaluation.book import (
    SHORTFALL,
    definition_of,
    is_dated,
    latest_shortfall,
    testable,
    unseen,
    vintages,
)
from txscore_core.evaluation.book_record import Shortfall
from txscore_core.evaluation.default_rates import by_grade, effective_size, outcomes, ranking_of, segment
from txscore_core.evaluation.monitor_record import Backtest, Baseline, RateCheck
from txscore_core.evaluation.ranking import has_auc
from txscore_core.evaluation.records import Outcomes
from txscore_core.schema import LABEL

MIN_CLASS_SIZE = 5


def backtest(baseline: Baseline, loans: pl.DataFrame, chance: float) -> Backtest:
    """`loans` must hold some that are `testable`. A sound model fails with at most this `chance`.

    Half of it goes to too few defaults, and a sixth each to the AUC, the default rate and the grades.
    """
    scored, _ = testable(loans)
    result, auc_limit = segment("This batch", scored), _auc_limit(baseline, scored, chance / 6)
    independence = effective_size(scored) / len(scored)

    def check(found: Outcomes, training_share: float, chance: float) -> RateCheck:
        sizes = training_share * baseline.effective_size, found.applications * independence
        limit = highest_rate(found.mean_pd, *sizes, chance)
        return RateCheck(**dict(found), limit=limit, alert=found.defaults / found.applications > limit)

    shortfall = find_shortfall(scored, baseline.effective_size, chance / 2)
    grades = by_grade(scored, baseline.grades)
    return Backtest(
        result=result,
        original_auc=baseline.auc,
        auc_limit=auc_limit,
        auc_alert=auc_limit is not None and result.auc is not None and result.auc.value < auc_limit,
        overall=check(outcomes("All", scored), 1, chance / 6),
        grades=[check(grade, baseline.grade_shares[grade.name], chance / 6 / len(grades)) for grade in grades],
        shortfall=shortfall,
        definition=definition_of(loans),
        training_definition=baseline.definition,
        vintages=vintages(unseen(loans), shortfall) if is_dated(loans) else [],
    )


def find_shortfall(scored: pl.DataFrame, training_size: float, chance: float) -> Shortfall | None:
    """Too few defaults among the latest loans or, since a whole batch can be young, among all of them."""
    if is_dated(scored) and (latest := latest_shortfall(scored, 0.8 * chance)):
        return latest
    mean_pd, rate = scored["pd"].to_numpy().mean(), scored[LABEL].to_numpy().mean()
    lowest = 1 - highest_rate(1 - mean_pd, training_size, effective_size(scored), 0.2 * chance)
    if rate >= min(lowest, SHORTFALL * mean_pd):
        return None
    counts = {"loans": len(scored), "defaults": scored[LABEL].sum(), "expected": mean_pd * len(scored)}
    return Shortfall(since=scored["as_of"].min(), basis="the PDs", **counts)


def highest_rate(rate: float, training_size: float, batch_size: float, chance: float) -> float:
    """The rate that a batch exceeds with this `chance`, when `rate` was itself measured on a sample."""
    size = max(round(batch_size), 1)
    counts = stats.betabinom.pmf(
        np.arange(size + 1), size, rate * training_size + 0.5, (1 - rate) * training_size + 0.5
    )
    return min(int(np.searchsorted(np.cumsum(counts), 1 - chance)) / size, 1.0)


def _auc_limit(baseline: Baseline, scored: pl.DataFrame, chance: float) -> float | None:
    labels = scored[LABEL].to_numpy()
    if not has_auc(labels):
        return None
    ranking = ranking_of(scored)
    if (smaller := min(ranking.defaulters, ranking.others)) < MIN_CLASS_SIZE:
        return None
    # An original of 1 has no variance of its own, so start from no higher than its interval's middle.
    original = min(baseline.auc.value, (baseline.auc.low + baseline.auc.high) / 2)
    error = np.sqrt(baseline.auc_variance + ranking.variance(original))
    return max(float(original - stats.t.isf(chance, smaller - 1) * error), 0.0)

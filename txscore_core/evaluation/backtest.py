"""Matured outcomes against what the model promised: its AUC, and each grade's PD."""

import numpy as np
import polars as pl
from scipy import stats

from txscore_core.evaluation.default_rates import by_grade, effective_size, outcomes, segment
from txscore_core.evaluation.monitor_record import Backtest, Baseline, RateCheck
from txscore_core.evaluation.ranking import Ranking, has_auc
from txscore_core.evaluation.records import Outcomes
from txscore_core.schema import LABEL

MIN_CLASS_SIZE = 5


def backtest(baseline: Baseline, scored: pl.DataFrame, chance: float) -> Backtest:
    """A sound model fails with at most this `chance`: a third each for AUC, default rate and grades."""
    result, auc_limit = segment("This batch", scored), _auc_limit(baseline, scored, chance / 3)
    independence = effective_size(scored) / len(scored)

    def check(found: Outcomes, training_share: float, chance: float) -> RateCheck:
        sizes = training_share * baseline.effective_size, found.applications * independence
        limit = highest_rate(found.mean_pd, *sizes, chance)
        return RateCheck(**dict(found), limit=limit, alert=found.defaults / found.applications > limit)

    grades = by_grade(scored, baseline.grades)
    return Backtest(
        result=result,
        original_auc=baseline.auc,
        auc_limit=auc_limit,
        auc_alert=auc_limit is not None and result.auc is not None and result.auc.value < auc_limit,
        overall=check(outcomes("All", scored), 1, chance / 3),
        grades=[check(grade, baseline.grade_shares[grade.name], chance / 3 / len(grades)) for grade in grades],
    )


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
    ranking = Ranking.of(labels, scored["pd"].to_numpy(), clients=scored["client_id"])
    if (smaller := min(ranking.defaulters, ranking.others)) < MIN_CLASS_SIZE:
        return None
    # An original of 1 has no variance of its own, so start from no higher than its interval's middle.
    original = min(baseline.auc.value, (baseline.auc.low + baseline.auc.high) / 2)
    error = np.sqrt(baseline.auc_variance + ranking.variance(original))
    return max(float(original - stats.t.isf(chance, smaller - 1) * error), 0.0)

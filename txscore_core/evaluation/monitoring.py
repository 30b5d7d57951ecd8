"""Compares a batch with the training population, with limits that follow both sample sizes."""

from collections.abc import Iterator
from itertools import compress

import numpy as np
import polars as pl

from txscore_core.evaluation import stability
from txscore_core.evaluation.backtest import backtest, highest_rate
from txscore_core.evaluation.book import testable
from txscore_core.evaluation.default_rates import effective_size, period
from txscore_core.evaluation.drift import SHARES, ScoredBatch
from txscore_core.evaluation.monitor_record import Baseline, InputBaseline, Monitoring, ShareCheck, Stability
from txscore_core.evaluation.month_cycle import DayMatch
from txscore_core.schema import LABEL
from txscore_core.settings import MonitorSettings

# How the allowed rate of false alerts is shared out. Each part is split again among its own checks.
BUDGET = {"inputs": 0.4, "score": 0.1, "shares": 0.1, "backtest": 0.4}
NAMED_INPUTS = 3


def monitor(baseline: Baseline, batch: ScoredBatch, settings: MonitorSettings) -> Monitoring:
    chance = {part: share * settings.false_alert_rate for part, share in BUDGET.items()}
    scored = batch.scored()
    score, inputs = None, []
    loans = testable(batch.scores)[1] if LABEL in batch.scores.columns else None
    if len(scored):
        match = DayMatch.of(baseline, scored)
        score = _compare(baseline.score, scored["pd"], match, chance["score"], settings, baseline.score_allowance)
        each = chance["inputs"] / max(len(baseline.inputs), 1)
        inputs = [_compare(it, batch.scored_input(it.name), match, each, settings) for it in baseline.inputs]
    result = Monitoring(
        alert=False,
        alerts=[],
        model_id=baseline.model_id,
        **period(batch.scores),
        applications=len(batch.scores),
        scored=len(scored),
        training_applications=baseline.applications,
        mean_pd=scored["pd"].to_numpy().mean() if len(scored) else None,
        training_mean_pd=baseline.mean_pd,
        shares=list(_check_shares(baseline, batch, chance["shares"] / len(SHARES), settings)),
        score=score,
        loans=loans,
        backtest=backtest(baseline, batch.scores, chance["backtest"]) if loans and loans.tested else None,
        inputs=sorted(inputs, key=lambda moved: (not moved.alert, -moved.psi)),
        settings=settings,
    )
    alerts = [*_population_alerts(result), *_backtest_alerts(result)]
    return result.model_copy(update={"alert": bool(alerts), "alerts": alerts})


def _compare(
    frozen: InputBaseline,
    values: pl.Series,
    match: DayMatch,
    chance: float,
    settings: MonitorSettings,
    allowance: float = 0.0,
) -> Stability:
    training, noise = match.reference(frozen)
    batch = stability.shares_of(stability.places_in(frozen.bins, values), len(frozen.bins))
    psi = stability.psi(training, batch, noise)
    # The square root of a PSI behaves like a distance, so it is the roots that add.
    by_chance = stability.chance_psi(training, batch, noise, chance)
    limit = max((np.sqrt(by_chance) + np.sqrt(allowance)) ** 2, settings.min_psi)
    occupied = training + batch > 0
    return Stability(
        name=frozen.name,
        wording=frozen.wording,
        importance=frozen.importance,
        psi=psi,
        limit=limit,
        alert=bool(psi > limit),
        same_days=frozen.by_day is not None,
        bins=list(compress(stability.bin_names(frozen.bins), occupied)),
        training=training[occupied].round(5).tolist(),
        batch=batch[occupied].round(5).tolist(),
    )


def _check_shares(
    baseline: Baseline, batch: ScoredBatch, chance: float, settings: MonitorSettings
) -> Iterator[ShareCheck]:
    shares = batch.shares()
    for name, training in baseline.shares.items():  # An older model's baseline has fewer.
        share = shares[name]
        by_chance = highest_rate(training, baseline.effective_size, effective_size(batch.scores), chance)
        limit = min(max(by_chance, training + settings.min_share_rise), 1)
        wording, _ = SHARES[name]
        yield ShareCheck(name=name, wording=wording, training=training, batch=share, limit=limit, alert=share > limit)


def _population_alerts(result: Monitoring) -> Iterator[str]:
    if result.score is None:
        yield "No application could be scored."
    elif result.score.alert:
        yield (
            f"The score has shifted: PSI {result.score.psi:.3f} against a limit of {result.score.limit:.3f}. "
            f"The mean PD is {result.mean_pd:.1%}, and was {result.training_mean_pd:.1%} in training."
        )
    if moved := [each for each in result.inputs if each.alert]:
        named = "; ".join(f"{each.wording} (PSI {each.psi:.2f})" for each in moved[:NAMED_INPUTS])
        yield f"Inputs that have shifted: {len(moved)} of {len(result.inputs)}, led by {named}."
    for share in result.shares:
        if share.alert:
            yield f"{share.wording}: {share.batch:.1%}, against {share.training:.1%} in training."


def _backtest_alerts(result: Monitoring) -> Iterator[str]:
    if not (tested := result.backtest):
        yield from [f"No loan could be back-tested. {result.loans}"] if result.loans and result.scored else []
        return
    if tested.shortfall:
        yield str(tested.shortfall)
    if tested.auc_alert:
        yield f"The AUC has fallen to {tested.result.auc:.3f}, from {tested.original_auc.value:.3f}."
    checks = {"Overall": tested.overall} | {f"In grade {grade.name}": grade for grade in tested.grades}
    for where, check in checks.items():
        if check.alert:
            rate = check.default_rate.value
            yield f"{where}, {rate:.1%} defaulted against a mean PD of {check.mean_pd:.1%}."

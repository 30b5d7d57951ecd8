"""From held-out PDs to the record that `metrics.json` and the validation report show."""

from collections import defaultdict
from typing import Any

import numpy as np
import polars as pl

from txscore_core.evaluation import metrics
from txscore_core.evaluation.book import describe_book, vintages
from txscore_core.evaluation.clients import Array
from txscore_core.evaluation.default_rates import APPROVAL_PERCENTS, approved_at, by_grade, by_pd, period, segment
from txscore_core.evaluation.facts import Driver, ModelFacts, Population
from txscore_core.evaluation.fairness import audit
from txscore_core.evaluation.filter_audit import describe_screening, filter_effect
from txscore_core.evaluation.incumbent import against_incumbent
from txscore_core.evaluation.leaks import ALARM_AUC, single_input_aucs
from txscore_core.evaluation.profit import profit_by_cutoff
from txscore_core.evaluation.validation_record import (
    Curves,
    Cutoff,
    Measurements,
    OutOfTime,
    Provenance,
    SingleInput,
    Validation,
)
from txscore_core.evaluation.verdict import reach_verdict
from txscore_core.schema import AUDIT, LABEL, USE

AUDIT_APPROVAL_PERCENT = 80
CURVE_POINTS = 200
STRONGEST_INPUTS = 5


def validate(
    held_out: pl.DataFrame,
    *,
    unmodelled: pl.DataFrame,
    inputs: pl.DataFrame,
    screened: pl.DataFrame | None,
    out_of_time: pl.DataFrame | None,
    model: ModelFacts,
    population: Population,
    provenance: Provenance,
    incumbent: str | None = None,
    **sections: Any,
) -> Validation:
    """Judge a model by its cross-validated predictions.

    held_out: application, client_id, as_of, default, fold, pd, grade, pd_unfiltered, pd_filtered,
        pd_random (the last three null where the filter did not run), and the AUDIT and BOOK columns.
    unmodelled: client_id, as_of and default of the applications with no usable history, or no outcome yet.
    inputs: the model's named inputs, numbers or text, in the same row order.
    screened: application, distance and removed, for each defaulter.
    out_of_time: client_id, as_of, default and pd, from a model trained on earlier rows.
    incumbent: the name of the targets' column that holds the lender's own score.
    sections: further fields of the record, measured elsewhere.
    """
    labels, pd, folds = (held_out[name].to_numpy() for name in (LABEL, "pd", "fold"))
    overall = segment("all", held_out)
    assert overall.auc, "Every fold holds both classes."
    # Like the AUC, the other measures of ranking leave out differences between the folds' scales.
    standing = held_out.select(((pl.col("pd").rank() - 0.5) / pl.len()).over("fold")).to_series().to_numpy()
    by_fold = held_out.select("client_id", LABEL, "pd", "fold").partition_by("fold", as_dict=True)
    audit_cutoff = _cutoff(labels, pd, AUDIT_APPROVAL_PERCENT)
    everyone = pl.concat([held_out, unmodelled["client_id", "as_of", LABEL]], how="diagonal_relaxed")
    book, settings = describe_book(everyone, dated=not population.as_of_inferred), provenance.settings
    found = Measurements(
        auc=overall.auc.value,
        auc_low=overall.auc.low,
        auc_high=overall.auc.high,
        gini=2 * overall.auc.value - 1,
        gini_low=2 * overall.auc.low - 1,
        gini_high=2 * overall.auc.high - 1,
        ks=metrics.ks(labels, standing),
        average_precision=metrics.average_precision(labels, standing),
        brier=metrics.brier(labels, pd),
        brier_without_model=labels.var(),
        calibration_slope=overall.calibration_slope,
        applications=overall.applications,
        clients=held_out["client_id"].n_unique(),
        defaults=overall.defaults,
        default_rate=labels.mean(),
        mean_pd=overall.mean_pd,
        as_of_inferred=population.as_of_inferred,
        **period(held_out),
        device=model.filter.device or "cpu",
        folds=[segment(str(n), by_fold[key].drop("fold")) for n, key in enumerate(sorted(by_fold), 1)],
        out_of_time=None if out_of_time is None else _out_of_time(out_of_time),
        grades=by_grade(held_out, model.grades),
        calibration=by_pd(held_out, bands=int(np.clip(overall.defaults // 10, 3, 10))),
        cutoffs=list(dict.fromkeys(_cutoff(labels, pd, percent) for percent in APPROVAL_PERCENTS)),
        strongest_inputs=_strongest(single_input_aucs(inputs, labels, folds), model.drivers),
        family_shares=_family_shares(model.drivers),
        filter_effect=filter_effect(held_out),
        screened=None if screened is None else describe_screening(screened, held_out),
        audits=[audit(held_out, name, audit_cutoff) for name in held_out.columns if name.startswith(AUDIT)],
        population=population,
        model=model,
        provenance=provenance,
        curves=_curves(labels, standing),
        book=book,
        vintages=[] if population.as_of_inferred else vintages(everyone, book.shortfall),
        incumbent=against_incumbent(held_out, incumbent) if incumbent else None,
        profit=profit_by_cutoff(held_out, settings.profit, settings.seed),
        **sections,
    )
    return Validation(**dict(found), verdict=reach_verdict(found))


def _out_of_time(rows: pl.DataFrame) -> OutOfTime:
    return OutOfTime(**period(rows), result=segment("Out of time", rows.select("client_id", LABEL, "pd")))


def _cutoff(labels: Array, pd: Array, percent: int) -> Cutoff:
    chosen = approved_at(pd, percent)
    approved = labels[chosen]
    return Cutoff(
        pd=pd[chosen].max(),
        approval_rate=len(approved) / len(labels),
        bad_rate=approved.mean(),
        defaults_declined=1 - approved.sum() / labels.sum(),
        repaid_declined=1 - np.count_nonzero(approved == 0) / np.count_nonzero(labels == 0),
    )


def _curves(labels: Array, scores: Array) -> Curves:
    """The curves at points evenly spaced along the ROC curve, so that the record's size is bounded."""
    defaulters, others = metrics.flagged_counts(labels, scores)
    recall, false_alarms = defaulters / defaulters[-1], others / others[-1]
    points = np.unique(np.searchsorted(recall + false_alarms, np.linspace(0, 2, CURVE_POINTS + 1)[1:]))
    return Curves(
        false_alarm_rate=false_alarms[points].round(5).tolist(),
        recall=recall[points].round(5).tolist(),
        precision=(defaulters / (defaulters + others))[points].round(5).tolist(),
    )


def _strongest(aucs: dict[str, float], drivers: list[Driver]) -> list[SingleInput]:
    """The few strongest inputs, and every one that sets off the alarm."""
    wording = {driver.name: driver.wording for driver in drivers}
    return [
        SingleInput(name=name, wording=wording.get(name, name.removeprefix(USE)), auc=auc, alarm=auc >= ALARM_AUC)
        for place, (name, auc) in enumerate(sorted(aucs.items(), key=lambda item: -item[1]))
        if place < STRONGEST_INPUTS or auc >= ALARM_AUC
    ]


def _family_shares(drivers: list[Driver]) -> dict[str, float]:
    total = sum(driver.importance for driver in drivers)
    shares: dict[str, float] = defaultdict(float)
    for driver in drivers:
        if driver.importance > 0:
            shares[driver.family] += driver.importance / total
    return dict(sorted(shares.items(), key=lambda item: -item[1]))

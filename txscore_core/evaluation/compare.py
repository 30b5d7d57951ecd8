"""Two saved models on the same matured loans, and whether the challenger should replace the current one."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from txscore_core.evaluation.backtest import MIN_CLASS_SIZE, find_shortfall
from txscore_core.evaluation.book import (
    FALSE_SHORTFALL_RATE,
    TRAINED_ON,
    definition_of,
    is_dated,
    testable,
    unseen,
    vintages,
)
from txscore_core.evaluation.caveats import alarm, data_caveats, remark, warning
from txscore_core.evaluation.clients import client_numbers, require_clients
from txscore_core.evaluation.compare_record import Comparison, Contender, Migration, ModelResult
from txscore_core.evaluation.default_rates import by_grade, period, segment
from txscore_core.evaluation.leaks import ALARM_AUC
from txscore_core.evaluation.metrics import brier
from txscore_core.evaluation.paired import PairedAucs, compare_scores, swap_sets
from txscore_core.evaluation.ranking import Z_95
from txscore_core.evaluation.records import Caveat, Interval, Segment, Tone, Verdict
from txscore_core.schema import LABEL

SOUND_RATIO = 1.25  # Between the mean PD and the default rate, either way round.
# A challenger whose PDs are closer to the outcomes is promoted if it is shown to lose no more AUC than this.
TOLERATED_LOSS = 0.02


class Scored(NamedTuple):
    """A model, and its `drift.ScoredBatch.scores` for the targets."""

    model: Contender
    scores: pl.DataFrame


def compare_models(current: Scored, challenger: Scored) -> Comparison:
    paired = _paired(current.scores, challenger.scores)
    rows, loans = testable(paired)
    remedy = f"{loans} Give loans with an outcome that neither model was trained on."
    require_clients(rows[LABEL].to_numpy(), rows["client_id"], MIN_CLASS_SIZE, "a comparison needs", remedy)
    as_challenger = rows.with_columns(pd="pd_new", grade="grade_new")
    old, new = _result("Current", current.model, rows), _result("Challenger", challenger.model, as_challenger)
    aucs, brier_gain = compare_scores(rows, "pd", "pd_new"), _brier_gain(rows)
    undated = not is_dated(paired)
    # If only one of the models expects too many defaults, the fault is the model's and not the loans'.
    lower, lower_rows = min((old, rows), (new, as_challenger), key=lambda pair: pair[0].result.mean_pd)
    shortfall = find_shortfall(lower_rows, lower.model.applications, FALSE_SHORTFALL_RATE)

    caveats = [*_model_caveats(old, new, aucs), *data_caveats({}, old.result.defaults, undated=undated)]
    headline, tone = _decision(old.result, new.result, aucs.gain, brier_gain)
    if shortfall:
        caveats.append(alarm(f"{shortfall} Leave the outcome of such loans blank, and compare again."))
        headline, tone = "Do not decide yet: the loans look too young", "bad"
    elif tone == "good" and (challenger.model.validation.tone == "bad" or aucs.new.low > ALARM_AUC):
        headline, tone = "Do not promote the challenger yet: its own figures are in doubt", "bad"
    summary = (
        f"The challenger's AUC is {aucs.new.value:.3f} and the current model's {aucs.old.value:.3f}, a difference of "
        f"{aucs.gain:+z.3f}. They predicted default rates of {new.result.mean_pd:.1%} and {old.result.mean_pd:.1%}, "
        f"and {old.result.default_rate.value:.1%} defaulted."
    )
    moves = rows.group_by(current="grade", challenger="grade_new").agg(loans=pl.len(), defaults=pl.col(LABEL).sum())
    return Comparison(
        promote=tone == "good",
        verdict=Verdict.of(headline, tone, summary, caveats),
        loans=loans,
        **period(rows),
        definition=definition_of(rows),
        current=old,
        challenger=new,
        gain=aucs.gain,
        brier_gain=brier_gain,
        migration=[Migration(**row) for row in moves.sort("current", "challenger").to_dicts()],
        swaps=swap_sets(rows, "pd", "pd_new"),
        vintages=[] if undated else vintages(unseen(paired), shortfall),
        shortfall=shortfall,
    )


def _paired(current: pl.DataFrame, challenger: pl.DataFrame) -> pl.DataFrame:
    """A loan has a PD only if both models give it one, and counts as trained on if either was."""
    keys = ["client_id", "as_of", "nth"]
    nth = pl.int_range(pl.len()).over("client_id", "as_of")
    theirs = challenger.select("client_id", "as_of", "pd", "grade", TRAINED_ON, nth=nth)
    rows = current.with_columns(nth=nth).join(theirs, keys, "left", suffix="_new", nulls_equal=True)
    return rows.sort(keys).with_columns(
        pl.col(TRAINED_ON) | pl.col(f"{TRAINED_ON}_new"),
        pd=pl.when(pl.col("pd_new").is_not_null()).then("pd"),
    )


def _result(name: str, model: Contender, rows: pl.DataFrame) -> ModelResult:
    score = brier(rows[LABEL].to_numpy(), rows["pd"].to_numpy())
    return ModelResult(model=model, result=segment(name, rows), brier=score, grades=by_grade(rows, model.grades))


def _brier_gain(rows: pl.DataFrame) -> Interval:
    """Paired, with a client's applications counted together."""
    labels, old, new = (rows[name].to_numpy() for name in (LABEL, "pd", "pd_new"))
    gains = (old - labels) ** 2 - (new - labels) ** 2
    influence = np.bincount(client_numbers(rows["client_id"], len(rows)), gains - gains.mean()) / len(rows)
    return Interval.around(gains.mean(), Z_95 * np.sqrt(np.sum(influence**2)))


def _decision(old: Segment, new: Segment, gain: Interval, brier_gain: Interval) -> tuple[str, Tone]:
    """Only a promotion is `good`. A tie goes to the model in use."""
    rate = new.default_rate.value
    further_off = _pds_are_off(new) and abs(new.mean_pd - rate) > abs(old.mean_pd - rate)
    if gain.low > 0 and (further_off or brier_gain.high < 0):
        return "Do not promote the challenger yet: it ranks risk better, but its PDs are further off", "warn"
    if gain.low > 0:
        return "Promote the challenger: it ranks risk better", "good"
    if gain.high < 0:
        return "Keep the current model: the challenger ranks risk worse", "plain"
    if brier_gain.low > 0 and gain.low > -TOLERATED_LOSS and _pds_are_off(old) and not further_off:
        return "Promote the challenger: it ranks risk about as well, and its PDs are closer", "good"
    return "Keep the current model: the challenger is not shown to be better", "plain"


def _pds_are_off(found: Segment) -> bool:
    ratio = found.default_rate.value / found.mean_pd
    return found.default_rate.excludes(found.mean_pd) and max(ratio, 1 / ratio) > SOUND_RATIO


def _model_caveats(old: ModelResult, new: ModelResult, aucs: PairedAucs) -> Iterator[Caveat]:
    for name, each in (("current model", old), ("challenger", new)):
        if each.model.validation.tone == "bad":
            yield alarm(f"The validation of the {name} has a grave finding. {each.model.validation.headline}.")
        if _pds_are_off(each.result):
            level = "low" if each.result.mean_pd < each.result.default_rate.value else "high"
            yield warning(f"The PDs of the {name} are too {level} for these loans.")
    if aucs.new.low > ALARM_AUC and aucs.gain.low > 0:
        yield alarm(f"The challenger's AUC of {aucs.new.value:.3f} is so high that an input may leak the label.")
    if old.model.model_id == new.model.model_id:
        yield warning("The two folders hold the same model.")
    if old.model.grades != new.model.grades:
        yield warning("The two models have different grade limits, so a letter does not mean the same PDs in both.")
    yield remark(
        "Only accepted loans were observed. If the current model chose them, its AUC among them is lower than among "
        "all applicants, which flatters the challenger."
    )

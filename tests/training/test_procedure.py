from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from benchmarks import filter_payoff
from tests.model.helpers import UNFILTERED, portfolio, removing, trained, training_set
from txscore_core.errors import InputError
from txscore_core.evaluation.metrics import auc, auc_interval
from txscore_core.models import fit_model
from txscore_core.settings import FilterSettings, Settings
from txscore_core.training import inner_folds
from txscore_core.training.filtering import screen_defaulters
from txscore_core.training.procedure import fit_and_test
from txscore_core.training.recipe import Recipe
from txscore_core.training.summary import Split

LEDGER, APPLICATIONS = portfolio()
TRAINING = training_set(LEDGER, APPLICATIONS)


FOLD = Split("fold", 0)


def with_filter(mode):
    return Recipe.of(Settings(filter={"mode": mode}))


def screened(training, split=FOLD):
    return screen_defaulters(training, split, FilterSettings(steps=20), seed=0)


def test_the_model_ranks_new_applicants_and_its_pds_match_their_default_rate():
    ledger, applications = portfolio(3_000, seed=1)
    pd, labels = (
        fit_model(*portfolio(3_000, seed=2), UNFILTERED).score(ledger, applications)["pd"].to_numpy(),
        applications["default"].to_numpy(),
    )
    assert auc(labels, pd) > 0.68
    assert pd.mean() == pytest.approx(labels.mean(), abs=0.025)


def test_with_shuffled_labels_the_interval_covers_a_half():
    settings, intervals = with_filter("always"), []
    for seed in range(3):
        training = training_set(LEDGER, APPLICATIONS.with_columns(pl.col("default").shuffle(seed=seed)))
        folds = [Split("fold", n) for n in range(3)]
        fits = [fit_and_test(training, screened(training, fold), fold, settings) for fold in folds]
        held = pl.concat(fit.predictions for fit in fits).sort("row")
        labels, fold = training.labels(held["row"].to_numpy()), training.modelled["fold"].to_numpy()
        intervals.append(auc_interval(labels, held["pd"].to_numpy(), folds=fold))
    # One 95% interval in twenty misses by chance.
    assert sum(interval.excludes(0.5) for interval in intervals) <= 1
    assert np.mean([interval.value for interval in intervals]) == pytest.approx(0.5, abs=0.08)


def test_nothing_about_test_rows_reaches_the_model():
    settings, test = with_filter("auto"), TRAINING.test_rows(FOLD)
    watched, changed = test[:20], TRAINING.table.rows["client_id"][test[20:]].to_list()
    is_changed = pl.col("client_id").is_in(changed)
    ledger = LEDGER.with_columns(
        amount=pl.when(is_changed).then(-50 * pl.col("amount")).otherwise("amount"),
        category=pl.when(is_changed).then(pl.lit("only in test rows")),
    )
    other = training_set(ledger, APPLICATIONS)
    in_test = pl.col("application").is_in(test.tolist())
    flipped = other.table.rows.with_columns(default=pl.when(in_test).then(1 - pl.col("default")).otherwise("default"))
    other = replace(other, table=replace(other.table, rows=flipped))
    before, after = (fit_and_test(each, screened(each), FOLD, settings) for each in (TRAINING, other))
    assert before.blend == after.blend
    assert_frame_equal(before.predictions[: len(watched)], after.predictions[: len(watched)], check_exact=True)
    assert not before.predictions.equals(after.predictions)


def test_row_order_and_threads_do_not_change_the_model():
    shuffled = fit_model(LEDGER.sample(fraction=1, shuffle=True, seed=1), APPLICATIONS.reverse(), UNFILTERED, threads=2)
    assert shuffled.contents() == trained().contents()


def test_auto_drops_a_filter_that_hurts_and_always_keeps_it():
    gambling = TRAINING.table.feature("gambling_share_all")
    harmful = removing(TRAINING, FOLD, lambda rows: gambling[rows] > 0)
    auto, always = (fit_and_test(TRAINING, harmful, FOLD, with_filter(mode)) for mode in ("auto", "always"))
    assert (auto.blend.filtered, always.blend.filtered) == (False, True)
    assert auto.predictions["pd"].equals(auto.predictions["pd_unfiltered"])
    assert always.predictions["pd"].equals(always.predictions["pd_filtered"])
    assert not always.predictions["pd_random"].equals(always.predictions["pd_filtered"])
    # Calibrated on unfiltered rows, the PDs do not shrink with the defaulters that were removed.
    assert always.predictions["pd"].mean() == pytest.approx(APPLICATIONS["default"].mean(), abs=0.025)


def test_the_fewest_defaulters_allowed_train_but_cannot_be_filtered():
    training = training_set(LEDGER, APPLICATIONS.with_columns(default=(pl.col("application") < 6).cast(pl.Int8)))
    screening = screened(training)
    predictions = fit_and_test(training, screening, FOLD, with_filter("auto")).predictions
    assert predictions["pd"].is_between(0, 0.2).all()
    assert predictions["pd_filtered"].null_count() == len(predictions)
    with pytest.raises(InputError, match="always"):
        fit_and_test(training, screening, FOLD, with_filter("always"))


def test_thinning_the_non_defaulters_leaves_the_pds_calibrated(monkeypatch):
    monkeypatch.setattr(inner_folds, "PLENTY_OF_ROWS", 0)
    monkeypatch.setattr(inner_folds, "PLENTY_PER_DEFAULTER", 2)
    monkeypatch.setitem(inner_folds.ENOUGH_HELD_OUT, "blend", 12)
    pd = fit_and_test(TRAINING, None, FOLD, with_filter("never")).predictions["pd"]
    assert pd.mean() == pytest.approx(APPLICATIONS["default"].mean(), abs=0.025)


def test_test_rows_without_balances_are_served_by_a_model_without_them():
    test = TRAINING.test_rows(FOLD)
    in_test = pl.col("client_id").is_in(TRAINING.table.rows["client_id"][test].to_list())
    defaulted = pl.col("client_id").is_in(APPLICATIONS.filter(default=1)["client_id"].to_list())
    telltale = pl.when(~in_test).then(pl.col("balance") - 1e6 * defaulted.cast(pl.Float64))
    training = training_set(LEDGER.with_columns(balance=telltale), APPLICATIONS)
    # The model that learned from these balances would take every such applicant for a sure repayer.
    pd = fit_and_test(training, None, FOLD, with_filter("never")).predictions["pd"]
    assert pd.mean() == pytest.approx(APPLICATIONS["default"].mean(), abs=0.025)


@pytest.mark.parametrize(("pilot_rows", "model_type"), [(1_000, "blend"), (5_000, "blend"), (5_000, "scorecard")])
def test_a_pilot_ends_a_hopeless_trial_and_lets_a_helpful_filter_through(monkeypatch, pilot_rows, model_type):
    monkeypatch.setattr(inner_folds, "PILOT_ROWS", pilot_rows)  # With 1,000 it learns from a sample.
    recipe = Recipe.of(Settings(model={"type": model_type}))
    training = training_set(*filter_payoff.portfolio(5_000, unpredictable=0.5, seed=1))
    screening = screened(training)
    helpful = fit_and_test(training, screening, FOLD, recipe)
    assert helpful.blend.filtered
    assert helpful.predictions["pd"].equals(helpful.predictions["pd_filtered"])

    inverted = replace(screening, defaulters=screening.defaulters.with_columns(~pl.col("removed")))
    hopeless = fit_and_test(training, inverted, FOLD, recipe)
    assert not hopeless.blend.filtered
    assert not hopeless.predictions["pd"].equals(hopeless.predictions["pd_unfiltered"])  # That one is the pilot's.

import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn.metrics import brier_score_loss, roc_auc_score

from tests.evaluation.helpers import held_out_of, population, validation_of, warnings_of
from txscore_core.evaluation.drift import ScoredBatch
from txscore_core.evaluation.facts import Driver, Population
from txscore_core.evaluation.validation_record import Validation
from txscore_core.settings import Settings

BATCH = population(3000, np.random.default_rng(0))
HELD_OUT = held_out_of(BATCH)


@pytest.fixture(scope="module")
def validation():
    return validation_of(HELD_OUT, BATCH.inputs)


def mean_fold_auc(column):
    return np.mean([roc_auc_score(fold["default"], fold[column]) for fold in HELD_OUT.partition_by("fold")])


def test_metrics_json_has_the_auc_at_its_top_and_reloads(validation):
    metrics = json.loads(validation.model_dump_json())
    assert metrics["auc_low"] < metrics["auc"] == pytest.approx(mean_fold_auc("pd"))
    assert metrics["auc"] < metrics["auc_high"]
    assert metrics["gini"] == pytest.approx(2 * metrics["auc"] - 1)
    assert metrics["brier"] == pytest.approx(brier_score_loss(*HELD_OUT["default", "pd"]))
    assert Validation.model_validate(metrics) == validation


def test_a_sound_model_gets_no_warning_but_is_told_its_limits(validation):
    assert (validation.verdict.tone, warnings_of(validation)) == ("good", "")
    assert "Only accepted loans were observed" in validation.verdict.caveats[0].text


def test_ranking_measures_ignore_each_folds_scale(validation):
    rescaled = validation_of(HELD_OUT.with_columns(pl.col("pd") / (1 + pl.col("fold"))), BATCH.inputs)
    for name in ("auc", "ks", "average_precision", "curves"):
        assert getattr(rescaled, name) == getattr(validation, name)


def test_the_roc_curve_encloses_the_auc(validation):
    curves = validation.curves
    area = np.trapezoid([0, *curves.recall], [0, *curves.false_alarm_rate])
    assert area == pytest.approx(validation.auc, abs=0.002)


def test_grades_are_tested_against_their_mean_pd(validation):
    assert [grade.name for grade in validation.grades] == ["A", "B", "C", "D"]
    for grade in validation.grades:
        rows = HELD_OUT.filter(grade=grade.name)
        bad = rows["default"].sum()
        assert (grade.applications, grade.defaults) == (len(rows), bad)
        assert grade.p_value == pytest.approx(stats.beta.cdf(rows["pd"].mean(), bad + 0.5, len(rows) - bad + 0.5))


def test_cutoffs_agree_with_counting(validation):
    assert [each.approval_rate for each in validation.cutoffs] == pytest.approx(np.arange(1, 21) / 20)
    for each in validation.cutoffs:
        assert each.bad_rate == pytest.approx(HELD_OUT.filter(pl.col("pd") <= each.pd)["default"].mean())
        declined = HELD_OUT.filter(pl.col("pd") > each.pd)["default"]
        assert each.defaults_declined == pytest.approx(declined.sum() / validation.defaults)
        assert each.repaid_declined == pytest.approx((1 - declined).sum() / (3000 - validation.defaults))


def test_the_filters_audit_pairs_the_variants_and_names_nobody(validation):
    effect, filtered = validation.filter_effect, mean_fold_auc("pd_filtered")
    assert effect.over_unfiltered.value == pytest.approx(filtered - mean_fold_auc("pd_unfiltered"))
    assert effect.over_random.value == pytest.approx(filtered - mean_fold_auc("pd_random"))
    outliers = HELD_OUT.filter(pl.col("default") == 1, pl.col("pd") < 0.22).sort("pd")
    assert validation.screened.removed == len(outliers)
    assert "client_id" not in validation.screened.model_dump_json()
    assert validation.screened.mean_pd_removed == pytest.approx(outliers["pd"].mean())


def test_shuffled_labels_get_a_verdict_of_chance():
    shuffled = held_out_of(ScoredBatch(BATCH.scores.with_columns(pl.col("default").reverse()), BATCH.inputs))
    assert "not shown to beat chance" in validation_of(shuffled, BATCH.inputs).verdict.headline


def test_a_leak_heads_the_verdict():
    status = HELD_OUT["default"].replace_strict({0: "repaid", 1: "written off"}).alias("use:status")
    result = validation_of(HELD_OUT, BATCH.inputs.with_columns(status))
    assert ([leak.wording for leak in result.strongest_inputs if leak.alarm], result.verdict.tone) == (
        ["status"],
        "bad",
    )
    assert "status" in result.verdict.caveats[0].text


@pytest.mark.parametrize(
    ("pd", "warning"),
    [(pl.col("pd") / 2, "More defaulted than the PDs allow"), (pl.col("pd") ** 2, "too extreme")],
)
def test_poor_calibration_is_a_warning(pd, warning):
    assert warning in warnings_of(validation_of(HELD_OUT.with_columns(pd), BATCH.inputs))


def test_a_model_that_ages_badly_is_a_warning():
    late = HELD_OUT.tail(800).select("client_id", "as_of", "default", pl.col("pd").reverse() / 2)
    warnings = warnings_of(validation_of(HELD_OUT, BATCH.inputs, out_of_time=late))
    assert "ranks the latest applications less well" in warnings
    assert "Out of time, it predicted" in warnings


def test_without_dates_the_headline_says_that_a_leak_cannot_be_ruled_out():
    counts = Population(
        as_of_inferred=True,
        statuses={"ok": 3000},
        transactions_used=9,
        clients_without_application=0,
    )
    result = validation_of(HELD_OUT, BATCH.inputs, population=counts, out_of_time=None)
    assert result.as_of_inferred
    assert "as_of was inferred" in warnings_of(result)
    assert result.verdict.headline.startswith("A leak cannot be ruled out")
    assert result.vintages == []


def test_application_columns_and_unfolded_sensitive_spending_are_caveats(validation):
    driver = Driver(name="use:region=north", wording="region is north", family="region", importance=1)
    settings = Settings(features={"fold_sensitive": False})
    result = validation_of(
        HELD_OUT,
        BATCH.inputs,
        model=validation.model.model_copy(update={"drivers": [driver]}),
        provenance=validation.provenance.model_copy(update={"settings": settings}),
    )
    assert "health, religion" in warnings_of(result)
    assert result.verdict.caveats[1].text.endswith("day of each decision: region.")


def test_a_filter_that_is_used_and_hurts_is_a_warning(validation):
    forced = validation.model.filter.model_copy(update={"mode": "always", "used": True})
    held_out = HELD_OUT.with_columns(pd_filtered=pl.col("pd").reverse())
    result = validation_of(held_out, BATCH.inputs, model=validation.model.model_copy(update={"filter": forced}))
    assert "lowers the AUC" in warnings_of(result)


def test_a_group_that_is_approved_less_is_a_warning():
    group = pl.when(BATCH.inputs["strain"] > 0.5).then(pl.lit("strained")).otherwise(pl.lit("others"))
    result = validation_of(HELD_OUT.with_columns(group.alias("audit:kind")), BATCH.inputs)
    assert "By kind, the group “strained”" in warnings_of(result)


def test_the_record_stays_small_for_a_large_portfolio():
    batch = population(60_000, np.random.default_rng(1))
    held_out = held_out_of(batch).with_columns(pl.format("n{}", "client_id").alias("audit:name"))
    assert len(validation_of(held_out, batch.inputs).model_dump_json()) < 120_000


def test_reading_the_records_imports_no_heavy_library():
    modules = "txscore_core.evaluation.validation_record, txscore_core.evaluation.monitor_record"
    loaded = subprocess.check_output([sys.executable, "-c", f"import sys, {modules}; print(*sys.modules)"])
    assert not {b"scipy", b"matplotlib", b"sklearn"} & set(loaded.split())

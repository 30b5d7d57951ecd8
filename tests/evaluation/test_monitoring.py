import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from tests.evaluation.helpers import MODEL, baseline_of, held_out_of, population
from txscore_core.evaluation.backtest import highest_rate
from txscore_core.evaluation.drift import ScoredBatch, freeze_baseline
from txscore_core.evaluation.monitor_record import Baseline, Monitoring
from txscore_core.evaluation.monitoring import monitor
from txscore_core.settings import MonitorSettings

SETTINGS = MonitorSettings()


@pytest.fixture(scope="module")
def baseline():
    frozen = baseline_of(population(3000, np.random.default_rng(0)))
    return Baseline.model_validate_json(frozen.model_dump_json())


def batch_with(size=1000, **columns):
    batch = population(size, np.random.default_rng(1))
    return ScoredBatch(batch.scores.with_columns(**columns), batch.inputs)


@pytest.mark.parametrize("size", [50, 500, 5000])
def test_at_most_one_undrifted_batch_in_twenty_alerts(size):
    random, alerts = np.random.default_rng(size), []
    for training_size in [400, 1000, 4000] * 7:
        baseline = baseline_of(population(training_size, random, extra_inputs=15))
        alerts += [monitor(baseline, population(size, random, extra_inputs=15), SETTINGS).alert for _ in range(4)]
    assert np.mean(alerts) <= 0.05


def test_a_fifth_less_income_over_a_thousand_clients_alerts():
    random = np.random.default_rng(2)
    for _ in range(10):
        baseline = baseline_of(population(1000, random, extra_inputs=15))
        result = monitor(baseline, population(1000, random, income=0.8, extra_inputs=15), SETTINGS)
        assert result.alert
        assert [each.name for each in result.inputs if each.alert] == ["income"]
        assert "Income per day" in "\n".join(result.lines())


def test_the_limit_falls_as_the_batch_grows_but_not_below_the_floor(baseline):
    results = [monitor(baseline, batch_with(size), SETTINGS) for size in (50, 200, 20_000)]
    limits = [next(each.limit for each in result.inputs if each.name == "income") for result in results]
    assert limits[0] > limits[1] > limits[2] == pytest.approx(SETTINGS.min_psi)


def test_repeated_applications_count_as_one_client(baseline):
    once = batch_with(60)
    repeated = ScoredBatch(pl.concat([once.scores] * 30), pl.concat([once.inputs] * 30))
    result = monitor(baseline, repeated, SETTINGS)
    assert result.score.limit == pytest.approx(monitor(baseline, once, SETTINGS).score.limit)
    assert not result.alert


def test_a_shifted_score_alerts(baseline):
    batch = batch_with(pd=pl.col("pd").sqrt())
    result = monitor(baseline, ScoredBatch(batch.scores.drop("default"), batch.inputs), SETTINGS)
    assert result.backtest is None
    assert [alert.partition(":")[0] for alert in result.alerts] == ["The score has shifted"]


def test_the_final_models_own_training_rows_do_not_alert():
    training = population(5000, np.random.default_rng(3))
    final = population(5000, np.random.default_rng(3), sharpness=1.8)
    baseline = freeze_baseline(final, held_out_of(training), MODEL)
    score = monitor(baseline, final, SETTINGS).score
    assert score.psi > 0.1
    assert not score.alert


FIRST_FIFTH = pl.int_range(pl.len()) < 200


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("thin", {"status": pl.when(FIRST_FIFTH).then(pl.lit("thin")).otherwise(pl.lit("ok"))}),
        ("unscored", {"pd": pl.when(~FIRST_FIFTH).then("pd")}),
        ("unknown", {"unknown_share": 0.2}),
        ("not understood", {"unknown_money": 0.2}),
    ],
)
def test_a_rise_in_poor_data_alerts(baseline, name, change):
    result = monitor(baseline, batch_with(**change), SETTINGS)
    assert {share.name: share.batch for share in result.shares if share.alert} == pytest.approx({name: 0.2})
    assert len(result.alerts) == 1


def test_a_batch_with_no_pd_alerts(baseline):
    result = monitor(baseline, batch_with(3, pd=pl.lit(None, pl.Float64)), SETTINGS)
    assert result.alerts[0] == "No application could be scored."
    assert Monitoring.model_validate_json(result.model_dump_json()).lines() == result.lines()


def test_an_empty_batch_alerts(baseline):
    batch = batch_with(1)
    result = monitor(baseline, ScoredBatch(batch.scores.clear(), batch.inputs.clear()), SETTINGS)
    assert result.alerts == ["No application could be scored."]


def test_one_applicant_is_a_batch(baseline):
    result = monitor(baseline, batch_with(1), SETTINGS)
    assert not result.alert
    assert result.backtest.auc_limit is None


def test_backtest_finds_pds_that_have_become_too_low(baseline):
    batch = population(3000, np.random.default_rng(4), risk=1)
    tested = monitor(baseline, batch, SETTINGS).backtest
    assert tested.overall.alert
    assert not tested.auc_alert
    grade = batch.scores.filter(grade="C")
    check = next(each for each in tested.grades if each.name == "C")
    assert (check.applications, check.defaults, check.alert) == (len(grade), grade["default"].sum(), True)


def test_backtest_finds_a_model_that_no_longer_ranks(baseline):
    batch = batch_with(default=pl.col("default").reverse())
    result = monitor(baseline, batch, SETTINGS)
    assert result.backtest.result.auc.value == pytest.approx(roc_auc_score(*batch.scores["default", "pd"]))
    assert result.alerts[0].startswith("The AUC has fallen")


def test_highest_rate_is_binomial_for_an_exact_rate_and_higher_for_an_estimate():
    exact = stats.binom.isf(0.01, 400, 0.1) / 400
    assert highest_rate(0.1, 1e8, 400, 0.01) == exact
    assert highest_rate(0.1, 100, 400, 0.01) > exact + 0.03

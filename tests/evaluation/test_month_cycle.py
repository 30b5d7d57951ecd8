import numpy as np
import pytest
from scipy import stats

from tests.evaluation.helpers import baseline_of, population
from txscore_core.evaluation import month_cycle
from txscore_core.evaluation.drift import ScoredBatch
from txscore_core.evaluation.monitoring import monitor
from txscore_core.settings import MonitorSettings

BASELINE = baseline_of(population(3000, np.random.default_rng(0)))


def shifted(baseline, batch):
    return [each.name for each in monitor(baseline, batch, MonitorSettings()).inputs if each.alert]


@pytest.mark.parametrize("days", [range(7), range(26, 33), [19]], ids=["week", "month's end", "day"])
def test_a_batch_from_one_part_of_the_month_alerts_only_on_a_real_change(days):
    random = np.random.default_rng(1)
    assert shifted(BASELINE, population(1000, random, days=days)) == []
    assert shifted(BASELINE, population(1000, random, days=days, income=0.8)) == ["income"]


def test_an_input_that_follows_the_month_can_still_alert():
    batch = population(1000, np.random.default_rng(2), days=range(7))
    paid_late = batch.inputs.with_columns(batch.inputs["since pay day"] + 10)
    assert shifted(BASELINE, ScoredBatch(batch.scores, paid_late)) == ["since pay day"]


def test_days_that_training_never_saw_count_as_the_nearest():
    random = np.random.default_rng(3)
    baseline = baseline_of(population(500, random, days=[0, 14]))
    match = month_cycle.DayMatch.of(baseline, population(50, random, days=[1, 29]).scores)
    assert list(np.flatnonzero(match.weights)) == [0]
    assert match.matched_size == pytest.approx(500 * baseline.day_shares[0])


def test_a_cycle_is_kept_when_scipys_test_finds_it():
    random, kept = np.random.default_rng(4), []
    for strength in np.linspace(0, 0.3, 30):
        days = random.integers(0, 28, 1000)
        places = (random.random(1000) < 0.3 + strength * days / 28).astype(int)
        table = stats.contingency.crosstab(days, places).count
        kept.append(month_cycle.cycle(days, places, 4) is not None)
        assert kept[-1] == (stats.chi2_contingency(table).pvalue < 0.01)
    assert set(kept) == {False, True}

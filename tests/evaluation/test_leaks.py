import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from txscore_core.evaluation.leaks import ALARM_AUC, single_input_aucs

RANDOM = np.random.default_rng(0)
LABELS = (RANDOM.random(1000) < 0.1).astype(np.int8)
NOISE = RANDOM.normal(size=1000)


def auc_alone(values):
    return single_input_aucs(pl.DataFrame({"x": values}), LABELS, np.arange(1000) % 5)["x"]


@pytest.mark.parametrize(
    "values",
    [
        NOISE - 9 * LABELS,
        np.where(LABELS, RANDOM.choice(["B", "D"], 1000), RANDOM.choice(["A", "C"], 1000)),
        np.where(LABELS, RANDOM.choice([2, 4], 1000), RANDOM.choice([1, 3], 1000)),
        np.where(LABELS, np.nan, NOISE),
        np.where(LABELS, NOISE, np.nan),
    ],
    ids=["reversed", "status letters", "status numbers", "missing for defaulters", "only for defaulters"],
)
def test_the_label_in_disguise_sets_off_the_alarm(values):
    assert auc_alone(values) >= ALARM_AUC


@pytest.mark.parametrize(
    "values",
    [NOISE, np.arange(1000).astype(str), np.zeros(1000), np.full(1000, np.nan)],
    ids=["noise", "an id", "constant", "always missing"],
)
def test_an_input_with_no_signal_stays_near_chance(values):
    assert auc_alone(values) == pytest.approx(0.5, abs=0.08)


def test_an_honest_input_gets_its_own_auc():
    values = NOISE + 1.5 * LABELS
    assert auc_alone(values) == pytest.approx(roc_auc_score(LABELS, values), abs=0.01)

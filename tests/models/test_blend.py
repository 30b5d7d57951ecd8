"""The learners, on plain arrays."""

import lightgbm
import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from txscore_core.training.blend import Learners
from txscore_core.training.inner_folds import InnerFolds
from txscore_core.training.logistic import fit_logistic, rank_scores
from txscore_core.training.tree_table import tabulate
from txscore_core.training.trees import joined, tree_margin


def sample(rows, seed=0):
    """Five inputs: one with gaps, one of whole numbers, two that interact, and noise."""
    random = np.random.default_rng(seed)
    values = random.normal(size=(5, rows)).astype(np.float32)
    values[1] = np.rint(values[1])
    missing = random.random(rows) < 0.2
    log_odds = np.where(missing, 1, values[0]) - values[1] + values[2] * values[3] - 2
    values[0, missing] = np.nan
    return values, (random.random(rows) < expit(log_odds)).astype(np.int8)


def fitted(expected):
    values, labels = sample(3_000)
    learners = Learners(
        values, InnerFolds.deal(labels, np.arange(3_000), seed=0), np.array(expected), seed=0, threads=1
    )
    return learners, learners.finish(learners.trial(np.ones(3_000, dtype=bool)))


LEARNERS, BLEND = fitted([-1, -1, 0, 0, 1])
CARD = BLEND.scorecard()


def log_odds(values):
    return CARD.base + CARD.contributions(values).sum(axis=0)


def test_contributions_add_up_to_the_learners_own_log_odds():
    values, _ = sample(300, seed=1)
    np.testing.assert_allclose(log_odds(values), BLEND.log_odds(values), atol=1e-5)


@pytest.mark.parametrize("leaves", [2, 5, 8])
def test_tree_tables_equal_lightgbms_shapley_values(leaves):
    values, labels = sample(2_000)
    parameters = {"objective": "binary", "num_leaves": leaves, "verbosity": -1, "num_threads": 1}
    booster = lightgbm.train(parameters, lightgbm.Dataset(values.T, labels), 40)
    roots = [tree["tree_structure"] for tree in booster.dump_model()["tree_info"]]
    expected, table = tabulate(roots, 5, weight=1)
    new, _ = sample(200, seed=1)
    new[2, :20] = np.nan  # Never missing in training.
    root = roots[0]
    on_the_edge = np.float32(root["threshold"])
    new[root["split_feature"], 20:23] = [
        np.nextafter(on_the_edge, -np.inf),
        on_the_edge,
        np.nextafter(on_the_edge, np.inf),
    ]
    reference = booster.predict(new.T, pred_contrib=True)
    np.testing.assert_allclose(table.contributions(new).T * 2.0**-24, reference[:, :-1], atol=1e-5)
    assert expected == pytest.approx(reference[0, -1])


def test_a_tree_without_a_split_contributes_nothing():
    expected, table = tabulate([{"leaf_value": 0.5}], 5, weight=2)
    assert expected == 1
    assert not table.contributions(sample(3)[0]).any()


def test_a_direction_holds_unless_the_data_contradict_it():
    assert LEARNERS.directions.tolist() == [0, -1, 0, 0, 1]
    values, _ = sample(200, seed=2)
    for place, direction in ((1, -1), (4, 1)):
        raised = values.copy()
        raised[place] += 1
        assert (direction * (log_odds(raised) - log_odds(values)) >= -1e-5).all()


def test_pds_are_calibrated_on_new_rows():
    values, labels = sample(8_000, seed=3)
    refit = LogisticRegression(C=1e9).fit(BLEND.log_odds(values)[:, None], labels)
    assert refit.coef_[0, 0] == pytest.approx(1, abs=0.1)
    assert refit.intercept_[0] == pytest.approx(0, abs=0.15)


def test_joined_boosters_predict_the_sum():
    values, _ = sample(50, seed=4)
    members = [LEARNERS.trees.grow(np.arange(1_000), 5, member) for member in (0, 1)]
    margins = [tree_margin(member, values) for member in members]
    together = lightgbm.Booster(model_str=joined([member.model_to_string() for member in members]))
    assert not np.allclose(*margins)
    np.testing.assert_allclose(tree_margin(together, values), sum(margins), atol=1e-12)


def test_the_logistic_model_agrees_with_scikit_learn():
    values, labels = sample(2_000)
    scores = rank_scores(values).look_up(values).T
    reference = LogisticRegression(C=1 / 30, tol=1e-8).fit(scores.astype(float), labels)
    np.testing.assert_allclose(fit_logistic(scores, labels, np.zeros(5), ridge=30), reference.coef_[0], atol=2e-3)


def test_rank_scores_ignore_scale_and_set_rare_values_apart():
    rising = np.arange(200, dtype=np.float32)
    values = np.stack([rising, np.exp(rising / 5), rising == 0, rising != 0, 0 * rising, np.nan * rising])
    scores = rank_scores(values).look_up(values)
    np.testing.assert_array_equal(scores[0], scores[1])
    np.testing.assert_allclose([scores[:4].mean(axis=1), scores[:4].std(axis=1) - 1], 0, atol=1e-5)
    assert not scores[4:].any()

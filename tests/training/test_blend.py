"""The learners, on plain arrays."""

import lightgbm
import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression

from tests.model.helpers import blender, sample
from txscore_core.training import logistic
from txscore_core.training.learners.ranks import rank_scores
from txscore_core.training.learners.tree_table import tabulate
from txscore_core.training.logistic import penalised_fit

FITTED = blender().refit(filtered=False)
BLEND = FITTED.blend()


def log_odds(values):
    return BLEND.base + BLEND.contributions(values).sum(axis=0)


def test_contributions_add_up_to_the_learners_own_log_odds():
    values, _ = sample(300, seed=1)
    np.testing.assert_allclose(log_odds(values), FITTED.log_odds(values), atol=1e-5)


@pytest.mark.parametrize("leaves", [2, 5, 8])
def test_tree_tables_equal_lightgbms_shapley_values(leaves):
    values, labels = sample(2_000)
    parameters = {"objective": "binary", "num_leaves": leaves, "verbosity": -1, "num_threads": 1}
    booster = lightgbm.train(parameters, lightgbm.Dataset(values.T, labels), 40)
    roots = [tree["tree_structure"] for tree in booster.dump_model()["tree_info"]]
    table = tabulate(roots, 5, weight=1)
    new, _ = sample(200, seed=1)
    new[2, :20] = np.nan  # Never missing in training.
    root = next(root for root in roots if abs(root["threshold"]) > 1e-6)  # LightGBM takes anything tiny for zero.
    on_the_edge = np.float32(root["threshold"])
    new[root["split_feature"], 20:23] = [
        np.nextafter(on_the_edge, -np.inf),
        on_the_edge,
        np.nextafter(on_the_edge, np.inf),
    ]
    reference = booster.predict(new.T, pred_contrib=True)
    np.testing.assert_allclose(table.contributions(new).T, reference[:, :-1], atol=1e-5)
    assert table.base == pytest.approx(reference[0, -1])


def test_a_tree_without_a_split_contributes_nothing():
    table = tabulate([{"leaf_value": 0.5}], 5, weight=2)
    assert table.base == 1
    assert not table.contributions(sample(3)[0]).any()


def test_pds_are_calibrated_on_new_rows():
    values, labels = sample(8_000, seed=3)
    refit = LogisticRegression(C=1e9).fit(FITTED.log_odds(values)[:, None], labels)
    assert refit.coef_[0, 0] == pytest.approx(1, abs=0.1)
    assert refit.intercept_[0] == pytest.approx(0, abs=0.15)


def test_the_logistic_model_agrees_with_scikit_learn_on_nearly_alike_inputs():
    values, labels = sample(2_000)
    noise = np.random.default_rng(0).normal(size=(100, 2_000)).astype(np.float32)
    scores = np.tile(rank_scores(values).contributions(values), (20, 1)) + noise / 5
    reference = LogisticRegression(C=1 / 50, tol=1e-10, max_iter=5_000).fit(scores.T.astype(float), labels)
    np.testing.assert_allclose(penalised_fit(scores, labels, 50, least=-np.inf)[1], reference.coef_[0], atol=0.01)


def test_a_search_that_stalls_starts_again_and_one_that_never_arrives_is_an_error(monkeypatch):
    values, labels = sample(2_000)
    _, weights = penalised_fit(values[1:], labels, 1, least=-np.inf)
    monkeypatch.setattr(
        logistic, "minimize", lambda *given, **named: minimize(*given, **named | {"options": {"maxiter": 1}})
    )
    np.testing.assert_allclose(penalised_fit(values[1:], labels, 1, least=-np.inf)[1], weights, atol=0.03)
    monkeypatch.setattr(logistic, "MOST_STARTS", 1)
    with pytest.raises(ArithmeticError, match="did not converge"):
        penalised_fit(values[1:], labels, 1, least=-np.inf)


def test_rank_scores_ignore_scale_and_set_rare_values_apart():
    rising = np.arange(200, dtype=np.float32)
    values = np.stack([rising, np.exp(rising / 5), rising == 0, rising != 0, 0 * rising, np.nan * rising])
    scores = rank_scores(values).contributions(values)
    np.testing.assert_array_equal(scores[0], scores[1])
    np.testing.assert_allclose([scores[:4].mean(axis=1), scores[:4].std(axis=1) - 1], 0, atol=1e-5)
    assert not scores[4:].any()

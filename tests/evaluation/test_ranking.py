import numpy as np
import pytest
from scipy import stats

from txscore_core.evaluation.metrics import auc_interval
from txscore_core.evaluation.ranking import Ranking
from txscore_core.training.splits import assign_folds


def delong_covariance(labels, *models):
    """DeLong's covariance matrix, from every pair of a defaulter and a non-defaulter."""
    wins = np.array([(np.sign(s[labels == 1, None] - s[labels == 0]) + 1) / 2 for s in models])
    return np.cov(wins.mean(2)) / wins.shape[1] + np.cov(wins.mean(1)) / wins.shape[2]


def two_models(defaulters, others):
    random = np.random.default_rng(0)
    labels = np.repeat([1, 0], [defaulters, others])
    first = labels + random.normal(size=len(labels)) * (1 + labels)
    return labels, first.round(1), first + random.normal(size=len(labels))


def cross_validate(random, labels, clients, shift):
    """Held-out scores of a nearest-mean classifier on 100 inputs, and the folds' mean true AUC."""
    inputs = random.normal(size=(clients.max() + 1, 100))[clients]
    inputs[:, 0] += shift * labels
    folds, scores, truths = assign_folds(labels, clients, 5, seed=0), np.zeros(len(labels)), []
    for fold in range(5):
        train = folds != fold
        weights = inputs[train & (labels == 1)].mean(0) - inputs[train & (labels == 0)].mean(0)
        scores[~train] = inputs[~train] @ weights
        truths.append(shift * weights[0] / np.linalg.norm(weights) / np.sqrt(2))
    return scores, folds, stats.norm.cdf(truths).mean()


def test_influence_gives_delongs_variance():
    labels, scores, _ = two_models(30, 100)
    assert np.sum(Ranking.of(labels, scores).influence ** 2) == pytest.approx(delong_covariance(labels, scores))


def test_a_large_test_set_gets_delongs_interval():
    labels, scores, _ = two_models(600, 2000)
    interval = auc_interval(labels, scores)
    width = 2 * 1.96 * np.sqrt(delong_covariance(labels, scores))
    assert interval.high - interval.low == pytest.approx(width, rel=0.02)


def test_paired_difference_agrees_with_delong():
    labels, first, second = two_models(30, 100)
    error = np.sqrt([1, -1] @ delong_covariance(labels, first, second) @ [1, -1])
    gain = Ranking.of(labels, first).gain_over(Ranking.of(labels, second))
    assert (gain.low, gain.high) == pytest.approx(stats.t.interval(0.95, 29, gain.value, error))


def test_mean_of_rankings_has_the_variance_of_the_mean():
    labels, *models = two_models(30, 100)
    rankings = [Ranking.of(labels, scores) for scores in models]
    mean = Ranking.mean(rankings)
    assert mean.auc == pytest.approx((rankings[0].auc + rankings[1].auc) / 2)
    assert np.sum(mean.influence**2) == pytest.approx(delong_covariance(labels, *models).mean())


def test_repeating_each_clients_application_adds_no_certainty():
    labels, scores, _ = two_models(30, 100)
    rows = np.repeat(np.arange(130), 4)
    repeated = auc_interval(labels[rows], scores[rows], clients=rows)
    assert repeated.model_dump() == pytest.approx(auc_interval(labels, scores).model_dump())


def test_a_perfect_ranking_of_five_defaulters_is_still_uncertain():
    labels = np.repeat([1, 0], [5, 50])
    interval = auc_interval(labels, labels)
    assert (interval.value, interval.high) == (1, 1)
    assert 0.6 < interval.low < 0.85


@pytest.mark.parametrize(
    ("defaulters", "others", "repeats", "shift"),
    [(8, 92, 1, 0), (20, 100, 3, 0), (40, 200, 1, 1.5)],
    ids=["few defaulters", "repeat clients", "real signal"],
)
def test_cross_validated_interval_covers_the_truth(defaulters, others, repeats, shift):
    random = np.random.default_rng(1)
    clients = np.repeat(np.arange(defaulters + others), repeats)
    labels = (clients < defaulters).astype(int)
    covered = []
    for _ in range(800):
        scores, folds, truth = cross_validate(random, labels, clients, shift)
        covered.append(not auc_interval(labels, scores, folds=folds, clients=clients).excludes(truth))
    assert 0.92 <= np.mean(covered) <= 0.985


def test_two_models_of_noise_are_rarely_told_apart():
    random = np.random.default_rng(2)
    labels, clients = np.repeat([1, 0], [30, 150]), np.arange(180)
    told_apart = []
    for _ in range(300):
        (first, folds, _), (second, _, _) = (cross_validate(random, labels, clients, 0) for _ in range(2))
        told_apart.append(
            Ranking.of(labels, first, folds=folds).gain_over(Ranking.of(labels, second, folds=folds)).excludes(0)
        )
    assert 0.01 <= np.mean(told_apart) <= 0.07

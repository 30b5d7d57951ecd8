import numpy as np
import pytest
from scipy.stats import ks_2samp
from sklearn import metrics as reference

from txscore_core.evaluation import metrics


@pytest.fixture(params=[1, 8], ids=["tied", "distinct"])
def sample(request):
    random = np.random.default_rng(request.param)
    labels = (random.random(300) < 0.2).astype(np.int8)
    return labels, (1 / (1 + np.exp(1 - labels - random.normal(size=300)))).round(request.param)


def test_ranking_metrics_agree_with_the_references(sample):
    labels, scores = sample
    assert metrics.auc(*sample) == pytest.approx(reference.roc_auc_score(*sample))
    assert metrics.average_precision(*sample) == pytest.approx(reference.average_precision_score(*sample))
    assert metrics.brier(*sample) == pytest.approx(reference.brier_score_loss(*sample))
    assert metrics.ks(*sample) == pytest.approx(ks_2samp(scores[labels == 1], scores[labels == 0]).statistic)


def test_auc_worked_by_hand():
    # Of six pairs the defaulter wins four and ties one.
    assert metrics.auc(np.array([0, 0, 0, 1, 1]), np.array([1, 2, 3, 2, 4])) == 4.5 / 6


def test_cross_validated_auc_ignores_each_folds_scale(sample):
    labels, scores = sample
    folds = np.arange(300) % 3
    expected = np.mean([reference.roc_auc_score(labels[folds == k], scores[folds == k]) for k in range(3)])
    assert metrics.auc(labels, scores + folds, folds) == pytest.approx(expected)
    assert metrics.auc_interval(labels, scores + folds, folds=folds).value == pytest.approx(expected)


@pytest.mark.parametrize(
    ("labels", "scores", "cause"), [([0, 0], [1, 2], "needs defaulters"), ([0, 1], [1, np.nan], "NaN")]
)
def test_auc_refuses_what_it_cannot_rank(labels, scores, cause):
    with pytest.raises(ValueError, match=cause):
        metrics.auc(np.array(labels), np.array(scores))


def test_threshold_metrics_worked_by_hand():
    labels = np.array([1, 1, 1, 1, 0, 0, 0, 0, 0, 0])
    flagged = np.array([1, 1, 1, 0, 1, 1, 0, 0, 0, 0], bool)
    assert metrics.threshold_metrics(labels, flagged).model_dump() == pytest.approx(
        {
            "true_positives": 3,
            "false_positives": 2,
            "true_negatives": 4,
            "false_negatives": 1,
            "recall": 3 / 4,
            "specificity": 4 / 6,
            "precision": 3 / 5,
            "accuracy": 7 / 10,
            "balanced_accuracy": 17 / 24,
            "type_1_error": 2 / 6,
            "type_2_error": 1 / 4,
            "weighted_f1": 0.4 * 6 / 9 + 0.6 * 8 / 11,
        }
    )


@pytest.mark.parametrize("threshold", [0.4, 2])
def test_threshold_metrics_agree_with_scikit_learn(sample, threshold):
    labels, flagged = sample[0], sample[1] > threshold
    result = metrics.threshold_metrics(labels, flagged)
    assert result.weighted_f1 == pytest.approx(reference.f1_score(labels, flagged, average="weighted"))
    assert result.balanced_accuracy == pytest.approx(reference.balanced_accuracy_score(labels, flagged))
    assert result.precision == pytest.approx(reference.precision_score(labels, flagged, zero_division=0))

"""How well scores tell defaulters (label 1) from the rest. A higher score means more risk."""

import numpy as np

from txscore_core.evaluation.clients import Array, Clients
from txscore_core.evaluation.ranking import Ranking, comparable_rows, share_below
from txscore_core.evaluation.records import Interval, ThresholdMetrics


def auc(labels: Array, scores: Array, folds: Array | None = None) -> float:
    """The chance that a defaulter scores above a non-defaulter, ties counting half.

    Given `folds`, it is the mean of the folds' AUCs; `ranking` says why.
    """
    parts = ((scores[bad], scores[good]) for bad, good in comparable_rows(labels, folds))
    return float(np.mean([share_below(bad, good).mean() for bad, good in parts]))


def auc_interval(labels: Array, scores: Array, *, folds: Array | None = None, clients: Clients = None) -> Interval:
    """The AUC with its 95% interval. Pass `folds` when the scores are cross-validated."""
    return Ranking.of(labels, scores, folds=folds, clients=clients).interval()


def flagged_counts(labels: Array, scores: Array) -> tuple[Array, Array]:
    """Defaulters and non-defaulters at or above each distinct score, from the highest down."""
    order = np.argsort(scores)[::-1]
    ranked = scores[order]
    last_of_tie = np.flatnonzero(np.append(ranked[1:] != ranked[:-1], True))
    defaulters = np.cumsum(labels[order] == 1)[last_of_tie]
    return defaulters, last_of_tie + 1 - defaulters


def ks(labels: Array, scores: Array) -> float:
    """Kolmogorov-Smirnov: the widest gap between the two classes' score distributions."""
    defaulters, others = flagged_counts(labels, scores)
    return float(np.abs(defaulters / defaulters[-1] - others / others[-1]).max())


def average_precision(labels: Array, scores: Array) -> float:
    """The area under the precision-recall curve, in steps. Chance gives the default rate."""
    defaulters, others = flagged_counts(labels, scores)
    return float(np.average(defaulters / (defaulters + others), weights=np.diff(defaulters, prepend=0)))


def brier(labels: Array, pd: Array) -> float:
    return float(np.mean((pd - labels) ** 2))


def threshold_metrics(labels: Array, predicted: Array) -> ThresholdMetrics:
    """Metrics of yes/no predictions. A ratio with nothing to count, such as precision with no flag, is 0."""
    cleared, false_alarms, missed, caught = np.bincount(2 * (labels == 1) + (predicted == 1), minlength=4)
    defaulters, others, errors = caught + missed, cleared + false_alarms, missed + false_alarms
    recall, specificity = caught / max(defaulters, 1), cleared / max(others, 1)
    f1_of_defaulters, f1_of_others = (2 * right / max(2 * right + errors, 1) for right in (caught, cleared))
    return ThresholdMetrics(
        true_positives=caught,
        false_positives=false_alarms,
        true_negatives=cleared,
        false_negatives=missed,
        recall=recall,
        specificity=specificity,
        precision=caught / max(caught + false_alarms, 1),
        accuracy=(caught + cleared) / len(labels),
        balanced_accuracy=(recall + specificity) / 2,
        type_1_error=false_alarms / max(others, 1),
        type_2_error=missed / max(defaulters, 1),
        weighted_f1=(defaulters * f1_of_defaulters + others * f1_of_others) / len(labels),
    )

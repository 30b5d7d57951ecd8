"""Which inputs the training rows give evidence for, and which way each moves risk."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtr

from txscore_core.arrays import Flags, Floats, InputMatrix, Ints
from txscore_core.training.eligibility import Candidate
from txscore_core.training.learners.ranks import rank_scores
from txscore_core.training.logistic import linear_margin, penalised_fit

# False discovery rates. A declared direction is itself some evidence, so the rows need to give less.
DECLARED_RATE, LEARNED_RATE = 0.15, 0.05
FALSE_TOPIC_CHANCE = 0.05  # That any category enters by luck.


class Selection(NamedTuple):
    """The best-evidenced input first."""

    places: Ints
    directions: Ints


def select(values: InputMatrix, labels: Ints, clients: Ints, candidates: Sequence[Candidate]) -> Selection:
    places, allowed, declared, of_category = np.array([each[:4] for each in candidates], np.int64).reshape(-1, 4).T
    scores = rank_scores(values[places]).contributions(values[places])
    # A client's applications tell much the same story, so they count as one.
    size = len(np.unique(clients))
    z = _association(scores, labels, size)
    directions = np.where(allowed, allowed, np.where(z < 0, -1, 1))
    z, scores = z * directions, scores * directions[:, None].astype(np.float32)
    p_values = ndtr(-z) * np.where(allowed, 1, 2)
    shown = np.zeros(len(places), dtype=np.bool_)
    for group, rate in ((declared == 1, DECLARED_RATE), (declared == 0, LEARNED_RATE)):
        shown[group] = _discoveries(p_values[group], rate)
    reasons = [each.reasons[direction] for each, direction in zip(candidates, directions.tolist(), strict=True)]
    topics = np.unique([" ".join(reason) for reason in reasons], return_inverse=True)[1]
    # Categories are many, and one goes up as another goes down, so each must add to what the others tell.
    doubtful = (declared == 0) & (of_category == 1)
    entered = shown & ~doubtful
    while (waiting := np.flatnonzero(shown & ~entered)).size:
        own = _beyond(_summaries(scores, z, topics, entered), scores[waiting], labels) * np.sqrt(size / len(labels))
        if ndtr(-own.max()) * np.count_nonzero(doubtful) > FALSE_TOPIC_CHANCE:
            break
        entered |= shown & (topics == topics[waiting[own.argmax()]])
    order = np.flatnonzero(entered)[np.argsort(-z[entered], kind="stable")]
    return Selection(places[order], directions[order])


def _association(scores: InputMatrix, labels: Ints, size: int) -> Floats:
    """Each input's score test against the labels, in standard errors of a sample of `size`.

    With rare defaults and a rare habit the statistic is skewed, and luck would pass for evidence.
    Wilson and Hilferty's cube root makes it nearly normal.
    """
    centred = (labels - labels.mean()) / labels.std()
    z = np.einsum("ij,j->i", scores, centred.astype(np.float32)) / len(labels) * np.sqrt(size)
    skew = np.einsum("ij,ij,ij->i", scores, scores, scores) * np.mean(centred**3) / len(labels) / np.sqrt(size)
    skew = np.maximum(skew * np.sign(z), 1e-6)
    return np.asarray(np.sign(z) * (6 / skew * (np.cbrt(1 + skew * np.abs(z) / 2) - 1) + skew / 6))


def _discoveries(p_values: Floats, rate: float) -> Flags:
    """Benjamini and Hochberg's procedure."""
    ordered = np.sort(p_values)
    passing = ordered[ordered * len(ordered) <= rate * np.arange(1, len(ordered) + 1)]
    return np.asarray(p_values <= passing.max(initial=-1))


def _summaries(scores: InputMatrix, z: Floats, topics: Ints, entered: Flags) -> InputMatrix:
    """Each topic that has entered, as its strongest input and as the mean of its inputs."""
    own = [np.flatnonzero(entered & (topics == topic)) for topic in np.unique(topics[entered])]
    rows = [row for each in own for row in (scores[each[z[each].argmax()]], scores[each].mean(axis=0))]
    return np.array(rows, dtype=np.float32).reshape(-1, scores.shape[1])


def _beyond(known: InputMatrix, scores: InputMatrix, labels: Ints) -> Floats:
    """Each input's score test, in standard errors, for what it adds to a logistic regression on `known`."""
    intercept, weights = penalised_fit(known, labels, ridge=1, least=-np.inf)
    pd = expit(intercept + linear_margin(known, weights))
    design, spread = np.vstack([np.ones(len(labels)), known]), pd * (1 - pd)
    explained = np.linalg.solve((design * spread) @ design.T + np.eye(len(design)), (design * spread) @ scores.T)
    left = scores - explained.T @ design
    return np.asarray(left @ (labels - pd) / np.sqrt(left**2 @ spread + 1))

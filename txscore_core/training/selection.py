"""Which inputs the training rows give evidence for, and which way each moves risk."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtr, ndtri

from txscore_core.arrays import Flags, Floats, InputMatrix, Ints
from txscore_core.training.eligibility import Candidate
from txscore_core.training.learners.ranks import rank_scores
from txscore_core.training.logistic import base_log_odds

# False discovery rates. A declared direction is itself some evidence, so the rows need to give less.
DECLARED_RATE, LEARNED_RATE = 0.15, 0.05
NEWTON_STEPS = 4  # Each round starts from the last one's fit.
FALSE_TOPIC_CHANCE = 0.05  # That any category enters by luck.
LEANING_CHANCE = 0.1  # That all rows lean the way that the filtered rows do, by luck.
STAND_IN_CHANCE = 0.01  # That another undeclared input seems to add something when it does not.


class Selection(NamedTuple):
    """The best-evidenced input first."""

    places: Ints
    directions: Ints


def select(values: InputMatrix, labels: Ints, clients: Ints, candidates: Sequence[Candidate]) -> Selection:
    if not labels.any():  # A filter may leave a sample with no defaulter.
        return Selection(*np.empty((2, 0), dtype=np.int64))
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
    # An undeclared input may only stand in for another, as low spending does for low income, so it must add to them.
    entered = shown & (declared == 1)
    categories = np.count_nonzero((declared == 0) & (of_category == 1)) or 1
    needed = -ndtri(np.where(of_category, FALSE_TOPIC_CHANCE / categories, STAND_IN_CHANCE))
    # Each round admits the topic with the best score test beside a logistic regression on all that has entered.
    margin = np.full(len(labels), base_log_odds(labels), dtype=np.float32)
    while (waiting := np.flatnonzero(shown & ~entered)).size:
        design = np.vstack([np.ones_like(margin), *_summaries(scores, z, topics, entered)])
        for _ in range(NEWTON_STEPS):
            pd = expit(margin)
            margin = _fitted(design, pd, margin + (labels - pd).astype(np.float32) / _spread(pd))
        pd = expit(margin)
        left = scores[waiting] - _fitted(design, pd, scores[waiting])
        own = left @ (labels - pd).astype(np.float32) / np.sqrt(left**2 @ _spread(pd) + 1) * np.sqrt(size / len(labels))
        if (spare := own - needed[waiting]).max() < 0:
            break
        entered |= shown & (topics == topics[waiting[spare.argmax()]])
    order = np.flatnonzero(entered)[np.argsort(-z[entered], kind="stable")]
    return Selection(places[order], directions[order])


def widened(usual: Selection, further: Selection, values: InputMatrix, labels: Ints, clients: Ints) -> Selection:
    """Adds the inputs that show evidence once the filter has removed some defaulters. The rows here are unfiltered.

    The filter picks defaulters by their spending, which makes evidence of its own. So all rows must lean that way too.
    """
    own = values[further.places]
    z = _association(rank_scores(own).contributions(own), labels, len(np.unique(clients)))
    new = (z * further.directions > -ndtri(LEANING_CHANCE)) & ~np.isin(further.places, usual.places)
    return Selection(*(np.append(old, others[new]) for old, others in zip(usual, further, strict=True)))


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


def _summaries(scores: InputMatrix, z: Floats, topics: Ints, entered: Flags) -> list[Floats]:
    """Each topic that has entered, as its strongest input and as the mean of its inputs."""
    own = [np.flatnonzero(entered & (topics == topic)) for topic in np.unique(topics[entered])]
    return [row for each in own for row in (scores[each[z[each].argmax()]], scores[each].mean(axis=0))]


def _fitted(design: InputMatrix, pd: Floats, targets: Floats) -> Floats:
    """The targets' weighted least-squares fit, on which both a Newton step and a score test rest."""
    weighted = design * _spread(pd)
    weights = np.linalg.solve(weighted @ design.T + np.eye(len(design)), weighted @ targets.T)
    return np.asarray(weights.T.astype(np.float32) @ design)


def _spread(pd: Floats) -> Floats:
    return np.maximum(pd * (1 - pd), 1e-3)

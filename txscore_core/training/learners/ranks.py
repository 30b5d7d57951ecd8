"""Ridge logistic regression on each input's rank."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from txscore_core.arrays import Flags, Floats, InputMatrix
from txscore_core.model.members.bands import Bands
from txscore_core.training.learners.learner import Fit, Learner, Lesson
from txscore_core.training.logistic import linear_margin, penalised_fit

QUANTILES = ndtr(np.linspace(-2, 2, 11))
RIDGE_PER_INPUT = 0.5


@dataclass(frozen=True)
class WeightedRanks(Fit):
    ranks: Bands
    weights: Floats
    kind = "bands"

    def margin(self, inputs: InputMatrix) -> Floats:
        chunks = np.array_split(inputs, 1 + inputs.shape[1] // 1_000, axis=1)
        return np.concatenate([linear_margin(self.ranks.contributions(chunk), self.weights) for chunk in chunks])

    def member(self) -> Bands:
        return Bands(0, self.ranks.edges, self.weights[:, None] * self.ranks.values)

    def summary(self) -> str:
        return f"a logistic regression on the ranks of {np.count_nonzero(self.weights)} inputs"


class RankLearner(Learner[WeightedRanks]):
    def __init__(self, lesson: Lesson) -> None:
        self._folds, values = lesson.folds, lesson.values.take(lesson.folds.sample, axis=1)
        ranks = rank_scores(values)
        self._ranks = Bands(0, ranks.edges, ranks.values * lesson.directions[:, None].astype(np.float32))
        self._scores = self._ranks.contributions(values)

    def cross_fit(self) -> list[WeightedRanks]:
        return [*map(self._fit, self._folds.learning())]

    def refit(self) -> WeightedRanks:
        return self._fit(self._folds.learnable)

    def _fit(self, rows: Flags) -> WeightedRanks:
        sample = self._folds.sample
        scores, labels = self._scores.compress(rows[sample], axis=1), self._folds.labels[sample][rows[sample]]
        return WeightedRanks(self._ranks, penalised_fit(scores, labels, RIDGE_PER_INPUT * len(scores))[1])


def rank_scores(values: InputMatrix) -> Bands:
    """Bands that give each input's rank as a normal score with unit variance. A missing value scores 0."""
    ordered = np.sort(values, axis=1)
    known = np.count_nonzero(~np.isnan(ordered), axis=1)[:, None]
    cuts = np.take_along_axis(ordered, (QUANTILES * known).astype(np.int64), axis=1)
    # An edge on each side of every cut gives a common value, such as zero, a band to itself.
    edges = np.sort(np.hstack([np.nextafter(cuts, np.float32(-np.inf)), cuts]), axis=1)
    counts = [np.searchsorted(row, own, side="right") for row, own in zip(ordered, edges, strict=True)]
    below = np.reshape(counts, edges.shape)  # There may be no inputs.
    shares = np.hstack([np.zeros_like(known), np.minimum(below, known), known]) / np.maximum(known, 1)
    sizes = np.diff(shares)
    scores = ndtri(np.clip(shares[:, :-1] + sizes / 2, 0.01, 0.99))
    scores -= (sizes * scores).sum(axis=1, keepdims=True)
    spread = np.sqrt((sizes * scores**2).sum(axis=1, keepdims=True))
    scores /= np.where(spread > 1e-6, spread, np.inf)
    return Bands(0, edges, np.hstack([scores, np.zeros_like(known)]).astype(np.float32))

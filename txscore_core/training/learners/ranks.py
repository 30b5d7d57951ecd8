"""Ridge logistic regression on each input's rank."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from txscore_core.arrays import Flags, Floats, InputMatrix, Ints, sample_of
from txscore_core.model.members.bands import Bands
from txscore_core.training.inner_folds import InnerFolds
from txscore_core.training.learners.learner import Fit, Learner
from txscore_core.training.logistic import linear_margin, penalised_fit

QUANTILES = ndtr(np.linspace(-2, 2, 11))
MOST_ROWS = 20_000
RIDGE_PER_INPUT = 30.0  # Divided by the number of boosting rounds.
CONTRADICTION = 2.5  # Standard errors by which the data must oppose an expected direction to lift it.


class RankedSample:
    def __init__(self, values: InputMatrix, folds: InnerFolds) -> None:
        self.rows = sample_of(np.flatnonzero(folds.learnable), MOST_ROWS)
        self.labels = folds.labels[self.rows]
        self.ranks = rank_scores(values[:, self.rows])
        self.columns = np.ascontiguousarray(self.ranks.contributions(values[:, self.rows]).T)

    def upheld(self, expected: Ints) -> Ints:
        """The expected directions, less those that the data contradict, as a card account's balances can."""
        centred = self.labels - self.labels.mean()
        z = np.einsum("ij,i->j", self.columns, centred.astype(np.float32)) / np.sqrt(np.sum(centred**2))
        return np.where(z * expected < -CONTRADICTION, 0, expected)


@dataclass(frozen=True)
class WeightedRanks(Fit):
    ranks: Bands
    weights: Floats
    kind = "bands"

    def margin(self, inputs: InputMatrix) -> Floats:
        chunks = np.array_split(inputs, 1 + inputs.shape[1] // 1_000, axis=1)
        return np.concatenate([linear_margin(self.ranks.contributions(chunk).T, self.weights) for chunk in chunks])

    def member(self) -> Bands:
        return Bands(0, self.ranks.edges, self.weights[:, None] * self.ranks.values)

    def summary(self) -> str:
        return f"a logistic regression on the ranks of {np.count_nonzero(self.weights)} inputs"


class RankLearner(Learner[WeightedRanks]):
    prior_weight = 0.05

    def __init__(self, sample: RankedSample, folds: InnerFolds, directions: Ints, rounds: int) -> None:
        self._sample, self._folds = sample, folds
        self._limits = np.where(directions > 0, 0, -np.inf), np.where(directions < 0, 0, np.inf)
        # Data that bear many trees have a strong signal, and so need less shrinking.
        self._ridge = RIDGE_PER_INPUT * len(directions) / rounds

    def cross_fit(self, kept: Flags) -> list[WeightedRanks]:
        return [self.refit(rows, ()) for rows in self._folds.learning(kept)]

    def refit(self, kept: Flags, inner: Sequence[WeightedRanks]) -> WeightedRanks:
        sample, chosen = self._sample, kept[self._sample.rows]
        prior = np.zeros(len(self._limits[0]))
        _, weights = penalised_fit(sample.columns[chosen], sample.labels[chosen], prior, self._ridge, self._limits)
        return WeightedRanks(sample.ranks, weights)


def rank_scores(values: InputMatrix) -> Bands:
    """Bands that give each input's rank as a normal score with unit variance. A missing value scores 0."""
    ordered = np.sort(values, axis=1)
    known = np.count_nonzero(~np.isnan(ordered), axis=1)[:, None]
    cuts = np.take_along_axis(ordered, (QUANTILES * known).astype(np.int64), axis=1)
    # An edge on each side of every cut gives a common value, such as zero, a band to itself.
    edges = np.sort(np.hstack([np.nextafter(cuts, np.float32(-np.inf)), cuts]), axis=1)
    below = np.stack([np.searchsorted(row, own, side="right") for row, own in zip(ordered, edges, strict=True)])
    shares = np.hstack([np.zeros_like(known), np.minimum(below, known), known]) / np.maximum(known, 1)
    sizes = np.diff(shares)
    scores = ndtri(np.clip(shares[:, :-1] + sizes / 2, 0.01, 0.99))
    scores -= (sizes * scores).sum(axis=1, keepdims=True)
    spread = np.sqrt((sizes * scores**2).sum(axis=1, keepdims=True))
    scores /= np.where(spread > 1e-6, spread, np.inf)
    return Bands(0, edges, np.hstack([scores, np.zeros_like(known)]).astype(np.float32))

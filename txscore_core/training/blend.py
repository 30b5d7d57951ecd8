"""Fit every learner to one set of training rows, and blend and calibrate them on the inner folds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from txscore_core.arrays import Flags, Floats, InputMatrix, Ints
from txscore_core.evaluation.ranking import Ranking
from txscore_core.model.blend import Blend
from txscore_core.model.record import BlendRecord, MemberRecord
from txscore_core.training.inner_folds import InnerFolds
from txscore_core.training.learners.learner import Fit, Learner
from txscore_core.training.learners.ranks import RankedSample, RankLearner
from txscore_core.training.learners.trees import TreeLearner
from txscore_core.training.logistic import linear_margin, penalised_fit

PRIOR_STRENGTH = 25.0  # Draws the learners' weights towards their priors, which matters when defaulters are few.


@dataclass(frozen=True)
class CrossFit:
    """What the inner folds make of one choice of training rows."""

    kept: Flags
    fits: Mapping[str, Sequence[Fit]]
    intercept: float
    weights: Floats
    ranking: Ranking


@dataclass(frozen=True)
class FittedBlend:
    record: BlendRecord
    fits: Mapping[str, Fit]

    def log_odds(self, inputs: InputMatrix) -> Floats:
        margins = [each.weight * self.fits[name].margin(inputs) for name, each in self.record.members.items()]
        return np.asarray(self.record.intercept + np.sum(margins, axis=0))

    def blend(self) -> Blend:
        return Blend(self.record, {name: fit.member() for name, fit in self.fits.items()})


class Blender:
    def __init__(self, values: InputMatrix, folds: InnerFolds, expected: Ints, seed: int, threads: int) -> None:
        self._values, self._folds = values, folds
        sample = RankedSample(values, folds)
        self.directions = sample.upheld(expected)
        trees = TreeLearner(values, folds, self.directions, seed, threads)
        self.learners: dict[str, Learner[Any]] = {
            "trees": trees,
            "ranks": RankLearner(sample, folds, self.directions, trees.rounds),
        }

    def cross_fit(self, kept: Flags) -> CrossFit:
        fits = {name: learner.cross_fit(kept) for name, learner in self.learners.items()}
        held = self._folds.held()
        by_fold = zip(held, *fits.values(), strict=True)
        margins = np.vstack([np.column_stack([f.margin(self._values[:, rows]) for f in own]) for rows, *own in by_fold])
        order = np.concatenate(held)
        labels = self._folds.labels[order]
        prior, least = np.array([(each.prior_weight, each.least_weight) for each in self.learners.values()]).T
        intercept, weights = penalised_fit(margins, labels, prior, PRIOR_STRENGTH, (least, least + np.inf))
        log_odds = linear_margin(margins, weights) + intercept
        ranking = Ranking.of(labels, log_odds, folds=self._folds.fold[order], clients=self._folds.clients[order])
        return CrossFit(kept, fits, intercept, weights, ranking)

    def refit(self, inner: CrossFit, *, filtered: bool) -> FittedBlend:
        fits = {name: learner.refit(inner.kept, inner.fits[name]) for name, learner in self.learners.items()}
        members = {
            name: MemberRecord(kind=fit.kind, weight=weight, summary=fit.summary())
            for (name, fit), weight in zip(fits.items(), inner.weights, strict=True)
        }
        directions = tuple(self.directions.tolist())
        return FittedBlend(
            BlendRecord(intercept=inner.intercept, members=members, directions=directions, filtered=filtered), fits
        )

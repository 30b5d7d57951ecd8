"""Fit learners to one set of training rows, and blend and calibrate them on the inner folds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np
from scipy.special import ndtr

from txscore_core.arrays import Flags, Floats, InputMatrix, Ints
from txscore_core.evaluation.ranking import Ranking
from txscore_core.model.blend import Blend, with_floor
from txscore_core.model.record import BlendRecord, MemberRecord
from txscore_core.training.floor import Floor, fit_floor
from txscore_core.training.learners.learner import Fit, Learner, Lesson
from txscore_core.training.learners.ranks import RankLearner
from txscore_core.training.learners.steps import StepLearner
from txscore_core.training.learners.trees import TreeLearner
from txscore_core.training.logistic import linear_margin, penalised_fit

# For each model type, its members' names and learners.
LEARNERS: dict[str, dict[str, Callable[[Lesson], Learner[Any]]]] = {
    "blend": {"trees": TreeLearner, "ranks": RankLearner},
    "scorecard": {"scorecard": StepLearner},
}
LEAST_WEIGHT = 0.05  # As a share of the prior one. Above zero, so that every input keeps its direction.
PILOT_INPUTS = 40
PRIOR_STRENGTH = 25.0  # Draws the learners' weights towards their priors, which matters when defaulters are few.


@dataclass(frozen=True)
class CrossFit:
    """What the inner folds make of one choice of training rows."""

    kept: Flags
    fits: Mapping[str, Sequence[Fit]]
    intercept: float
    weights: Floats
    log_odds: Floats  # Of the held-out rows.
    ranking: Ranking


@dataclass(frozen=True)
class FittedBlend:
    record: BlendRecord
    fits: Mapping[str, Fit]
    places: Ints  # Of its inputs, among the candidates.

    def log_odds(self, candidates: InputMatrix) -> Floats:
        inputs = candidates[self.places]
        margins = [each.weight * self.fits[name].margin(inputs) for name, each in self.record.members.items()]
        return with_floor(sum(margins, np.full(inputs.shape[1], self.record.intercept)), self.record.floor)

    def blend(self) -> Blend:
        return Blend(self.record, {name: fit.member() for name, fit in self.fits.items()})


class Blender:
    """With no inputs it has no learners, and everyone gets the default rate."""

    def __init__(self, model_type: str, lesson: Lesson, names: Sequence[str], places: Ints) -> None:
        self.lesson, self._model_type, self._places = lesson, model_type, places
        self._directions = dict(zip(names, lesson.directions.tolist(), strict=True))
        self.learners = {name: learner(lesson) for name, learner in LEARNERS[model_type].items() if names}

    def cross_fit(self, kept: Flags | None = None) -> CrossFit:
        folds, values = self.lesson.folds, self.lesson.values
        kept = np.ones(len(folds.labels), dtype=np.bool_) if kept is None else kept
        fits = {name: learner.cross_fit(kept) for name, learner in self.learners.items()}
        order = np.concatenate(held := folds.held())
        margins = np.empty((len(fits), len(order)))
        for row, own in zip(margins, fits.values(), strict=True):
            row[:] = np.concatenate([fit.margin(values.take(rows, axis=1)) for fit, rows in zip(own, held, strict=True)])

        def ranking(scores: Floats) -> Ranking:
            return Ranking.of(folds.labels[order], scores, folds=folds.fold[order], clients=folds.clients[order])

        prior = _chances_of_being_best([*map(ranking, margins)])
        intercept, weights = penalised_fit(
            margins, folds.labels[order], PRIOR_STRENGTH, least=LEAST_WEIGHT * prior, prior=prior
        )
        log_odds = linear_margin(margins, weights) + intercept
        return CrossFit(kept, fits, intercept, weights, log_odds, ranking(log_odds))

    def refit(self, inner: CrossFit, *, filtered: bool) -> FittedBlend:
        fits = {name: learner.refit(inner.kept, inner.fits[name]) for name, learner in self.learners.items()}
        folds, straight = self.lesson.folds, self._model_type == "scorecard"  # Its points must simply add up.
        floor = Floor() if straight else fit_floor(inner.log_odds, folds.labels[np.concatenate(folds.held())])
        return self._fitted(fits, inner, floor, filtered)

    def first_fold(self, inner: CrossFit) -> FittedBlend:
        return self._fitted({name: fits[0] for name, fits in inner.fits.items()}, inner, Floor(), filtered=False)

    def pilot(self) -> tuple["Blender", Ints] | None:
        """The same learners on a few of the rows and inputs, and those rows; None unless that saves much time."""
        if (small := self.lesson.folds.pilot()) is None:
            return None
        values, _, directions, seed, threads = self.lesson
        # Like inputs have like evidence, so taking them at even steps keeps some of each kind.
        some = slice(None, None, 1 + len(values) // PILOT_INPUTS)
        lesson = Lesson(values[some].take(small.used, axis=1), small, directions[some], seed, threads)
        return Blender(self._model_type, lesson, list(self._directions)[some], self._places[some]), small.used

    def _fitted(self, fits: Mapping[str, Fit], inner: CrossFit, floor: Floor, filtered: bool) -> FittedBlend:
        members = {
            name: MemberRecord(kind=fit.kind, weight=weight * floor.slope, summary=fit.summary())
            for (name, fit), weight in zip(fits.items(), inner.weights, strict=True)
        }
        record = BlendRecord(
            intercept=floor.shift + floor.slope * inner.intercept,
            floor=floor.pd,
            members=members,
            directions=self._directions,
            filtered=filtered,
        )
        return FittedBlend(record, fits, self._places)


def _chances_of_being_best(rankings: Sequence[Ranking]) -> Floats:
    """Trees rank best where a few sharp thresholds matter, and a logistic model where the signal is faint."""
    chances = np.ones(len(rankings))
    for (place, one), (_, other) in permutations(enumerate(rankings), 2):
        gain = one.gain_over(other, level=2 * ndtr(1) - 1)  # One standard error each way.
        chances[place] *= ndtr(gain.value / max(gain.high - gain.value, 1e-9))
    return np.asarray(chances / chances.sum())

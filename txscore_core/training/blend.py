"""Fit learners to one set of training rows, and blend and calibrate them on the inner folds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np
from scipy.special import ndtr

from txscore_core.arrays import Floats, InputMatrix, Ints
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
    "pilot": {"ranks": RankLearner},  # Only for a first look at the filter.
}
LEAST_WEIGHT = 0.05  # As a share of the prior one. Above zero, so that every input keeps its direction.
PRIOR_STRENGTH = 25.0  # Draws the learners' weights towards their priors, which matters when defaulters are few.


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
    """Cross-fits the learners and weighs them. With no inputs there are none, and everyone gets the default rate."""

    def __init__(self, model_type: str, lesson: Lesson, names: Sequence[str], places: Ints) -> None:
        self._model_type, self._places, folds = model_type, places, lesson.folds
        self._directions = dict(zip(names, lesson.directions.tolist(), strict=True))
        self.learners = {name: learner(lesson) for name, learner in LEARNERS[model_type].items() if names}
        order = np.concatenate(held := folds.held())
        self._labels, margins = folds.labels[order], np.empty((len(self.learners), len(order)))
        tests = [lesson.values.take(rows, axis=1) for rows in held]
        for row, learner in zip(margins, self.learners.values(), strict=True):
            row[:] = np.concatenate([fit.margin(test) for fit, test in zip(learner.cross_fit(), tests, strict=True)])

        def ranking(scores: Floats) -> Ranking:
            return Ranking.of(self._labels, scores, folds=folds.fold[order], clients=folds.clients[order])

        prior = _chances_of_being_best([*map(ranking, margins)])
        self._intercept, self._weights = penalised_fit(
            margins, self._labels, PRIOR_STRENGTH, least=LEAST_WEIGHT * prior, prior=prior
        )
        self._log_odds = linear_margin(margins, self._weights) + self._intercept
        self.ranking = ranking(self._log_odds)  # Of the held-out rows.

    def refit(self, *, filtered: bool) -> FittedBlend:
        fits = {name: learner.refit() for name, learner in self.learners.items()}
        # A scorecard's points must simply add up, and only a pilot's ranking matters.
        floor = fit_floor(self._log_odds, self._labels) if self._model_type == "blend" else Floor()
        members = {
            name: MemberRecord(kind=fit.kind, weight=weight * floor.slope, summary=fit.summary())
            for (name, fit), weight in zip(fits.items(), self._weights, strict=True)
        }
        record = BlendRecord(
            intercept=floor.shift + floor.slope * self._intercept,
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

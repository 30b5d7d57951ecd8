"""Fit trees and a logistic model to one set of training rows, and blend and calibrate them on inner folds."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import lightgbm
import numpy as np

from txscore_core.evaluation.ranking import Ranking
from txscore_core.features.arrays import Flags, Floats, Ints, sample_of
from txscore_core.model.scorecard import Bands, Scorecard, in_units
from txscore_core.training.inner_folds import INNER_FOLDS, InnerFolds
from txscore_core.training.logistic import fit_logistic, linear_margin, penalised_fit, rank_scores
from txscore_core.training.tree_table import tabulate
from txscore_core.training.trees import TreeLearner, joined, tree_margin

LOGISTIC_ROWS = 20_000
RIDGE_PER_INPUT = 30.0  # Divided by the number of boosting rounds.
CONTRADICTION = 2.5  # Standard errors by which the data must oppose an expected direction to lift it.
PRIOR_WEIGHTS = np.array([0.95, 0.05])  # Of the trees and the logistic model.
PRIOR_STRENGTH = 25.0
LEAST_WEIGHTS = np.array([0.05, 0.0])


@dataclass(frozen=True)
class Calibration:
    """The log-odds of default as a weighted sum of the two learners' margins."""

    intercept: float
    weights: Floats

    @classmethod
    def fit(cls, margins: Floats, labels: Ints) -> Self:
        limits = LEAST_WEIGHTS, np.full(2, np.inf)
        return cls(*penalised_fit(margins, labels, PRIOR_WEIGHTS, PRIOR_STRENGTH, limits))

    def log_odds(self, margins: Floats) -> Floats:
        return linear_margin(margins, self.weights) + self.intercept


@dataclass(frozen=True)
class Trial:
    """What the inner folds make of one choice of training rows."""

    usable: Flags
    members: list[str]  # Each inner fold's trees, as LightGBM text.
    calibration: Calibration
    ranking: Ranking


@dataclass(frozen=True)
class Blend:
    """The trees' margin is the mean of several boosters', whose trees `text` holds together."""

    text: str
    members: int
    ranks: Bands
    coefficients: Floats
    calibration: Calibration

    @cached_property
    def booster(self) -> lightgbm.Booster:
        return lightgbm.Booster(model_str=self.text)

    def log_odds(self, values: Floats) -> Floats:
        trees = tree_margin(self.booster, values) / self.members
        return self.calibration.log_odds(np.column_stack([trees, _rank_margin(self.ranks, self.coefficients, values)]))

    def scorecard(self) -> Scorecard:
        tree_weight, logistic_weight = self.calibration.weights
        roots = [tree["tree_structure"] for tree in self.booster.dump_model()["tree_info"]]
        expected, trees = tabulate(roots, len(self.coefficients), tree_weight / self.members)
        steps = in_units(logistic_weight * self.coefficients[:, None] * self.ranks.values)
        return Scorecard(self.calibration.intercept + expected, Bands(self.ranks.edges, steps), trees)


class Learners:
    """Both learners on one split's training rows. `kept` marks the rows that a filter lets them learn from."""

    def __init__(self, values: Floats, rows: InnerFolds, expected: Ints, seed: int, threads: int) -> None:
        self._values, self._rows = values, rows
        labels, learnable = rows.labels, np.flatnonzero(rows.learnable)
        self._sample = sample_of(learnable, LOGISTIC_ROWS)
        self._ranks = rank_scores(values[:, self._sample])
        self._scores = np.ascontiguousarray(self._ranks.look_up(values[:, self._sample]).T)
        self.directions = _upheld(expected, self._scores, labels[self._sample])
        self.trees = TreeLearner(values, labels, self.directions, seed, threads)
        self._rounds = 0

    def trial(self, kept: Flags) -> Trial:
        """The first trial also settles the number of trees, which later ones reuse."""
        held = [np.flatnonzero(self._rows.fold == fold) for fold in range(self._rows.held_out)]
        usable = [kept & self._rows.learnable & (self._rows.fold != fold) for fold in range(self._rows.held_out)]
        rows = [np.flatnonzero(each) for each in usable]
        if self._rounds:
            boosters = [self.trees.grow(each, self._rounds, member) for member, each in enumerate(rows)]
        else:
            boosters, self._rounds = self.trees.search(list(zip(rows, held, strict=True)))
        blocks = []
        for booster, training, testing in zip(boosters, usable, held, strict=True):
            values = self._values[:, testing]
            linear = _rank_margin(self._ranks, self._coefficients(training), values)
            blocks.append(np.column_stack([tree_margin(booster, values, self._rounds), linear]))
        margins, order = np.vstack(blocks), np.concatenate(held)
        calibration = Calibration.fit(margins, self._rows.labels[order])
        ranking = Ranking.of(
            self._rows.labels[order],
            calibration.log_odds(margins),
            folds=self._rows.fold[order],
            clients=self._rows.clients[order],
        )
        members = [booster.model_to_string(num_iteration=self._rounds) for booster in boosters]
        return Trial(kept & self._rows.learnable, members, calibration, ranking)

    def finish(self, trial: Trial) -> Blend:
        """Fit to all of the trial's rows. The inner folds' trees stay in, to average out chance."""
        rounds = self._rounds + self._rounds // INNER_FOLDS  # More rows than an inner fold's bear more trees.
        whole = self.trees.grow(np.flatnonzero(trial.usable), rounds, member=INNER_FOLDS)
        members = [*trial.members, whole.model_to_string()]
        coefficients = self._coefficients(trial.usable)
        return Blend(joined(members), len(members), self._ranks, coefficients, trial.calibration)

    def _coefficients(self, usable: Flags) -> Floats:
        chosen = usable[self._sample]
        # Data that bear many trees have a strong signal, and so need less shrinking.
        ridge = RIDGE_PER_INPUT * len(self.directions) / self._rounds
        return fit_logistic(self._scores[chosen], self._rows.labels[self._sample][chosen], self.directions, ridge)


def _upheld(expected: Ints, scores: Floats, labels: Ints) -> Ints:
    """The expected directions, less those that the data contradict, as a card account's balances can."""
    centred = labels - labels.mean()
    evidence = np.einsum("ij,i->j", scores, centred.astype(scores.dtype)) / np.sqrt(np.sum(centred**2))
    return np.where(evidence * expected < -CONTRADICTION, 0, expected)


def _rank_margin(ranks: Bands, coefficients: Floats, values: Floats) -> Floats:
    chunks = np.array_split(values, 1 + values.shape[1] // 1_000, axis=1)
    return np.concatenate([linear_margin(ranks.look_up(chunk).T, coefficients) for chunk in chunks])

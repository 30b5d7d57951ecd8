"""Gradient-boosted trees whose capacity follows the data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from txscore_core.arrays import Flags, Floats, InputMatrix, Ints
from txscore_core.model.members.trees import Trees
from txscore_core.training.inner_folds import INNER_FOLDS
from txscore_core.training.learners.boosting import COMMON, ONE_THREAD, lightgbm, side_by_side
from txscore_core.training.learners.learner import Fit, Learner, Lesson
from txscore_core.training.learners.tree_table import tabulate
from txscore_core.training.logistic import base_log_odds

MOST_LEAVES = 8  # Small trees allow exact contributions at the cost of a prediction; see `tree_table`.
MOST_ROUNDS = 800
CHECK_EVERY = 10
PATIENCE = 40
SEEDS = ("bagging_seed", "feature_fraction_seed")


@dataclass(frozen=True)
class Capacity:
    """Defaulters are what a portfolio is short of, so their number sets the capacity."""

    learning_rate: float
    leaves: int
    bins: int
    leaf_rows: int
    ridge: float
    row_share: float

    @classmethod
    def following(cls, defaulters: int) -> Self:
        return cls(
            learning_rate=float(np.clip(defaulters / 50_000, 0.05, 0.15)),
            leaves=int(np.clip(4 + defaulters // 100, 4, MOST_LEAVES)),
            bins=int(np.clip(defaulters // 4, 15, 63)),
            leaf_rows=int(np.clip(defaulters // 25, 8, 100)),
            ridge=float(np.clip((defaulters / 300) ** 1.5, 0.1, 30)),
            row_share=1.0 if defaulters < 200 else 0.5,
        )


@dataclass(frozen=True)
class Boosters(Fit):
    """The mean of several boosters, each cut at its number of rounds."""

    parts: Sequence[tuple[lightgbm.Booster, int]]
    leaves: int
    kind = "trees"

    def margin(self, inputs: InputMatrix) -> Floats:
        rows = _by_row(inputs)
        margins = [booster.predict(rows, 0, rounds, raw_score=True, **ONE_THREAD) for booster, rounds in self.parts]
        return np.asarray(np.mean(np.array(margins), axis=0))

    def member(self) -> Trees:
        trees = [tree for booster, rounds in self.parts for tree in booster.dump_model(rounds)["tree_info"]]
        return tabulate([tree["tree_structure"] for tree in trees], self.parts[0][0].num_feature(), 1 / len(self.parts))

    def summary(self) -> str:
        trees = sum(min(rounds, booster.num_trees()) for booster, rounds in self.parts)
        return f"{trees} trees of up to {self.leaves} leaves, in {len(self.parts)} averaged boosters"

    def lightgbm_texts(self) -> list[str]:
        return [booster.model_to_string(rounds) for booster, rounds in self.parts]


class TreeLearner(Learner[Boosters]):
    """Bins the inputs once, and finds the number of rounds on the held-out folds.

    Trees start from the base rate of their own rows and hold only the departure from it, so those
    grown on thinned or filtered rows stay comparable.
    """

    def __init__(self, lesson: Lesson) -> None:
        values, folds, directions, seed, threads = lesson
        self._folds, self._seed, self._threads = folds, seed, threads
        self._capacity = capacity = Capacity.following(int(np.bincount(folds.labels[folds.kept], minlength=2).min()))
        self._parameters: dict[str, Any] = COMMON | {
            "learning_rate": capacity.learning_rate,
            "num_leaves": capacity.leaves,
            "min_data_in_leaf": capacity.leaf_rows,
            "lambda_l2": capacity.ridge,
            "bagging_fraction": capacity.row_share,
            "bagging_freq": 1,
            "feature_fraction": min(1.0, 2.5 / np.sqrt(len(values))),
            "monotone_constraints": ",".join(map(str, directions)),
            "max_bin": capacity.bins,
            "bin_construct_sample_cnt": 8_000,
            "seed": seed,
        }
        self._binned = lightgbm.Dataset(_by_row(values), folds.labels, params=self._parameters).construct()
        self._inner, self._rounds = self._search()

    def cross_fit(self) -> list[Boosters]:
        return [Boosters([(booster, self._rounds)], self._capacity.leaves) for booster in self._inner]

    def refit(self) -> Boosters:
        """The inner folds' trees stay in, to average out chance."""
        rounds = self._rounds + self._rounds // INNER_FOLDS  # More rows than an inner fold's bear more trees.
        whole = self._start(self._folds.learnable, draw=INNER_FOLDS)
        _grow(whole, rounds)
        return Boosters([*((each, self._rounds) for each in self._inner), (whole, rounds)], self._capacity.leaves)

    def _search(self) -> tuple[list[lightgbm.Booster], int]:
        """A booster for each held-out fold, grown until their joint log-loss has stopped falling.

        The rounds past the best one stay: they make the trees overconfident, which the calibration undoes,
        and still improve the ranking.
        """
        boosters = [self._start(rows, draw) for draw, rows in enumerate(self._folds.learning())]
        for booster, held in zip(boosters, self._folds.held(), strict=True):
            booster.add_valid(self._subset(held[self._folds.kept[held]]), "held")
        losses: dict[int, float] = {}

        def further(booster: lightgbm.Booster) -> float:
            _grow(booster, CHECK_EVERY)
            return booster.eval_valid()[0][2]

        with side_by_side(self._threads) as each:
            for rounds in range(CHECK_EVERY, MOST_ROUNDS + 1, CHECK_EVERY):
                losses[rounds] = sum(each(further, boosters))
                best = min(losses, key=losses.__getitem__)
                if rounds - best >= PATIENCE:
                    break
        return boosters, rounds

    def _start(self, rows: Flags, draw: int) -> lightgbm.Booster:
        """Each `draw` picks its own rows and inputs."""
        seeds = np.random.default_rng([self._seed, draw]).integers(2**30, size=len(SEEDS)).tolist()
        parameters = self._parameters | dict(zip(SEEDS, seeds, strict=True))
        return lightgbm.Booster(parameters, self._subset(np.flatnonzero(rows)))

    def _subset(self, rows: Ints) -> lightgbm.Dataset:
        subset = self._binned.subset(rows.tolist()).construct()
        return subset.set_init_score(np.full(len(rows), base_log_odds(self._folds.labels[rows])))


def _by_row(inputs: InputMatrix) -> Floats:
    """LightGBM reads an application's inputs together, which is slow if they lie apart."""
    return np.ascontiguousarray(inputs.T)


def _grow(booster: lightgbm.Booster, rounds: int) -> None:
    for _ in range(rounds):
        booster.update()

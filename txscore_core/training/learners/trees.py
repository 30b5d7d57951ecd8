"""Gradient-boosted trees whose capacity follows the data."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Self, TypeVar

import numpy as np

from txscore_core.arrays import Flags, Floats, InputMatrix, Ints
from txscore_core.errors import needing_openmp
from txscore_core.model.members.trees import Trees
from txscore_core.training.inner_folds import INNER_FOLDS, InnerFolds
from txscore_core.training.learners.learner import Fit, Learner
from txscore_core.training.learners.tree_table import tabulate
from txscore_core.training.logistic import base_log_odds

with needing_openmp():
    import lightgbm

MOST_LEAVES = 8  # Small trees allow exact contributions at the cost of a prediction; see `tree_table`.
MOST_ROUNDS = 800
CHECK_EVERY = 10
PATIENCE = 40
SEEDS = ("bagging_seed", "feature_fraction_seed", "extra_seed")
# LightGBM keeps one thread count for the whole process, and crashes if that changes under a running call.
# So every call asks for one thread, and boosters grow side by side instead.
ONE_THREAD: dict[str, Any] = {"num_threads": 1}
Result = TypeVar("Result")


@dataclass(frozen=True)
class Capacity:
    """Defaulters are what a portfolio is short of, so their number sets the capacity.

    With few of them the best threshold for a split is mostly luck, so after `searched_rounds` the
    thresholds are drawn at random (extra-trees). With many, every threshold is searched.
    """

    learning_rate: float
    leaves: int
    leaf_rows: int
    ridge: float
    row_share: float
    searched_rounds: int

    @classmethod
    def following(cls, defaulters: int) -> Self:
        return cls(
            learning_rate=float(np.clip(defaulters / 100_000, 0.05, 0.12)),
            leaves=int(np.clip(4 + defaulters // 100, 4, MOST_LEAVES)),
            leaf_rows=int(np.clip(defaulters // 25, 8, 100)),
            ridge=float(np.clip(defaulters / 80, 1, 30)),
            row_share=1.0 if defaulters < 200 else 0.5,
            searched_rounds=defaulters // 4,
        )


@dataclass(frozen=True)
class Boosters(Fit):
    """The mean of several boosters, each cut at its number of rounds."""

    parts: Sequence[tuple[lightgbm.Booster, int]]
    leaves: int
    kind = "trees"

    def margin(self, inputs: InputMatrix) -> Floats:
        margins = [booster.predict(inputs.T, 0, rounds, raw_score=True, **ONE_THREAD) for booster, rounds in self.parts]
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
    """Bins the inputs and finds the number of rounds once, then grows trees on any subset of the rows.

    Trees start from the base rate of their own rows and hold only the departure from it, so those
    grown on thinned or filtered rows stay comparable.
    """

    prior_weight, least_weight = 0.95, 0.05

    def __init__(self, values: InputMatrix, folds: InnerFolds, directions: Ints, seed: int, threads: int) -> None:
        self._folds, self._seed, self._threads = folds, seed, threads
        labels = folds.labels
        self._capacity = capacity = Capacity.following(int(min(labels.sum(), len(labels) - labels.sum())))
        self._parameters: dict[str, Any] = {
            "objective": "binary",
            "learning_rate": capacity.learning_rate,
            "num_leaves": capacity.leaves,
            "min_data_in_leaf": capacity.leaf_rows,
            "lambda_l2": capacity.ridge,
            "bagging_fraction": capacity.row_share,
            "bagging_freq": 1,
            "feature_fraction": min(1.0, 2.5 / np.sqrt(len(values))),
            "monotone_constraints": ",".join(map(str, directions)),
            "max_bin": 63,
            "bin_construct_sample_cnt": 20_000,
            "feature_pre_filter": False,
            "seed": seed,
            "deterministic": True,
            "force_col_wise": True,
            **ONE_THREAD,
            "verbosity": -1,
        }
        self._binned = lightgbm.Dataset(values.T, labels, params=self._parameters).construct()
        self._on_all_rows, self.rounds = self._search()

    def cross_fit(self, kept: Flags) -> list[Boosters]:
        boosters = self._on_all_rows
        if not kept.all():
            boosters = self._start_each(kept)
            self._side_by_side(lambda booster: self._extend(booster, 0, self.rounds), boosters)
        return [Boosters([(booster, self.rounds)], self._capacity.leaves) for booster in boosters]

    def refit(self, kept: Flags, inner: Sequence[Boosters]) -> Boosters:
        """The inner folds' trees stay in, to average out chance."""
        rounds = self.rounds + self.rounds // INNER_FOLDS  # More rows than an inner fold's bear more trees.
        whole = self._start(kept & self._folds.learnable, draw=INNER_FOLDS)
        self._extend(whole, 0, rounds)
        return Boosters([*(part for fit in inner for part in fit.parts), (whole, rounds)], self._capacity.leaves)

    def _search(self) -> tuple[list[lightgbm.Booster], int]:
        """A booster for each held-out fold, and the rounds that suit them best together."""
        boosters = self._start_each(np.ones(len(self._folds.labels), dtype=np.bool_))
        for booster, held in zip(boosters, self._folds.held(), strict=True):
            booster.add_valid(self._subset(held), "held")
        losses: dict[int, float] = {}

        def further(booster: lightgbm.Booster) -> float:
            self._extend(booster, rounds - CHECK_EVERY, rounds)
            return booster.eval_valid()[0][2]

        for rounds in range(CHECK_EVERY, MOST_ROUNDS + 1, CHECK_EVERY):
            losses[rounds] = sum(self._side_by_side(further, boosters))
            best = min(losses, key=losses.__getitem__)
            if rounds - best >= PATIENCE:
                break
        return boosters, best

    def _side_by_side(
        self, work: Callable[[lightgbm.Booster], Result], boosters: list[lightgbm.Booster]
    ) -> list[Result]:
        with ThreadPoolExecutor(self._threads) as pool:
            return list(pool.map(work, boosters))

    def _start_each(self, kept: Flags) -> list[lightgbm.Booster]:
        return [self._start(rows, draw) for draw, rows in enumerate(self._folds.learning(kept))]

    def _start(self, rows: Flags, draw: int) -> lightgbm.Booster:
        """Each `draw` picks its own rows, inputs and thresholds."""
        seeds = np.random.default_rng([self._seed, draw]).integers(2**30, size=len(SEEDS)).tolist()
        parameters = self._parameters | dict(zip(SEEDS, seeds, strict=True))
        return lightgbm.Booster(parameters, self._subset(np.flatnonzero(rows)))

    def _extend(self, booster: lightgbm.Booster, done: int, rounds: int) -> None:
        for number in range(done, rounds):
            if number == self._capacity.searched_rounds:
                booster.reset_parameter({"extra_trees": True, **ONE_THREAD})
            booster.update()

    def _subset(self, rows: Ints) -> lightgbm.Dataset:
        subset = self._binned.subset(rows.tolist()).construct()
        return subset.set_init_score(np.full(len(rows), base_log_odds(self._folds.labels[rows])))

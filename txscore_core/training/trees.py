"""Gradient-boosted trees whose capacity follows the data."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import lightgbm
import numpy as np

from txscore_core.features.arrays import Floats, Ints

MOST_LEAVES = 8  # Small trees allow exact contributions at the cost of a prediction; see `tree_table`.
MOST_ROUNDS = 800
CHECK_EVERY = 10
PATIENCE = 40
SEEDS = ("bagging_seed", "feature_fraction_seed", "extra_seed")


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


class TreeLearner:
    """Bins the inputs once, then grows trees on any subset of the rows.

    Trees start from the base rate of their own rows and hold only the departure from it, so those
    grown on thinned or filtered rows stay comparable.
    """

    def __init__(self, values: Floats, labels: Ints, directions: Ints, seed: int, threads: int) -> None:
        self._labels, self._seed = labels, seed
        self.capacity = Capacity.following(int(min(labels.sum(), len(labels) - labels.sum())))
        self._parameters: dict[str, Any] = {
            "objective": "binary",
            "learning_rate": self.capacity.learning_rate,
            "num_leaves": self.capacity.leaves,
            "min_data_in_leaf": self.capacity.leaf_rows,
            "lambda_l2": self.capacity.ridge,
            "bagging_fraction": self.capacity.row_share,
            "bagging_freq": 1,
            "feature_fraction": min(1.0, 2.5 / np.sqrt(len(values))),
            "monotone_constraints": ",".join(map(str, directions)),
            "max_bin": 63,
            "bin_construct_sample_cnt": 20_000,
            "feature_pre_filter": False,
            "seed": seed,
            "deterministic": True,
            "force_col_wise": True,
            "num_threads": threads,
            "verbosity": -1,
        }
        self._binned = lightgbm.Dataset(values.T, labels, params=self._parameters).construct()

    def grow(self, rows: Ints, rounds: int, member: int) -> lightgbm.Booster:
        """Each `member` of an ensemble draws its own rows, inputs and thresholds."""
        booster = self._start(rows, member)
        self._extend(booster, 0, rounds)
        return booster

    def search(self, folds: Sequence[tuple[Ints, Ints]]) -> tuple[list[lightgbm.Booster], int]:
        """A booster for each pair of training and held-out rows, and the rounds that suit them best together."""
        boosters = [
            self._start(rows, member).add_valid(self._subset(held), "held") for member, (rows, held) in enumerate(folds)
        ]
        losses: dict[int, float] = {}
        for rounds in range(CHECK_EVERY, MOST_ROUNDS + 1, CHECK_EVERY):
            for booster in boosters:
                self._extend(booster, rounds - CHECK_EVERY, rounds)
            losses[rounds] = sum(booster.eval_valid()[0][2] for booster in boosters)
            best = min(losses, key=losses.__getitem__)
            if rounds - best >= PATIENCE:
                break
        return boosters, best

    def _start(self, rows: Ints, member: int) -> lightgbm.Booster:
        draws = np.random.default_rng([self._seed, member]).integers(2**30, size=len(SEEDS)).tolist()
        return lightgbm.Booster(self._parameters | dict(zip(SEEDS, draws, strict=True)), self._subset(rows))

    def _extend(self, booster: lightgbm.Booster, done: int, rounds: int) -> None:
        for number in range(done, rounds):
            if number == self.capacity.searched_rounds:
                booster.reset_parameter({"extra_trees": True})
            booster.update()

    def _subset(self, rows: Ints) -> lightgbm.Dataset:
        subset = self._binned.subset(rows.tolist()).construct()
        return subset.set_init_score(np.full(len(rows), base_log_odds(self._labels[rows])))


def base_log_odds(labels: Ints) -> float:
    defaults = labels.sum()
    return float(np.log((defaults + 0.5) / (len(labels) - defaults + 0.5)))


def joined(texts: Sequence[str]) -> str:
    """One LightGBM model with the trees of several, so that it predicts the sum of their margins."""
    header = re.sub(r"tree_sizes=.*\n", "", texts[0][: texts[0].index("Tree=0")])
    trees = [tree for text in texts for tree in re.split(r"Tree=\d+\n", text[: text.index("end of trees")])[1:]]
    return header + "".join(f"Tree={number}\n{tree}" for number, tree in enumerate(trees)) + "end of trees\n"


def tree_margin(booster: lightgbm.Booster, values: Floats, rounds: int | None = None) -> Floats:
    return np.asarray(booster.predict(values.T, num_iteration=rounds, raw_score=True, num_threads=1))

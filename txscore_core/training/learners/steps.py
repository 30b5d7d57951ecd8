"""A scorecard's learner: a few characteristics, each a monotone staircase with round limits."""

from dataclasses import dataclass

import numpy as np

from txscore_core.arrays import Flags, Floats, InputMatrix, Ints
from txscore_core.model.members.bands import Bands
from txscore_core.training.learners.boosting import COMMON, lightgbm
from txscore_core.training.learners.learner import Fit, Learner, Lesson
from txscore_core.training.limits import round_limits
from txscore_core.training.logistic import base_log_odds, penalised_fit

MOST_CHARACTERISTICS, MOST_LIMITS = 15, 4
QUANTILES = np.array([0, 2, 4, 7, 11, 16, 22, 30, 40, 50, 60, 70, 78, 84, 89, 93, 96, 98, 100]) / 100
STUMPS, LEARNING_RATE = 100, 0.1
RIDGE = 50.0  # On a step of unit variance.
KEPT_PER_ROUND = 0.8
LEAST_MISSING = 5
MISSING = -1  # In place of a limit's number.


@dataclass(frozen=True)
class Staircases(Fit):
    bands: Bands
    kind = "bands"

    def margin(self, inputs: InputMatrix) -> Floats:
        return self.bands.margin(inputs)

    def member(self) -> Bands:
        return self.bands

    def summary(self) -> str:
        return f"{np.count_nonzero(self.bands.values.any(axis=1))} characteristics in monotone bands"


class StepLearner(Learner[Staircases]):
    """Boosted stumps propose steps. A ridge regression sizes them, and the weakest go until few enough are left."""

    def __init__(self, lesson: Lesson) -> None:
        values, folds, directions, *_ = lesson
        self._folds, self._directions = folds, directions
        self._values = values = values.take(folds.sample, axis=1)
        self._labels = folds.labels[folds.sample]
        self._limits = [round_limits(row, QUANTILES) for row in values]
        bands = np.array([np.searchsorted(limits, row) for limits, row in zip(self._limits, values, strict=True)], "f")
        bands[np.isnan(values)] = np.nan
        self._parameters = COMMON | {
            "num_leaves": 2,
            "learning_rate": LEARNING_RATE,
            "min_data_in_leaf": 5,
            "min_data_in_bin": 1,
            "lambda_l2": 1,
            "monotone_constraints": directions.tolist(),
        }
        self._binned = lightgbm.Dataset(bands.T, self._labels, params=self._parameters).construct()

    def cross_fit(self) -> list[Staircases]:
        return [*map(self._fit, self._folds.learning())]

    def refit(self) -> Staircases:
        return self._fit(self._folds.learnable)

    def _fit(self, chosen: Flags) -> Staircases:
        rows = np.flatnonzero(chosen[self._folds.sample])
        owners, numbers = self._proposed(rows)
        steps = np.array([self._step(*step, rows) for step in zip(owners, numbers, strict=True)], np.float32)
        steps = steps.reshape(-1, len(rows))
        # A missing value is first taken as the average one. Its own step then moves it, either way.
        centres = np.nansum(steps, axis=1) / np.maximum(np.count_nonzero(~np.isnan(steps), axis=1), 1)
        steps = np.nan_to_num(steps - centres[:, None].astype(np.float32))
        while True:
            least = np.where(numbers == MISSING, -np.inf, 0)
            _, sizes = penalised_fit(steps, self._labels[rows], RIDGE * steps.var(axis=1) + 0.1, least=least)
            staying = _staying(owners, numbers, steps * sizes[:, None].astype(np.float32))
            if (staying == (sizes != 0)).all():
                return Staircases(self._bands(owners[staying], numbers[staying], centres[staying], sizes[staying]))
            owners, numbers, centres, steps = owners[staying], numbers[staying], centres[staying], steps[staying]

    def _proposed(self, rows: Ints) -> Ints:
        """The input and the limit's number of each step."""
        subset = self._binned.subset(rows.tolist()).construct()
        subset.set_init_score(np.full(len(rows), base_log_odds(self._labels[rows])))
        booster = lightgbm.Booster(self._parameters, subset)
        for _ in range(STUMPS):
            booster.update()
        roots = [tree["tree_structure"] for tree in booster.dump_model()["tree_info"]]
        splits = {(root["split_feature"], int(root["threshold"])) for root in roots if "threshold" in root}
        steps = {(owner, number) for owner, number in splits if number < len(self._limits[owner])}
        gaps = {(owner, MISSING) for owner, _ in splits if np.isnan(self._values[owner, rows]).sum() >= LEAST_MISSING}
        return np.array(sorted(steps | gaps), dtype=np.int64).reshape(-1, 2).T

    def _step(self, owner: int, number: int, rows: Ints) -> Floats:
        """Higher on the riskier side of the limit."""
        values = self._values[owner, rows]
        if number == MISSING:
            return np.asarray(np.isnan(values), dtype=np.float32)
        return np.where(np.isnan(values), np.nan, (values > self._limits[owner][number]) * self._directions[owner])

    def _bands(self, owners: Ints, numbers: Ints, centres: Floats, sizes: Floats) -> Bands:
        edges = np.full((len(self._values), MOST_LIMITS), np.inf, dtype=np.float32)
        values = np.zeros((len(self._values), MOST_LIMITS + 2))
        for owner, number, centre, size in zip(owners, numbers, centres, sizes, strict=True):
            if number == MISSING:
                values[owner, -1] += size
                values[owner] -= size * centre
            else:
                band = np.count_nonzero(edges[owner] < np.inf)
                edges[owner, band] = self._limits[owner][number]
                values[owner, band + 1 : -1] += size * self._directions[owner]
                values[owner, :-1] -= size * centre
        return Bands(0, edges, values)


def _staying(owners: Ints, numbers: Ints, effects: InputMatrix) -> Flags:
    """Drop steps that do nothing, then the weakest characteristics, and then each one's weakest step."""
    strength = effects.std(axis=1)
    staying: Flags = strength > 0
    used = np.unique(owners[staying])
    if len(used) > MOST_CHARACTERISTICS:
        strongest = used[np.argsort([-effects[owners == owner].sum(axis=0).std() for owner in used], kind="stable")]
        return staying & np.isin(owners, strongest[: max(MOST_CHARACTERISTICS, int(KEPT_PER_ROUND * len(used)))])
    for owner in used:
        if len(own := np.flatnonzero(staying & (owners == owner) & (numbers != MISSING))) > MOST_LIMITS:
            staying[own[strength[own].argmin()]] = False
    return staying

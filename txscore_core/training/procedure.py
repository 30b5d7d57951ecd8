"""The whole modelling procedure on one split: inputs, learners, the filter's trial, calibration."""

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import polars as pl

from txscore_core.arrays import Flags
from txscore_core.errors import InputError, setting
from txscore_core.features.definitions import FeatureDefinitions
from txscore_core.features.inputs import InputPlan
from txscore_core.model.folder import TREES_FILE
from txscore_core.model.record import BlendRecord, ModelRecord, ThinFile
from txscore_core.model.scale import PointsScale, probability
from txscore_core.model.scoring import ScoringModel
from txscore_core.settings import ModelSettings
from txscore_core.store import Artifact, Contents
from txscore_core.training.arms import ARMS, Arm, kept_rows
from txscore_core.training.filtering import Screening
from txscore_core.training.inner_folds import InnerFolds
from txscore_core.training.recipe import Recipe
from txscore_core.training.summary import FINAL, Split
from txscore_core.training.training_set import TrainingSet

if TYPE_CHECKING:
    from txscore_core.training.blend import FittedBlend

# The filter's gain must clear this two-sided interval: a tie goes to the simpler model.
WINNING_LEVEL = 0.9
# With fewer training rows that lack balances, such applicants get a blend of their own.
ENOUGH_WITHOUT_BALANCES = 0.2

Blends = dict[str, "FittedBlend"]  # By the column of predictions that each fills.


@dataclass(frozen=True)
class Tested:
    """`predictions` has each test row's position in the table, its `pd`, and in a fold the PD of each arm."""

    predictions: pl.DataFrame
    blend: BlendRecord

    def contents(self) -> Contents:
        return {"predictions.parquet": self.predictions, "blend.json": self.blend}

    @classmethod
    def load(cls, stored: Artifact) -> Self:
        return cls(stored.frame("predictions.parquet"), stored.record("blend.json", BlendRecord))


def fit_and_test(
    training: TrainingSet, screening: Screening | None, split: Split, recipe: Recipe, threads: int = 1
) -> Tested:
    plan, fitted = _fit(training, split, screening, recipe, threads)
    test = training.test_rows(split)
    values = plan.filled(plan.matrix(training.table, test))
    served_by = ~training.table.has_balance[test] & (len(fitted) > 1)
    columns = {name: np.full(len(test), np.nan) for name in ("pd", *(f"pd_{arm}" for arm in ARMS))}
    for number, blends in enumerate(fitted):
        if (served := served_by == number).any():
            for name, blend in blends.items():
                columns[name][served] = probability(blend.log_odds(values[:, served]))
    return Tested(pl.DataFrame({**columns, "row": test}, nan_to_null=True), fitted[0]["pd"].record)


def fit_final(
    training: TrainingSet, screening: Screening | None, recipe: Recipe, settings: ModelSettings, threads: int = 1
) -> ScoringModel:
    plan, fitted = _fit(training, FINAL, screening, recipe, threads)
    blends = [each["pd"] for each in fitted]
    record = ModelRecord(
        scale=PointsScale(**settings.model_dump(include=set(PointsScale.model_fields))),
        thin=ThinFile(days=settings.thin_days, transactions=settings.thin_transactions),
        blends=tuple(blend.record for blend in blends),
        plan=plan,
    )
    trees = [[text for fit in blend.fits.values() for text in fit.lightgbm_texts()] for blend in blends]
    others: Contents = {**FeatureDefinitions.of(recipe.features).files(), TREES_FILE: json.dumps(trees)}
    return ScoringModel.assemble(record, [blend.blend() for blend in blends], others)


def _fit(
    training: TrainingSet, split: Split, screening: Screening | None, recipe: Recipe, threads: int
) -> tuple[InputPlan, list[Blends]]:
    """The main blends, then any for applicants without balances."""
    from txscore_core.training.blend import Blender  # LightGBM and SciPy load only when there is work.

    table, train = training.table, training.training_rows(split)
    rows = train["row"].to_numpy()
    plan = InputPlan.learn(table, rows, recipe.features, recipe.max_categories)
    folds = InnerFolds.deal(training.labels(rows), train["client"].to_numpy(), recipe.seed)
    removed = _removed(table.rows["application"].gather(rows[folds.used]), screening, recipe)
    expected = np.array([each.direction for each in plan.inputs])

    def fit_blends(*, balances: bool) -> Blends:
        values = plan.filled(plan.matrix(table, rows[folds.used]))
        values[plan.needs_balance & (not balances)] = 0
        blender = Blender(values, folds, expected, recipe.seed, threads)
        if removed is None:
            return {"pd": blender.refit(blender.cross_fit(np.ones(len(folds.labels), np.bool_)), filtered=False)}
        arms = ARMS if split.kind == "fold" else ARMS[:2]  # Only the folds' test rows go into the report's audit.
        inner = {arm: blender.cross_fit(kept_rows(arm, folds.labels, removed, recipe.seed)) for arm in arms}
        wins = inner["filtered"].ranking.gain_over(inner["unfiltered"].ranking, WINNING_LEVEL).low > 0
        chosen: Arm = "filtered" if wins or recipe.filter_mode == "always" else "unfiltered"
        wanted = ARMS if split.kind == "fold" else (chosen,)
        blends = {f"pd_{arm}": blender.refit(inner[arm], filtered=arm == "filtered") for arm in wanted}
        return {"pd": blends[f"pd_{chosen}"], **(blends if split.kind == "fold" else {})}

    lacking = ~table.has_balance
    unprepared = lacking[rows].mean() < ENOUGH_WITHOUT_BALANCES and 0 < plan.needs_balance.mean() < 1
    second = unprepared and (split == FINAL or lacking[training.test_rows(split)].any())
    return plan, [fit_blends(balances=True), *([fit_blends(balances=False)] if second else [])]


def _removed(applications: pl.Series, screening: Screening | None, recipe: Recipe) -> Flags | None:
    if screening is None or recipe.filter_mode == "never":
        return None
    if screening.boundary.failure:
        if recipe.filter_mode == "always":
            raise InputError(f"{setting('filter.mode', 'always')} cannot be met: {screening.boundary.failure}")
        return None
    return np.isin(applications, screening.defaulters.filter("removed")["application"])

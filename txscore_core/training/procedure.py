"""The whole modelling procedure on one split: inputs, learners, the filter's trial, calibration."""

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import polars as pl

from txscore_core.arrays import Flags, Floats
from txscore_core.errors import InputError, setting
from txscore_core.features.definitions import FeatureDefinitions
from txscore_core.features.inputs import InputPlan
from txscore_core.model.folder import TREES_FILE
from txscore_core.model.record import BlendRecord, ModelRecord, ThinFile
from txscore_core.model.scale import probability
from txscore_core.model.scoring import ScoringModel
from txscore_core.settings import ModelSettings
from txscore_core.store import Artifact, Contents
from txscore_core.training.arms import ARMS
from txscore_core.training.eligibility import Candidate, candidates, check_names
from txscore_core.training.filtering import Screening
from txscore_core.training.inner_folds import InnerFolds
from txscore_core.training.recipe import Recipe, scale_of
from txscore_core.training.summary import FINAL, Split
from txscore_core.training.training_set import TrainingSet

if TYPE_CHECKING:
    from txscore_core.training.filter_trial import Blends

# With fewer training rows that lack balances, such applicants get a blend of their own.
ENOUGH_WITHOUT_BALANCES = 0.2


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
            inputs, found = values.compress(served, axis=1), dict[int, Floats]()
            for name in fitted[0]:  # A second blend has arms of its own only where the filter won the first's trial.
                if id(blend := blends.get(name, blends["pd"])) not in found:
                    found[id(blend)] = probability(blend.log_odds(inputs))
                columns[name][served] = found[id(blend)]
    return Tested(pl.DataFrame({**columns, "row": test}, nan_to_null=True), fitted[0]["pd"].record)


def fit_final(
    training: TrainingSet, screening: Screening | None, recipe: Recipe, settings: ModelSettings, threads: int = 1
) -> ScoringModel:
    plan, fitted = _fit(training, FINAL, screening, recipe, threads)
    blends = [each["pd"] for each in fitted]
    inputs = tuple(dict.fromkeys(plan.inputs[place] for blend in blends for place in blend.places))
    usually_has_balance = (~training.table.has_balance[training.modelled["row"]]).mean() < ENOUGH_WITHOUT_BALANCES
    record = ModelRecord(
        model_type=recipe.model_type,
        scale=scale_of(settings),
        thin=ThinFile(
            days=settings.thin_days,
            transactions=settings.thin_transactions,
            needs_balances=usually_has_balance and any(each.needs_balance for each in inputs),
        ),
        blends=tuple(blend.record for blend in blends),
        plan=InputPlan(categories=plan.categories, use=plan.use, inputs=inputs),
    )
    trees = [[text for fit in blend.fits.values() for text in fit.lightgbm_texts()] for blend in blends]
    others: Contents = {
        **FeatureDefinitions.of(recipe.features).files(),
        **({TREES_FILE: json.dumps(trees)} if any(trees) else {}),
    }
    return ScoringModel.assemble(record, [blend.blend() for blend in blends], others)


def _fit(
    training: TrainingSet, split: Split, screening: Screening | None, recipe: Recipe, threads: int
) -> tuple[InputPlan, list["Blends"]]:
    """The main blends, then any for applicants without balances."""
    from txscore_core.training.filter_trial import with_filter_trial  # LightGBM and SciPy load only when there is work.
    from txscore_core.training.material import Material
    from txscore_core.training.points import in_whole_points
    from txscore_core.training.threads import one_thread

    table, train = training.table, training.training_rows(split)
    rows = train["row"].to_numpy()
    plan = InputPlan.learn(table, rows, recipe.features, recipe.max_categories, recipe.money_columns)
    if split == FINAL:
        check_names(plan.inputs, table, recipe)
    if recipe.scale:  # A scorecard gives every missing value a band.
        banded = tuple(each.model_copy(update={"learns_missing": True}) for each in plan.inputs)
        plan = InputPlan(categories=plan.categories, use=plan.use, inputs=banded)
    folds = InnerFolds.deal(training.labels(rows), train["client"].to_numpy(), recipe.seed, recipe.model_type)
    removed = _removed(table.rows["application"].gather(rows[folds.used]), screening, recipe)
    values = plan.filled(plan.matrix(table, rows[folds.used]))

    @one_thread()  # Folds run side by side already, and BLAS's idle threads would only spin.
    def fit_blends(tried: list[Candidate], removed: Flags | None) -> "Blends":
        material = Material(values, [each.name for each in plan.inputs], tried, folds, recipe.seed, threads)
        blends = with_filter_trial(material, removed, recipe, audited=split.kind == "fold")
        return {name: in_whole_points(each, recipe.scale) if recipe.scale else each for name, each in blends.items()}

    tried = candidates(plan.inputs, recipe)
    main, lacking = fit_blends(tried, removed), ~table.has_balance
    uses_balances = any(plan.needs_balance[blend.places].any() for blend in main.values())
    unprepared = uses_balances and lacking[rows].mean() < ENOUGH_WITHOUT_BALANCES
    if unprepared and not recipe.scale and (split == FINAL or lacking[training.test_rows(split)].any()):
        others = [each for each in tried if not plan.needs_balance[each.place]]
        return plan, [main, fit_blends(others, removed if main["pd"].record.filtered else None)]
    return plan, [main]


def _removed(applications: pl.Series, screening: Screening | None, recipe: Recipe) -> Flags | None:
    if screening is None or recipe.filter_mode == "never":
        return None
    if screening.boundary.failure:
        if recipe.filter_mode == "always":
            raise InputError(f"{setting('filter.mode', 'always')} cannot be met: {screening.boundary.failure}")
        return None
    return np.isin(applications, screening.defaulters.filter("removed")["application"])

"""The whole modelling procedure on one split: inputs, learners, the filter's trial, calibration."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import polars as pl

from txscore_core.categories.roles import self_contained
from txscore_core.errors import InputError
from txscore_core.features.arrays import Flags, Floats, Ints
from txscore_core.features.build import build_features
from txscore_core.features.inputs import InputPlan
from txscore_core.model.records import (
    FINAL,
    FOLD,
    MODEL_RECORD,
    MODEL_TREES,
    MODEL_TREES_WITHOUT_BALANCES,
    Choices,
)
from txscore_core.model.scorecard import probability
from txscore_core.model.scoring import ModelRecord, ScoringModel
from txscore_core.settings import Settings
from txscore_core.store import Contents
from txscore_core.training.filtering import Screening, screen_defaulters
from txscore_core.training.inner_folds import InnerFolds
from txscore_core.training.training_set import TrainingSet

if TYPE_CHECKING:
    from txscore_core.training.blend import Blend

AUDIT_ARMS = ("pd_unfiltered", "pd_filtered", "pd_random")
# The filter's gain must clear this two-sided interval: a tie goes to the simpler model.
WINNING_LEVEL = 0.9
# With fewer training rows that lack balances, such applicants get a scorecard of their own.
ENOUGH_WITHOUT_BALANCES = 0.2


@dataclass(frozen=True)
class SplitFit:
    """`predictions` has each test row's position in the table, its `pd`, and a fold's AUDIT_ARMS."""

    predictions: pl.DataFrame
    choices: Choices
    saved: ScoringModel | None

    @property
    def model(self) -> ScoringModel:
        if self.saved is None:
            raise LookupError(f"Only the {FINAL} split keeps its model.")
        return self.saved

    def contents(self) -> Contents:
        own: Contents = {"predictions.parquet": self.predictions, "choices.json": self.choices}
        return {**own, **(self.saved.contents() if self.saved else {})}

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(
            pl.read_parquet(folder / "predictions.parquet", glob=False),
            Choices.model_validate_json((folder / "choices.json").read_bytes()),
            ScoringModel.load(folder) if (folder / MODEL_RECORD).exists() else None,
        )


@dataclass(frozen=True)
class _Task:
    """What the learners are given. `kept` marks the rows that the filter keeps, if it ran."""

    values: Floats
    rows: InnerFolds
    directions: Ints
    kept: Flags | None
    audit: bool


@dataclass(frozen=True)
class _Fitted:
    blends: dict[str, "Blend"]  # By the column of predictions that each fills.
    choices: Choices


def fit_model(
    ledger: pl.DataFrame, applications: pl.DataFrame, settings: Settings | None = None, threads: int = 1
) -> ScoringModel:
    """The model that `txscore train` would save, in this process and without its validation."""
    settings = settings or Settings()
    training = TrainingSet.build(build_features(ledger, applications, settings.features), settings)
    screening = None if settings.filter.mode == "never" else screen_defaulters(training, FINAL, settings)
    return fit_split(training, FINAL, screening, settings, threads).model


def fit_split(
    training: TrainingSet, split: str, screening: Screening | None, settings: Settings, threads: int = 1
) -> SplitFit:
    table, train, test = training.table, training.training_rows(split), training.test_rows(split)
    rows = train["row"].to_numpy()
    plan = InputPlan.learn(table, rows, settings.features, settings.model.max_categories)
    inner = InnerFolds.deal(training.labels(rows), train["client"].to_numpy(), settings.seed)
    task = _Task(
        values=plan.filled(plan.matrix(table, rows[inner.used])),
        rows=inner,
        directions=np.array([each.direction for each in plan.inputs]),
        kept=_kept(table.rows["application"].gather(rows[inner.used]), screening, settings),
        audit=split.startswith(FOLD),
    )
    fits = [_fit(task, settings, threads)]
    without_balance = ~table.has_balance
    unprepared = without_balance[rows].mean() < ENOUGH_WITHOUT_BALANCES and 0 < plan.needs_balance.mean() < 1
    if unprepared and (split == FINAL or without_balance[test].any()):
        task.values[plan.needs_balance] = 0
        fits.append(_fit(task, settings, threads))
    del task
    predictions = _predictions(fits, plan.filled(plan.matrix(table, test)), without_balance[test])
    model = _scoring_model(fits, plan, settings) if split == FINAL else None
    return SplitFit(predictions.with_columns(row=test), fits[0].choices, model)


def _kept(applications: pl.Series, screening: Screening | None, settings: Settings) -> Flags | None:
    if screening is None or settings.filter.mode == "never":
        return None
    if screening.boundary.failure:
        if settings.filter.mode == "always":
            raise InputError(f"`--filter always` cannot be met: {screening.boundary.failure}")
        return None
    return np.isin(applications, screening.defaulters.filter("removed")["application"], invert=True)


def _fit(task: _Task, settings: Settings, threads: int) -> _Fitted:
    from txscore_core.training.blend import Learners  # LightGBM and SciPy load only when there is work.

    learners = Learners(task.values, task.rows, task.directions, settings.seed, threads)
    trials = {"pd_unfiltered": learners.trial(np.ones(len(task.rows.labels), dtype=np.bool_))}
    chosen = "pd_unfiltered"
    if task.kept is not None:
        trials["pd_filtered"] = learners.trial(task.kept)
        gain = trials["pd_filtered"].ranking.gain_over(trials["pd_unfiltered"].ranking, WINNING_LEVEL)
        if settings.filter.mode == "always" or gain.low > 0:
            chosen = "pd_filtered"
    if task.audit and task.kept is not None:
        at_random, defaulters = task.kept.copy(), task.rows.labels == 1
        at_random[defaulters] = np.random.default_rng(settings.seed).permutation(task.kept[defaulters])
        trials["pd_random"] = learners.trial(at_random)
    else:
        trials = {chosen: trials[chosen]}
    blends = {name: learners.finish(trial) for name, trial in trials.items()}
    tree_weight, logistic_weight = blends[chosen].calibration.weights
    choices = Choices(
        trees=blends[chosen].booster.num_trees(),
        boosters=blends[chosen].members,
        leaves=learners.trees.capacity.leaves,
        tree_weight=tree_weight,
        logistic_weight=logistic_weight,
        filtered=chosen == "pd_filtered",
        directions=tuple(learners.directions.tolist()),
    )
    return _Fitted({"pd": blends[chosen], **(blends if len(blends) > 1 else {})}, choices)


def _predictions(fits: list[_Fitted], values: Floats, without_balance: Flags) -> pl.DataFrame:
    columns = {name: np.full(len(without_balance), np.nan) for name in ("pd", *AUDIT_ARMS)}
    served_by = without_balance & (len(fits) > 1)
    for number, fit in enumerate(fits):
        if (served := served_by == number).any():
            for name, blend in fit.blends.items():
                columns[name][served] = probability(blend.log_odds(values[:, served]))
    return pl.DataFrame(columns, nan_to_null=True)


def _scoring_model(fits: list[_Fitted], plan: InputPlan, settings: Settings) -> ScoringModel:
    record = ModelRecord(
        settings=settings.model,
        choices=tuple(fit.choices for fit in fits),
        plan=plan,
        features=self_contained(settings.features),
    )
    blends = [fit.blends["pd"] for fit in fits]
    texts = zip((MODEL_TREES, MODEL_TREES_WITHOUT_BALANCES), blends, strict=False)
    trees = {name: blend.text for name, blend in texts}
    return ScoringModel.assemble(record, [blend.scorecard() for blend in blends], trees)

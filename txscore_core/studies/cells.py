"""One cell: filter and resample a training set, then select, tune, fit and test its classifiers."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from txscore_core.evaluation.clients import Array
from txscore_core.evaluation.metrics import auc
from txscore_core.lazy import cached_property
from txscore_core.settings.study import Parameters
from txscore_core.store import Contents
from txscore_core.studies import rows as sampling
from txscore_core.studies.classifiers import CLASSIFIERS, fit_forest
from txscore_core.studies.grid import BEST_BASELINE, Cell, Treatment
from txscore_core.studies.representations import Inputs, fold_of_each
from txscore_core.studies.rows import SYNTHETIC, Rows
from txscore_core.training.arms import kept_rows
from txscore_core.training.splits import assign_folds

INNER_FOLDS = 3
TUNING_ROWS = 6_000

# A row per fold and model. `inner_auc` is null without a grid search.
FITS = pl.Schema(
    {
        "fold": pl.Int8,
        "model": pl.Int32,
        "classifier": pl.String,
        "parameters": pl.String,
        "inner_auc": pl.Float64,
        "training_rows": pl.Int64,
        "inputs": pl.Int64,
    }
)


@dataclass
class FoldRows:
    """One fold's rows. `balance` is whatever resampling is still to be done to training rows."""

    fold: int
    training: Rows
    test: Rows
    balance: Callable[[Rows], Rows]
    clients: Array | None
    seed: int

    @cached_property
    def balanced(self) -> Rows:
        return self.balance(self.training)

    @cached_property
    def selected(self) -> Array:
        """The inputs of at least the mean importance in a random forest, as `SelectFromModel` has it."""
        importances = fit_forest(self.balanced, self.seed).feature_importances_
        return np.flatnonzero(importances >= min(importances.mean(), importances.max()))

    @cached_property
    def inner(self) -> list[tuple[Rows, Rows]]:
        """Training and test rows for the grid search, balanced after the split like the outer ones."""
        rows = self.training.at_most(TUNING_ROWS, self.seed)
        clients = None if self.clients is None else self.clients[rows.origins]
        folds = assign_folds(rows.labels, clients, INNER_FOLDS, self.seed)
        return [(self.balance(rows.take(folds != k)), rows.take(folds == k)) for k in range(INNER_FOLDS)]

    def scores(self, name: str, parameters: Parameters, columns: Array, training: Rows, test: Rows) -> Array:
        scorer = CLASSIFIERS[name].fit(training.with_columns(columns), self.seed, parameters)
        return scorer(test.with_columns(columns).inputs)

    def search(self, name: str, candidates: list[Parameters], columns: Array) -> tuple[Parameters, float]:
        def inner_auc(parameters: Parameters) -> float:
            aucs = [
                auc(test.labels, self.scores(name, parameters, columns, training, test))
                for training, test in self.inner
            ]
            return float(np.mean(aucs))

        return max(((each, inner_auc(each)) for each in candidates), key=lambda pair: pair[1])


def run_cell(cell: Cell, inputs: Inputs, removed: Array | None, baseline: pl.DataFrame | None) -> Contents:
    """Test scores, a column per model, and what was fitted.

    `removed` marks the autoencoder's outliers, and `baseline` is the FITS of the cell whose winner to train.
    """
    scores, fits = [], []
    for rows in _folds(cell.treatment, inputs, removed):
        test = rows.test
        clients = np.where(test.origins == SYNTHETIC, SYNTHETIC, inputs.clients[test.origins])
        table = {"fold": np.full(len(test), rows.fold, np.int8), "client": clients, "default": test.labels}
        for model, (selection, name) in enumerate(cell.models):
            columns = rows.selected if selection else np.arange(test.inputs.shape[1])
            name, parameters, inner_auc = _choose(cell, rows, name, columns, baseline)
            table[str(model)] = rows.scores(name, parameters, columns, rows.balanced, test).astype(float)
            sizes = len(rows.balanced), len(columns)
            fits.append((rows.fold, model, name, json.dumps(parameters), inner_auc, *sizes))
        scores.append(pl.DataFrame(table))
    return {"scores.parquet": pl.concat(scores), "fits.parquet": pl.DataFrame(fits, FITS, orient="row")}


def _choose(
    cell: Cell, rows: FoldRows, name: str, columns: Array, baseline: pl.DataFrame | None
) -> tuple[str, Parameters, float | None]:
    """The classifier to fit, its parameters, and their AUC on the inner folds if they were searched for."""
    if name == BEST_BASELINE and baseline is not None:
        rivals = baseline.filter(fold=rows.fold).iter_rows(named=True)
        winner = max(rivals, key=lambda rival: rival["inner_auc"])
        return winner["classifier"], json.loads(winner["parameters"]), None
    candidates = CLASSIFIERS[name].candidates(cell.parameters.get(name, {}), search=cell.search)
    if not cell.search:
        return name, candidates[0], None
    return name, *rows.search(name, candidates, columns)


def _folds(treatment: Treatment, inputs: Inputs, removed: Array | None) -> Iterator[FoldRows]:
    """The only difference between the protocols is here: whether the split comes first or last."""
    split, fold, rows = treatment.inputs.split, treatment.inputs.fold, inputs.rows

    def screen(rows: Rows) -> Rows:
        if removed is None or treatment.filter == "none":
            return rows
        return rows.take(kept_rows(treatment.filter, rows.labels, removed[rows.origins], split.seed))

    def balance(rows: Rows) -> Rows:
        if treatment.subset:
            return sampling.down_sample(rows, *treatment.subset, split.seed)
        if treatment.resampling == "up":
            return sampling.up_sample(rows, split.seed)
        return sampling.smote(rows, split.seed) if treatment.resampling == "smote" else rows

    if fold is not None:
        training, test = rows.take(inputs.folds != fold), rows.take(inputs.folds == fold)
        yield FoldRows(fold, screen(training), test, balance, inputs.clients, split.seed)
        return
    rows = balance(screen(rows))
    folds = fold_of_each(rows.labels, None, split)
    for k in range(split.folds):
        yield FoldRows(k, rows.take(folds != k), rows.take(folds == k), lambda rows: rows, None, split.seed)

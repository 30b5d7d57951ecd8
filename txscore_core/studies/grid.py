"""The engine's plan: a grid of configurations, cut into steps so that shared work is done once.

    representation (features learned from one fold's training rows; with an autoencoder, also its filter)
      -> cell (filter, resample, select, then every classifier that trains on those same rows)

Each step is described by a small value that holds all it depends on, so it is also the step's cache key.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal

from txscore_core.records import Record
from txscore_core.settings import FilterSettings, Settings
from txscore_core.settings.filter import Regularizer
from txscore_core.settings.study import Parameters

Study = Literal["classifiers", "autoencoder"]
Protocol = Literal["leak_free", "as_published"]
Labels = Literal["real", "shuffled"]
Features = Literal["AG", "FCR", "FCRC", "original", "encoder", "PCA"]
Filter = Literal["none", "random", "filtered"]
Resampling = Literal["none", "up", "down", "smote"]

# Stands for the classifier that won each fold's grid search: a choice made on test rows would leak.
BEST_BASELINE = "best_baseline"
# The regularisers that search all pairs of defaulters at every step train on no more than this many.
ALL_PAIRS_DEFAULTERS = 2048


@dataclass(frozen=True, kw_only=True)
class Configuration:
    """A row of results.csv."""

    protocol: Protocol = "leak_free"
    labels: Labels = "real"
    features: Features
    width: int | None = None
    regularizer: Regularizer | None = None
    window: tuple[float, float] | None = None
    filter: Filter = "none"
    resampling: Resampling
    subset: int | None = None
    selection: bool = False
    classifier: str

    def under(self, protocol: Protocol, labels: Labels = "real") -> "Configuration":
        return replace(self, protocol=protocol, labels=labels)


@dataclass(frozen=True)
class StudySplit:
    """Cross-validation, or with `test_share` one split, whose test rows are fold 0."""

    folds: int
    test_share: float | None
    seed: int


@dataclass(frozen=True)
class Representation:
    split: StudySplit
    labels: Labels
    fold: int | None
    """Learned without this fold's rows; or from every row, as the sources did."""
    features: Features
    width: int | None = None
    autoencoder: FilterSettings | None = None
    income: tuple[str, ...] = ()
    expenses: tuple[str, ...] = ()


@dataclass(frozen=True)
class Treatment:
    """How a set of training rows comes about."""

    inputs: Representation
    screen: Representation | None
    """The autoencoder whose outliers leave, or as many defaulters at random."""
    filter: Filter
    resampling: Resampling
    subset: tuple[int, int] | None
    """Which down-sampled subset, of how many."""


@dataclass(frozen=True)
class Cell:
    treatment: Treatment
    models: tuple[tuple[bool, str], ...]
    """Pairs of feature selection and classifier."""
    search: bool
    parameters: dict[str, Parameters]


class PlannedCell(Record):
    cell: Cell
    configurations: tuple[Configuration, ...]
    """One for each of the cell's models."""
    baseline: int | None
    """The place in the plan of the earlier cell whose winner this one trains."""


class StudyPlan(Record):
    study: Study
    split: StudySplit
    cells: tuple[PlannedCell, ...]

    def representations(self) -> list[Representation]:
        treatments = (planned.cell.treatment for planned in self.cells)
        used = (each for treatment in treatments for each in (treatment.inputs, treatment.screen) if each)
        return list(dict.fromkeys(used))

    def waves(self) -> list["StudyPlan"]:
        """The cells that stand alone, then those that follow a baseline."""
        groups = groupby(self.cells, key=lambda planned: planned.baseline is None)
        return [self.model_copy(update={"cells": tuple(cells)}) for _, cells in groups]


@dataclass(frozen=True)
class Design:
    """A study: what it compares, and the few choices that its source made for all of it."""

    study: Study
    configurations: list[Configuration]
    test_share: float
    search: bool
    parameters: dict[str, Parameters]


def lay_out(design: Design, settings: Settings) -> StudyPlan:
    """Cells in an order in which each follows its baseline."""
    if settings.study.split == "holdout":
        split = StudySplit(1, design.test_share, settings.seed)
    else:
        split = StudySplit(settings.study.folds, None, settings.seed)
    subsets = max(each.subset or 0 for each in design.configurations)
    sharing: dict[tuple[bool, Treatment], list[Configuration]] = defaultdict(list)
    for each in dict.fromkeys(design.configurations):
        for treatment in _treatments(each, split, subsets, settings):
            sharing[each.classifier == BEST_BASELINE, treatment].append(each)

    cells: list[PlannedCell] = []
    baselines: dict[tuple[Labels, int | None], int] = {}
    for (follows, treatment), members in sorted(sharing.items(), key=lambda item: item[0][0]):
        scope = treatment.inputs.labels, treatment.inputs.fold
        baselines.setdefault(scope, len(cells))
        models = tuple((each.selection, each.classifier) for each in members)
        cell = Cell(treatment, models, design.search and not follows, design.parameters)
        baseline = baselines[scope] if follows else None
        cells.append(PlannedCell(cell=cell, configurations=tuple(members), baseline=baseline))
    return StudyPlan(study=design.study, split=split, cells=tuple(cells))


def _treatments(each: Configuration, split: StudySplit, subsets: int, settings: Settings) -> Iterable[Treatment]:
    """One for each fold; or, as published, one that is split only after it has been applied."""
    for fold in range(split.folds) if each.protocol == "leak_free" else [None]:
        plain = Representation(split, each.labels, fold, each.features)
        encoder = replace(plain, features="encoder", autoencoder=_autoencoder(each, settings.filter))
        ratios = replace(plain, income=settings.study.income_categories, expenses=settings.study.expense_categories)
        special = {"encoder": encoder, "PCA": replace(plain, width=each.width), "FCR": ratios, "FCRC": ratios}
        yield Treatment(
            inputs=special.get(each.features, plain),
            screen=None if each.filter == "none" else encoder,
            filter=each.filter,
            resampling=each.resampling,
            subset=(each.subset, subsets) if each.subset else None,
        )


def _autoencoder(each: Configuration, base: FilterSettings) -> FilterSettings | None:
    if each.regularizer is None or each.window is None:
        return None
    limit = base.max_defaulters if each.regularizer == "stabilized" else ALL_PAIRS_DEFAULTERS
    changes = {
        "mode": "always",
        "regularizer": each.regularizer,
        "min_share": each.window[0],
        "max_share": each.window[1],
        "latent_width": each.width,
        "max_defaulters": min(limit, base.max_defaulters),
    }
    return base.model_copy(update=changes)

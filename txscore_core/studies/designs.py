"""The two studies, as descriptions for the engine."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import product
from typing import get_args

from txscore_core.errors import InputError, private
from txscore_core.settings import Settings
from txscore_core.settings.study import Parameters
from txscore_core.studies.classifiers import CLASSIFIERS, check_choices
from txscore_core.studies.grid import BEST_BASELINE, Configuration, Design, Features, Filter, Study, StudyPlan, lay_out
from txscore_core.studies.records import PortfolioSummary

THESIS_FEATURES: tuple[Features, ...] = ("AG", "FCR", "FCRC")
PAPER_FEATURES: tuple[Features, ...] = ("original", "encoder", "PCA")
PAPER_CLASSIFIERS = (
    "logistic_regression",
    "decision_tree",
    "dense_network",
    "k_neighbors",
    "random_forest",
    "gradient_boosting",
)
PAPER_WIDTH = 15


def thesis(portfolio: PortfolioSummary, settings: Settings, as_published: bool) -> Design:
    """Feature sets x resampling x selection x classifier. The network takes every feature."""
    study = settings.study
    for name in (*study.income_categories, *study.expense_categories):
        if name not in portfolio.categories:
            near = ", ".join(get_close_matches(name, portfolio.categories, n=10, cutoff=0))
            raise InputError(
                f"No transaction has the study's category {private(repr(name))}. Nearest: {private(near)}."
            )
    rare, common = sorted([portfolio.defaulters, portfolio.applications - portfolio.defaulters])
    subsets = range(1, min(study.subsets, common // rare) + 1)
    grid = [
        Configuration(features=features, resampling=way, subset=subset, selection=selection, classifier=name)
        for features, way in product(THESIS_FEATURES, study.resampling)
        for subset in (subsets if way == "down" else [None])
        for selection, name in product((False, True), study.classifiers or CLASSIFIERS)
        if not (selection and name == "dense_network")
    ]
    grid += _published(grid) if as_published else []
    return Design("classifiers", grid, test_share=0.2, search=study.grid_search, parameters=study.parameters)


def paper(portfolio: PortfolioSummary, settings: Settings, as_published: bool) -> Design:
    """Tuned baselines; then their best on features x filter for each autoencoder, and the sweep of widths."""
    study, columns = settings.study, portfolio.vector_columns
    if columns < 2:
        raise InputError(
            "The autoencoder study needs at least two categories, MCC groups or vector columns that vary "
            f"between clients, and there {'is 1' if columns else 'are none'}. Check that they were read."
        )
    width = min(settings.filter.latent_width or min(PAPER_WIDTH, columns - 1), columns)
    plain = Configuration(features="original", resampling="smote", classifier=BEST_BASELINE)
    grid = [replace(plain, classifier=name) for name in study.classifiers or PAPER_CLASSIFIERS]
    autoencoders = [
        replace(plain, width=width, regularizer=regularizer, window=window)
        for regularizer, window in product(study.regularizers, study.windows)
    ]
    grid += [crossed(*each) for each in product(autoencoders, PAPER_FEATURES, get_args(Filter))]
    grid += _published(grid) if as_published else []
    swept = crossed(autoencoders[0], "encoder", "filtered")
    grid += [replace(swept, width=each) for each in study.sweep if each < columns]

    # The paper gives neither a distance nor a network, so these two are the plain and quick choices.
    plain_choices: dict[str, Parameters] = {
        "k_neighbors": {"metric": "euclidean"},
        "dense_network": {"widths": [64, 32], "batch_size": 128},
    }
    parameters = study.parameters | {name: own | study.parameters.get(name, {}) for name, own in plain_choices.items()}
    return Design("autoencoder", grid, test_share=0.3, search=True, parameters=parameters)


def crossed(autoencoder: Configuration, features: Features, rows: Filter) -> Configuration:
    """One entry of an autoencoder's table. Those that make no use of it are the same in every table."""
    entry = replace(autoencoder, features=features, filter=rows)
    if features == "encoder" or rows != "none":
        return entry
    return replace(entry, regularizer=None, window=None, width=entry.width if features == "PCA" else None)


def _published(grid: Sequence[Configuration]) -> list[Configuration]:
    return [each.under("as_published", labels) for labels in ("real", "shuffled") for each in grid]


def plan_study(study: Study, portfolio: PortfolioSummary, settings: Settings, as_published: bool) -> StudyPlan:
    check_choices(settings.study.classifiers, settings.study.parameters)
    design = (thesis if study == "classifiers" else paper)(portfolio, settings, as_published)
    network = design.parameters.get("dense_network", {}) | {"device": settings.filter.device}
    return lay_out(replace(design, parameters=design.parameters | {"dense_network": network}), settings)

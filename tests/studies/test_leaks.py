"""Test rows must not reach anything that is fitted; and in the sources' order, they do."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from tests.studies.helpers import noise_portfolio, portfolio_of, run_study, synthetic_portfolio
from txscore_core.settings import FilterSettings, Settings
from txscore_core.studies.cells import run_cell
from txscore_core.studies.grid import Cell, Representation, StudySplit, Treatment
from txscore_core.studies.records import PaperFindings, ThesisFindings
from txscore_core.studies.representations import Inputs, learn_representation
from txscore_core.studies.rows import Rows
from txscore_core.synthetic import SyntheticPortfolio

SPLIT = StudySplit(3, None, 0)
ONE_AUTOENCODER = {"regularizers": ["stabilized"], "windows": [(0.2, 0.8)], "sweep": []}


def test_noise_scores_one_half_unless_the_steps_are_as_published(store):
    study = {"folds": 2, "classifiers": ["gradient_boosting"], **ONE_AUTOENCODER}
    fixed = {"gradient_boosting": {"max_depth": 8, "learning_rate": 0.3, "n_estimators": 30}}
    settings = Settings(study=study | {"parameters": fixed})
    found = run_study(store, "autoencoder", noise_portfolio(5000), settings, as_published=True)
    results = found.frame("results.parquet")
    assert results.filter(protocol="leak_free")["auc"].mean() == pytest.approx(0.5, abs=0.05)
    published = results.filter(protocol="as_published", classifier="gradient_boosting")
    assert published["labels"].to_list() == ["real", "shuffled"]
    assert published["auc"].min() > 0.8
    findings = found.record("findings.json", PaperFindings)
    assert "not distinguishable" in findings.verdict.headline
    assert "not distinguishable from chance" in findings.verdict.summary
    assert "leakage" in findings.sentences[-1]


def test_shuffled_labels_teach_the_thesis_nothing_with_every_option_on(store):
    ledger, applications = SyntheticPortfolio(500, 40).frames()
    portfolio = portfolio_of(ledger, applications.with_columns(pl.col("default").shuffle(0)))
    study = {"folds": 2, "subsets": 1, "grid_search": True, "classifiers": ["decision_tree"]}
    found = run_study(store, "classifiers", portfolio, Settings(study=study), as_published=True)
    results = found.frame("results.parquet")
    assert results.filter(protocol="leak_free")["auc"].mean() == pytest.approx(0.5, abs=0.05)
    assert results.filter(protocol="as_published", resampling="up")["auc"].mean() > 0.7
    assert "not distinguishable from chance" in found.record("findings.json", ThesisFindings).verdict.headline


@pytest.mark.parametrize("features", ["AG", "FCR", "FCRC", "original", "PCA", "encoder"])
def test_changing_test_clients_changes_no_training_clients_features(features):
    autoencoder = FilterSettings() if features == "encoder" else None
    wanted = Representation(SPLIT, "real", 0, features, width=3, autoencoder=autoencoder)
    portfolio = synthetic_portfolio("classifiers")
    before = learn_representation(portfolio, wanted)
    tested = before["inputs.parquet"]["fold"] == 0
    is_test = pl.col("application").is_in(portfolio.table.rows["application"].filter(tested).implode())
    categories = portfolio.table.categories.with_columns(
        pl.col("money_in", "money_out") * (1 + 50 * is_test),
        name=pl.when(is_test & (pl.col("name") == "groceries")).then(pl.lit("new")).otherwise("name"),
    )
    after = learn_representation(replace(portfolio, table=replace(portfolio.table, categories=categories)), wanted)
    assert after["inputs.parquet"].filter(~tested).equals(before["inputs.parquet"].filter(~tested))
    assert not after["inputs.parquet"].equals(before["inputs.parquet"])


@pytest.mark.parametrize(
    ("rows", "resampling", "subset"), [("filtered", "smote", None), ("random", "up", None), ("none", "down", (1, 2))]
)
def test_test_labels_change_no_score_and_no_test_row_is_dropped(rows, resampling, subset):
    values, places = np.random.default_rng(0).normal(size=(240, 5)).astype(np.float32), np.arange(240)
    labels, folds = (values[:, 0] > 0.7).astype(np.int8), places % 3
    removed = None if rows == "none" else (labels == 1) & (folds != 0) & (places < 60)
    treatment = Treatment(Representation(SPLIT, "real", 0, "original"), None, rows, resampling, subset)
    cell = Cell(treatment, ((True, "logistic_regression"), (False, "k_neighbors")), True, {})
    first, second = (
        run_cell(cell, Inputs(Rows(values, each, places), places, folds), removed, None)
        for each in (labels, np.where(folds == 0, 1 - labels, labels))
    )
    assert first["scores.parquet"]["client"].to_list() == places[folds == 0].tolist()
    assert first["scores.parquet"].drop("default").equals(second["scores.parquet"].drop("default"))
    assert first["fits.parquet"].equals(second["fits.parquet"])
    assert first["fits.parquet"]["inputs"].to_list() == [1, 5]


def test_a_clients_applications_share_a_fold():
    ledger, once = SyntheticPortfolio(300, 40).frames()
    twice = pl.concat([once, once.with_columns(pl.col("as_of") - pl.duration(days=9))]).drop("application")
    portfolio = portfolio_of(ledger, twice.sort("client_id", "as_of").with_row_index("application"))
    inputs = learn_representation(portfolio, Representation(SPLIT, "real", 0, "AG"))["inputs.parquet"]
    assert (len(inputs), inputs["client", "fold"].n_unique()) == (600, 300)


def test_the_random_control_removes_as_many_defaulters_as_the_filter():
    places = np.arange(90)
    inputs = Inputs(Rows(np.c_[places].astype(np.float32), places % 2, places), places, places % 3)
    for rows in ("filtered", "random"):
        treatment = Treatment(Representation(SPLIT, "real", 0, "original"), None, rows, "none", None)
        cell = Cell(treatment, ((False, "decision_tree"),), False, {})
        fits = run_cell(cell, inputs, np.isin(places, [1, 5, 7]), None)["fits.parquet"]
        assert fits["training_rows"].item() == 60 - 3

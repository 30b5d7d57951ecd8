"""What a model trained on descriptions alone does. The statements are synthetic."""

import json
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import txscore_flows
from benchmarks.from_text import SETTINGS, VIEWS, portfolio, steady_applicant
from txscore_core.models import fit_model
from txscore_core.settings import Settings
from txscore_core.studies.portfolio import Portfolio, study_sums
from txscore_core.synthetic import SyntheticPortfolio


@pytest.fixture(scope="module")
def models():
    ledger, applications = portfolio(1_000, 1, "From habits alone")
    return {view: fit_model(ledger.drop(hidden), applications, SETTINGS) for view, hidden in VIEWS.items()}


def test_text_recovers_most_of_what_categories_add(models):
    ledger, outcomes = portfolio(1_500, 2, "From habits alone")
    bare, text, categories = (
        roc_auc_score(outcomes["default"], models[view].score(ledger.drop(hidden), outcomes)["pd"])
        for view, hidden in VIEWS.items()
    )
    assert text - bare > 0.8 * (categories - bare) > 0.03


def test_a_bookmaker_and_a_debt_collector_raise_the_pd_and_are_the_reasons(models):
    clean = steady_applicant("monthly", 0).with_columns(client_id=pl.lit("clean"))
    troubled = clean.with_columns(
        pl.col("description").replace({"SHELL": "BET365", "MAPLE CAFE": "LOWELL DEBT COLLECTION"}),
        client_id=pl.lit("troubled"),
    )
    clean, troubled = models["Text"].score(pl.concat([clean, troubled])).iter_rows(named=True)
    assert troubled["pd"] > 3 * clean["pd"]
    reasons = " ".join(filter(None, (troubled[f"reason_{rank}"] for rank in range(1, 5)))).lower()
    assert "gambling" in reasons
    assert "collect" in reasons


@pytest.mark.parametrize("view", ["Text", "Amounts only"])
@pytest.mark.parametrize("rhythm", ["fortnightly", "monthly"])
def test_a_steady_applicant_s_pd_stays_within_a_fifth_through_the_month(models, view, rhythm):
    rows = steady_applicant(rhythm, 0).with_columns(client_id=pl.lit("a")).drop(VIEWS[view], strict=False)
    applications = pl.DataFrame({"client_id": "a", "as_of": [date(2024, 7, 20) + timedelta(n) for n in range(31)]})
    pd = models[view].score(rows, applications)["pd"].to_numpy()
    assert pd == pytest.approx(np.median(pd), rel=0.2)


def test_the_report_gives_the_share_understood_and_the_model_s_folder_names_no_payee(tmp_path):
    SyntheticPortfolio(150, 60, "description").write(tmp_path, per_client=False)
    settings = Settings(filter={"mode": "never"}, model={"folds": 2})
    done = txscore_flows.train(
        tmp_path / "transactions", tmp_path / "targets.csv", tmp_path / "model", settings=settings, record=False
    )
    understanding = json.loads((done.out / "metrics.json").read_text())["understanding"]
    assert f"Understood: {understanding['share']:.1%} of the money" in str(done)
    assert f"{understanding['share']:.1%} of the money was understood" in (done.out / "report.html").read_text()
    assert len(understanding["largest_unknown"]) == 10
    assert " HOLDINGS" in str(done)
    for name in ("halden", "brixwell", "oakmere", "okafor", "quillan"):
        assert not [file.name for file in done.out.iterdir() if name.encode() in file.read_bytes().lower()]


def test_the_autoencoder_s_study_gets_its_spending_groups_from_text():
    ledger, applications = SyntheticPortfolio(300, 100, "description").frames()
    summary = Portfolio.of_transactions([study_sums(ledger, applications, "autoencoder", SETTINGS.features)]).summary()
    assert summary.vector_kind == "spending per MCC group"
    assert summary.vector_columns >= 14

"""The filter, from files to scores, on a portfolio where it helps."""

import json

import polars as pl
from sklearn.metrics import roc_auc_score

from benchmarks.filter_payoff import portfolio
from txscore_core.models import ScoringModel, fit_model
from txscore_core.settings import Settings


def test_auto_keeps_the_filter_where_half_of_the_defaulters_cannot_be_foreseen(txscore, tmp_path):
    ledger, applications = portfolio(2_000, unpredictable=0.5, seed=1)
    ledger.write_csv(statements := tmp_path / "statements.csv")
    applications.write_csv(targets := tmp_path / "targets.csv")
    printed = txscore("train", statements, "--targets", targets, "--out", model := tmp_path / "model")
    assert "Filter: used" in printed
    assert json.loads((model / "metrics.json").read_text())["filter_effect"]["over_random"]["low"] > 0
    assert pl.read_csv(model / "held_out.csv", infer_schema_length=None)["filter_removed"].sum() in range(80, 121)

    unfiltered = fit_model(ledger, applications, Settings(filter={"mode": "never"}))
    new_ledger, new = portfolio(10_000, unpredictable=0.5, seed=1, draw=1)
    kept, without = (each.score(new_ledger, new)["pd"] for each in (ScoringModel.load(model), unfiltered))
    assert roc_auc_score(new["default"], kept) > roc_auc_score(new["default"], without) + 0.02
    assert 0.08 < kept.mean() < 0.12  # The removed defaulters still count in the PDs.

import polars as pl
import pytest

import txscore_flows
from txscore_core.features.build import build_features
from txscore_core.models import ScoringModel
from txscore_core.synthetic import SyntheticPortfolio

BUDGET = ["monthly_income", "monthly_commitments", "monthly_disposable"]
LEADING = ["client_id", "as_of", "status", "history_days", "transactions", *BUDGET]


def test_a_model_s_inputs_are_exported_by_name(model, portfolio, tmp_path):
    paths, targets = portfolio / "transactions", portfolio / "targets.csv"
    exported = pl.read_parquet(txscore_flows.features(paths, tmp_path / "f.parquet", model, targets).out)
    loaded = ScoringModel.load(model)
    inputs = loaded.inputs(
        build_features(loaded.read_ledger(paths), loaded.read_applications(targets), loaded.features)
    )
    assert exported.columns == list(dict.fromkeys([*LEADING, *inputs.columns]))
    assert exported.select(inputs.columns).equals(inputs.fill_nan(None))


def test_without_a_model_every_feature_is_exported_and_an_unreadable_client_has_none(api, tmp_path):
    SyntheticPortfolio(6, 150, "description").write(tmp_path)
    folder = tmp_path / "transactions"
    (folder / "transactions_9.csv").write_text("client_id,date,description,amount\n9,2024-01-31,x,lots\n")
    outcome = txscore_flows.features(folder, tmp_path / "f.csv")
    exported = pl.read_csv(outcome.out)
    assert (outcome.attention, exported["status"].to_list()) == ("Unreadable", ["ok"] * 6 + ["unreadable"])
    assert exported.columns[: len(LEADING)] == LEADING
    assert {"balance_min_90d", "mcc_group_rate:groceries", "category_rate:rent"} < set(exported.columns)
    income, commitments, disposable = exported.select(BUDGET).head(6).to_numpy().T
    assert disposable == pytest.approx(income - commitments, abs=0.01)
    assert exported.select(BUDGET).row(6) == (None, None, None)

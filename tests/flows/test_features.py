import polars as pl
import pytest

import txscore_flows
from tests.flows.helpers import command
from txscore_core.features.build import build_features
from txscore_core.models import ScoringModel
from txscore_core.synthetic import SyntheticPortfolio

BUDGET = ["monthly_income", "monthly_commitments", "monthly_disposable"]
LEADING = ["client_id", "as_of", "status", "history_days", "transactions", *BUDGET]


def test_a_model_s_inputs_are_exported_by_name(model, portfolio, tmp_path):
    paths, targets = portfolio / "transactions", portfolio / "targets.csv"
    exported = pl.read_parquet(txscore_flows.features(paths, tmp_path / "f.parquet", model, targets, record=False).out)
    loaded = ScoringModel.load(model)
    inputs = loaded.inputs(
        build_features(loaded.read_ledger(paths), loaded.read_applications(targets), loaded.features)
    )
    assert exported.columns == list(dict.fromkeys([*LEADING, *inputs.columns]))
    assert exported.select(inputs.columns).equals(inputs.fill_nan(None))


def test_without_a_model_every_feature_is_exported_and_an_unreadable_client_has_none(tmp_path):
    SyntheticPortfolio(6, 150, "description").write(tmp_path)
    folder = tmp_path / "transactions"
    (folder / "transactions_9.csv").write_text("client_id,date,description,amount\n9,2024-01-31,x,lots\n")
    outcome = txscore_flows.features(folder, tmp_path / "f.csv", record=False)
    exported = pl.read_csv(outcome.out)
    assert (outcome.attention, exported["status"].to_list()) == ("Unreadable", ["ok"] * 6 + ["unreadable"])
    assert exported.columns[: len(LEADING)] == LEADING
    assert {"balance_min_90d", "mcc_group_rate:groceries", "category_rate:rent"} < set(exported.columns)
    income, commitments, disposable = exported.select(BUDGET).head(6).to_numpy().T
    assert disposable == pytest.approx(income - commitments, abs=0.01)
    assert exported.select(BUDGET).row(6) == (None, None, None)


def test_inspect_writes_roles_and_lists_unknown_payees_until_the_settings_name_them(tmp_path):
    months = "".join(f"2024-0{month}-01,HALDEN & ROWE,2400\n" for month in (1, 2, 3, 4))
    (statement := tmp_path / "7.csv").write_text(f"date,description,amount\n{months}2024-02-09,ZZYX 4411,-2400\n")
    printed = command("inspect", statement, "--out", out := tmp_path / "out" / "ledger.csv")
    assert "Understood: 80.0% of the money" in printed
    assert "ZZYX" in printed
    assert pl.read_csv(out)["role"].to_list() == ["income", "income", "ordinary", "income", "income"]
    (settings := tmp_path / "settings.toml").write_text('[features.payee_roles]\nzzyx = "gambling"\n')
    assert "Understood: 100.0% of the money" in command("inspect", statement, "--config", settings)

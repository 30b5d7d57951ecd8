"""An applicant who deletes their gambling rows, through each command."""

import shutil
from datetime import timedelta

import polars as pl
import pytest

import txscore_flows
from tests.flows.helpers import command, environment
from txscore_core.models import ScoringModel
from txscore_core.settings import Settings
from txscore_core.synthetic import SyntheticPortfolio

SETTINGS = Settings(filter={"mode": "never"}, model={"folds": 2})
IS_BET = pl.col("mcc").eq_missing(7995)


@pytest.fixture(scope="module")
def forged(tmp_path_factory):
    """The folder, and the forger's id."""
    SyntheticPortfolio(clients=250, rows=40, kind="mcc").write(folder := tmp_path_factory.mktemp("forged"))
    path = max(sorted(folder.glob("transactions/*")), key=lambda path: path.read_text().count(",7995,"))
    rows = pl.read_csv(path, try_parse_dates=True)
    rows.filter(~IS_BET | (pl.int_range(pl.len()) < 10)).write_csv(path)
    return folder, str(rows["client_id"][0])


@pytest.fixture(scope="module")
def trained(forged):
    folder = forged[0]
    arguments = folder / "transactions", folder / "targets.csv", folder / "model"
    return txscore_flows.train(*arguments, settings=SETTINGS, record=False)


def test_training_leaves_the_forger_out_and_says_so(trained):
    assert "Left out 1 whose balances do not add up" in str(trained)
    assert ".csv" not in (trained.out / "metrics.json").read_text()


def test_the_forger_gets_no_pd_and_the_place_is_named(forged, trained, tmp_path):
    folder, client = forged
    scored = txscore_flows.score(folder / "transactions", trained.out, tmp_path / "scores.parquet", record=False)
    unscored = pl.read_parquet(scored.out).filter(pl.col("pd").is_null())
    assert unscored["client_id", "status"].rows() == [(client, "unreconciled")]
    assert scored.attention == "Unreconciled"
    assert f"transactions_{client}.csv, row " in str(scored)
    watched = txscore_flows.monitor(folder / "transactions", trained.out, tmp_path / "watched", record=False)
    assert watched.attention == "Unreconciled"


def test_a_break_after_the_decision_does_not_count(forged, trained):
    folder, client = forged
    model = ScoringModel.load(trained.out)
    ledger = model.read_ledger(folder / "transactions" / f"transactions_{client}.csv")
    shows = ledger.drop_nulls("unreconciled")["date"].item()
    scores = model.score(ledger, pl.DataFrame({"client_id": client, "as_of": [shows, shows + timedelta(1)]}))
    assert scores["pd"].is_null().to_list() == [False, True]
    assert scores["status"][1] == "unreconciled"


def test_inspect_writes_the_ledger_and_exits_1(forged, tmp_path):
    folder, client = forged
    path = shutil.copy(folder / "transactions" / f"transactions_{client}.csv", tmp_path)
    printed = command("inspect", path, "--out", tmp_path / "ledger.csv", code=1, env=environment(tmp_path / "home"))
    assert "than the transactions explain" in printed
    assert pl.read_csv(tmp_path / "ledger.csv")["unreconciled"].count() == 1

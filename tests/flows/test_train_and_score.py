import asyncio
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from statistics import mean

import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import txscore_flows
from tests.flows.helpers import contents
from txscore_core.errors import InputError
from txscore_core.model.scoring import ScoringModel
from txscore_core.settings import Settings
from txscore_flows.environment import STORE_FOLDER

REASONS = [f"reason_{rank}" for rank in "1234"]
COLUMNS = [
    "client_id",
    "as_of",
    "status",
    "pd",
    "points",
    "grade",
    *REASONS,
    "history_days",
    "transactions",
    "model_id",
    *(f"reason_{part}_{rank}" for part in ("code", "wording") for rank in "1234"),
]


@pytest.fixture
def copy(portfolio, tmp_path):
    return shutil.copytree(portfolio, tmp_path / "copy")


def read(path):
    return pl.read_csv(path, schema_overrides={"client_id": pl.String}, infer_schema_length=None)


def score(folder, model, out, **options):
    outcome = txscore_flows.score(folder / "transactions", model, out, folder / "targets.csv", **options)
    return read(outcome.out)


def computed(api):
    """The tasks of the last run that did work, but for the one that looks for changed files."""
    return {name for name, state in api.steps(api.last_run()).items() if state != "Cached"} - {"list files"}


def test_the_commands_train_and_score(txscore, portfolio, tmp_path):
    printed = txscore("train", "transactions", "--targets", "targets.csv", "--out", tmp_path / "m", cwd=portfolio)
    metrics = json.loads((tmp_path / "m" / "metrics.json").read_text())
    assert 0.6 < metrics["auc"] < 0.95
    assert metrics["auc_low"] < metrics["auc"] < metrics["auc_high"]
    folds = read(tmp_path / "m" / "held_out.csv").partition_by("fold")
    assert metrics["auc"] == pytest.approx(mean(roc_auc_score(fold["default"], fold["pd"]) for fold in folds))
    assert f"AUC {metrics['auc']:.3f}" in printed
    assert len(printed.splitlines()) < 35
    txscore("score", portfolio / "transactions", "--model", "m", "--out", "scores.csv", cwd=tmp_path)
    scores = read(tmp_path / "scores.csv")
    assert scores.columns == COLUMNS
    assert scores["client_id"].sort().to_list() == sorted(map(str, range(1, 301)))
    assert scores["pd"].is_between(0, 1, closed="none").all(ignore_nulls=False)
    assert "--overwrite" in txscore("score", portfolio, "--model", "m", "--out", "scores.csv", cwd=tmp_path, code=2)


def test_a_second_run_computes_nothing_and_gives_the_same_model(api, portfolio, model, tmp_path):
    targets = shutil.copy(portfolio / "targets.csv", tmp_path / "copied.csv")
    again = txscore_flows.train(portfolio / "transactions", targets, tmp_path / "m").out
    assert computed(api) == set()
    assert contents(again) == contents(model)
    assert f"from {portfolio / 'transactions'}, {targets}</p>" in (again / "report.html").read_text()


def test_a_setting_or_a_lost_artifact_recomputes_only_what_depends_on_it(api, portfolio, model, tmp_path):
    inputs = portfolio / "transactions", portfolio / "targets.csv"
    txscore_flows.train(*inputs, tmp_path / "a", settings=Settings(model={"base_points": 700}))
    assert computed(api) == {"fit final model", "validate model", "report validation"}
    for table in STORE_FOLDER.glob("build_features/*/rows.parquet"):
        table.write_bytes(table.read_bytes()[:100])
    txscore_flows.train(*inputs, tmp_path / "b")
    assert computed(api) == {"build features: shard 1"}


def test_an_edited_file_is_the_only_one_parsed_again(api, copy, model, tmp_path):
    before = score(copy, model, tmp_path / "before.csv")
    edited = copy / "transactions" / "transactions_7.csv"
    spent = pl.col("Sum") < 0
    pl.read_csv(edited).with_columns(
        Sum=pl.col("Sum") * (1 + 2 * spent), Category=pl.when(spent).then(pl.lit("gambling")).otherwise("Category")
    ).write_csv(edited)
    after = score(copy, model, tmp_path / "after.csv")
    assert computed(api) == {
        "parse batch: 1",
        "assemble ledger",
        "build features: shard 1",
        "score applications: shard 1",
    }
    newest = max(STORE_FOLDER.glob("parse_batch/*/index.json"), key=lambda path: path.stat().st_mtime)
    assert len(json.loads(newest.read_text())["files"]) == 1
    assert after.filter(after["pd"] != before["pd"])["client_id"].to_list() == ["7"]


def test_a_score_depends_on_that_applicants_past_alone(copy, model, tmp_path):
    batch = score(copy, model, tmp_path / "batch.csv")
    as_of = pl.read_csv(copy / "targets.csv", try_parse_dates=True).filter(CaseId=7)["loan_date"].item()
    own = copy / "transactions" / "transactions_7.csv"
    with own.open("a") as file:
        file.write(f"7,{as_of},-9000.0,gambling\n7,{as_of + timedelta(40)},-9000.0,debt-collection\n")
    assert score(copy, model, tmp_path / "later.csv").equals(batch)
    alone = read(txscore_flows.score(own, model, tmp_path / "alone.csv", copy / "targets.csv").out)
    assert alone.filter(pl.col("status") != "no_data").equals(batch.filter(client_id="7"))
    in_python = ScoringModel.load(model).score_files(own, copy / "targets.csv")
    assert in_python.filter(client_id="7")["pd"].item() == batch.filter(client_id="7")["pd"].item()


def test_a_bad_file_costs_only_its_own_client_their_score(txscore, api, copy, model, tmp_path):
    with (copy / "transactions" / "transactions_7.csv").open("a") as file:
        file.write("7,2023-01-01,twelve,groceries\n")
    printed = txscore("score", copy / "transactions", "--model", model, "--out", tmp_path / "s.csv", code=1)
    assert "transactions_7.csv" in printed and "'twelve'" in printed
    assert read(tmp_path / "s.csv").filter(pl.col("pd").is_null())["client_id", "status"].rows() == [
        ("7", "unreadable")
    ]
    assert api.last_run()["state_name"] == "Unreadable"

    inputs = copy / "transactions", copy / "targets.csv", tmp_path / "m"
    with pytest.raises(InputError, match="twelve"):
        txscore_flows.train(*inputs)
    outcome = txscore_flows.train(*inputs, skip_bad_files=True, settings=Settings(filter={"mode": "never"}))
    assert "Modelled 299 of 300" in str(outcome)


def test_scoring_nobody_needs_attention(api, portfolio, model, tmp_path):
    (applications := tmp_path / "applications.csv").write_text("client_id\nx\ny\n")
    outcome = txscore_flows.score(portfolio / "transactions", model, tmp_path / "s.csv", applications)
    assert (outcome.attention, read(outcome.out)["status"].to_list()) == ("No data", ["no_data"] * 2)
    assert api.last_run()["state_name"] == "No data"
    assert "Nobody was scored" in api.last_run()["state"]["message"]


def test_twelve_thousand_files_can_be_named(api, portfolio, model, tmp_path):
    files = [portfolio / "transactions" / "transactions_7.csv"] * 12_000
    assert read(txscore_flows.score(files, model, tmp_path / "s.csv").out).height == 1
    assert api.last_run()["parameters"]["paths"] == ["[12,000 withheld]"]


def test_flows_called_as_in_a_notebook(api, portfolio, model, tmp_path):
    async def cell():
        folder, targets = str(portfolio / "transactions"), str(portfolio / "targets.csv")
        with pytest.raises(InputError, match="'region'"):
            txscore_flows.train(folder, targets, str(tmp_path / "m"), use="region")
        return txscore_flows.score(folder, str(model), str(tmp_path / "s.csv"))

    with ThreadPoolExecutor(1) as pool:  # The browser fixture may have a loop running in this thread.
        assert read(pool.submit(asyncio.run, cell()).result().out).height == 300


def test_a_model_keeps_the_sign_convention_of_its_training_files(api, portfolio, model, tmp_path):
    (card := tmp_path / "card" / "transactions").mkdir(parents=True)
    shutil.copy(portfolio / "targets.csv", card.parent)
    for path in (portfolio / "transactions").iterdir():
        pl.read_csv(path).with_columns(-pl.col("Sum")).write_csv(card / path.name)
    settings = Settings(input={"sign": "money_out_positive"})
    flipped = txscore_flows.train(card, portfolio / "targets.csv", tmp_path / "m", settings=settings).out
    assert score(card.parent, flipped, tmp_path / "a.csv").equals(score(portfolio, model, tmp_path / "b.csv"))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda targets: targets.drop("default"), "default"),
        (lambda targets: targets.with_columns(default=0), "one class"),
        (lambda targets: targets.with_columns(default=pl.col("CaseId") < 4), "Too few defaulters"),
        (
            lambda targets: pl.concat([targets, targets[:1].with_columns(default=1 - pl.col("default"))]),
            "conflicting labels",
        ),
        (lambda targets: targets.with_columns(pl.col("CaseId") + 1_000), "matches a transaction file"),
    ],
)
def test_unusable_targets_are_named_and_leave_no_output(api, portfolio, tmp_path, change, cause):
    change(pl.read_csv(portfolio / "targets.csv")).write_csv(tmp_path / "targets.csv")
    with pytest.raises(InputError, match=cause):
        txscore_flows.train(portfolio / "transactions", tmp_path / "targets.csv", tmp_path / "m")
    assert [path.name for path in tmp_path.iterdir()] == ["targets.csv"]


def test_an_empty_folder_or_a_missing_column_is_named(txscore, portfolio, tmp_path):
    (folder := tmp_path / "statements").mkdir()
    arguments = "train", folder, "--targets", portfolio / "targets.csv", "--out", tmp_path / "m"
    assert str(folder) in txscore(*arguments, code=2)
    (folder / "1.csv").write_text("Date,Category\n2023-01-31,groceries\n")
    assert "amount" in txscore(*arguments, code=2)
    assert list(tmp_path.iterdir()) == [folder]


def test_monitoring_is_quiet_on_like_clients_and_alerts_on_others(txscore, api, copy, model, tmp_path):
    quiet = txscore_flows.monitor(copy / "transactions", model, tmp_path / "quiet", copy / "targets.csv")
    assert quiet.attention is None
    assert api.last_run()["state_name"] == "Completed"
    for path in (copy / "transactions").iterdir():
        halved_pay = pl.when(Category="income").then(pl.col("Sum") / 2).otherwise("Sum")
        pl.read_csv(path).with_columns(Sum=halved_pay).write_csv(path)
    arguments = "--model", model, "--targets", copy / "targets.csv", "--out", tmp_path / "loud"
    txscore("monitor", copy / "transactions", *arguments, code=1)
    found = json.loads((tmp_path / "loud" / "monitor.json").read_text())
    assert found["inputs"][0]["alert"] and found["loans"]["trained_on"] == 300
    assert (api.last_run()["state_type"], api.last_run()["state_name"]) == ("FAILED", "Alert")

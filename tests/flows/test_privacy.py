"""What Prefect's database may hold, and what may reach the terminal."""

import base64
import re
import shutil
from contextlib import suppress

import polars as pl
import pytest
from prefect.logging.handlers import APILogHandler

import txscore_flows
from tests.flows.helpers import command, environment, recorded_in
from txscore_core.errors import InputError
from txscore_core.settings import Settings
from txscore_flows.environment import HOME
from txscore_flows.flow import flow
from txscore_flows.parameters import DEFAULTS
from txscore_flows.run import running


def everything_recorded(api):
    """The text of every table, and of the pictures in the artifacts."""
    APILogHandler().flush()
    api.steps(api.last_run())
    tables = recorded_in(HOME, "select name from sqlite_master where type = 'table'")
    text = str([recorded_in(HOME, f'select * from "{table}"') for (table,) in tables])
    pictures = re.findall(r"svg\+xml;base64,([\w+/=]+)", text)
    return re.sub(r"base64,[\w+/=]+", "", text) + str([base64.b64decode(picture) for picture in pictures])


def test_prefect_gets_no_cell_client_id_or_level(api, portfolio, tmp_path):
    (folder := tmp_path / "statements").mkdir()
    for path in (portfolio / "transactions").iterdir():
        client = f"zqclient{path.stem.rpartition('_')[2]}"
        pl.read_csv(path).drop("CaseId").write_csv(folder / f"{client}.csv")
    with (folder / "zqclient7.csv").open("a") as file:
        file.write("2023-01-01,zqamount,groceries\n")
    (folder / "zqclient8.csv").write_text("Date,Sum,Currency\n2023-01-01,5,EUR\n2023-01-02,6,zqcurrency\n")
    (folder / "zqclient9.csv").write_text("zqpayee,12.50\nzqpayee,13.50\n")
    targets = pl.read_csv(portfolio / "targets.csv").with_columns(
        CaseId=pl.format("zqclient{}", "CaseId"),
        region=pl.format("zqlevel{}", pl.col("default") * 2 + pl.col("CaseId") % 2),
        group=pl.format("zqgroup{}", pl.col("CaseId") % 2),
    )
    targets.write_csv(file := tmp_path / "targets.csv")
    targets.with_columns(region=pl.lit("zqlevel9")).write_csv(shifted := tmp_path / "shifted.csv")
    options = {"use": "region", "audit": "group", "settings": Settings(filter={"mode": "never"})}

    with pytest.raises(InputError, match=r"zqclient7\.csv.*'zqamount'"):
        txscore_flows.train(folder, file, tmp_path / "m", **options)
    model = txscore_flows.train(folder, file, tmp_path / "m", skip_bad_files=True, **options).out
    assert "zqamount" in str(txscore_flows.score(list(folder.iterdir()), model, tmp_path / "s.csv", file))
    for _ in range(2):  # The second is refused, because its output exists.
        with suppress(InputError):
            txscore_flows.explain(folder, model, tmp_path / "zqclient3.json", "zqclient3", file)
    assert (tmp_path / "zqclient3.json").exists()
    assert txscore_flows.monitor(folder, model, tmp_path / "monitoring", targets=shifted).attention == "Alert"

    recorded = everything_recorded(api)
    assert "[withheld] is not an amount" in recorded
    assert re.findall(r".{0,80}zq(?:client|amount|currency|payee|level|group).{0,40}", recorded, re.IGNORECASE) == []


def test_prefect_gets_no_crash_message(api, tmp_path):
    def fail(store):
        raise KeyError("zq" + "cell")

    @flow()
    def crash(settings: Settings = DEFAULTS):
        with running(settings, stages=1) as run:
            run.submit(print, run.submit(fail)).result()

    with pytest.raises(KeyError, match="zqcell"):
        crash()
    assert "KeyError in test_privacy.py" in api.last_run()["state"]["message"]
    APILogHandler().flush()
    logs = api.post("logs/filter", logs={"flow_run_id": {"any_": [api.last_run()["id"]]}})
    assert "zqcell" not in str([logs, api.last_run(), api.of_run("task_runs", api.last_run())])


def test_escape_sequences_do_not_reach_the_terminal(portfolio, tmp_path):
    (folder := tmp_path / "statements").mkdir()
    shutil.copy(portfolio / "transactions" / "transactions_1.csv", folder / "a\x1b]0;title\x07\x9b2J.csv")
    (folder / "b\x1b[2J.csv").write_text("date,amount,\x1b[2J\n2024-01-31,\x1b]0;cell\x07,\n")
    printed = command("inspect", folder, env=environment(tmp_path / "home"), code=2)
    assert "\\x1b" in printed
    assert printed.replace("\n", "").isprintable()

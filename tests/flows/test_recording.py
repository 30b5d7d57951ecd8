"""When a run is recorded, and a run that does not wait for its server."""

import subprocess
import sys

import pytest

import txscore_flows
from tests.flows.helpers import command, environment, processes_of, recorded_in
from txscore_flows import cli

# The server's process loads this, and stays away until the scores are written.
SLOW_SERVER = """
import os, sys, time
while "txscore_flows.server" in sys.orig_argv and not os.path.exists({out!r}):
    time.sleep(0.05)
"""
TWO_RUNS = """
import sys, txscore_flows
txscore_flows.score(*sys.argv[1:], record=True)
assert "prefect" not in sys.modules
try:
    txscore_flows.score("no such folder", *sys.argv[2:], overwrite=True)
except ValueError:
    pass
"""


@pytest.mark.parametrize("name", txscore_flows.FLOWS)
def test_every_flow_has_a_command_that_can_be_told_to_record(name):
    found = cli.main
    for word in name.split("_"):
        found = found.commands[word]
    assert "record" in [parameter.name for parameter in found.params]


def test_scoring_alone_loads_no_prefect_and_starts_no_server(portfolio, model, tmp_path):
    scoring = "score", portfolio / "transactions" / "transactions_9.csv", "--model", model, "--out", tmp_path / "s.csv"
    traced = command(*scoring, env=environment(tmp_path / "home", PYTHONPROFILEIMPORTTIME="1"))
    imported = {line.rpartition("|")[2].strip() for line in traced.splitlines()}
    assert imported & {"polars", "prefect", "jax", "lightgbm", "sklearn", "scipy", "matplotlib", "httpx"} == {"polars"}
    assert not (tmp_path / "home" / "server.log").exists()


def test_no_record_leaves_a_named_server_alone(api, portfolio, model, tmp_path):
    before = api.last_run()["id"]
    txscore_flows.score(portfolio / "transactions", model, tmp_path / "s.csv", record=False)
    assert api.last_run()["id"] == before


def test_work_does_not_wait_for_a_temporary_server_and_is_recorded_all_the_same(portfolio, model, tmp_path):
    home, out = tmp_path / "home", tmp_path / "s.csv"
    (tmp_path / "sitecustomize.py").write_text(SLOW_SERVER.format(out=str(out)))
    env = environment(home, PYTHONPATH=str(tmp_path))
    arguments = [sys.executable, "-c", TWO_RUNS, portfolio / "transactions", model, out]
    subprocess.run(arguments, env=env, check=True, timeout=400)
    assert not processes_of(home)
    runs = dict(recorded_in(home, "select state_name, id from flow_run"))
    assert runs.keys() == {"Completed", "Failed"}
    tasks = dict(recorded_in(home, f"select name, state_name from task_run where flow_run_id = '{runs['Completed']}'"))
    assert "score applications: shard 1" in tasks and set(tasks.values()) == {"Completed"}
    assert {key for (key,) in recorded_in(home, "select key from artifact")} == {"ingest-summary", "progress", "scores"}
    assert any("Applications:" in message for (message,) in recorded_in(home, "select message from log"))
    assert "no such folder" in (home / "runs" / f"{runs['Failed']}.json").read_text()

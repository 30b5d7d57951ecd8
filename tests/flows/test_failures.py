"""Killed runs, runs side by side, a full disk, passing errors, and the network."""

import errno
import os
import random
import shutil
import subprocess
import sys
import time
from contextlib import nullcontext

import pytest

from tests.flows.helpers import (
    TXSCORE,
    command,
    contents,
    environment,
    eventually,
    finish,
    processes_of,
    recorded_in,
    start,
)
from txscore_core.errors import InputError
from txscore_core.settings import Settings
from txscore_flows.environment import HOME
from txscore_flows.flow import Outcome, flow
from txscore_flows.parameters import DEFAULTS
from txscore_flows.run import running

# Every Python process of a run loads this, and notes each address that it looks up, binds or connects to.
AUDIT = """
import sys
def note(event, arguments):
    if event in ("socket.connect", "socket.bind", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        address = arguments[0] if event.startswith("socket.get") else arguments[1]
        with open({log!r}, "a") as log:
            print(event, address[0] if isinstance(address, tuple) else address, file=log)
sys.addaudithook(note)
"""
ENDLESS = """
import time
from txscore_core.settings import Settings
from txscore_flows.flow import flow
from txscore_flows.run import running

@flow()
def endless(settings: Settings = Settings()):
    with running(settings, stages=1) as run:
        run.submit(lambda store: time.sleep(600)).result()

endless()
"""


def training(portfolio, out):
    return "train", portfolio / "transactions", "--targets", portfolio / "targets.csv", "--out", out


def test_killed_runs_leave_nothing_and_the_next_resumes(portfolio, model, tmp_path):
    home, out = tmp_path / "home", tmp_path / "out" / "model"
    moments = random.Random(0)
    # The first kill falls while Prefect's database is made, the others soon after a given step has been stored.
    steps = "assemble_ledger", "build_features", "fit_classifier"
    for sign in ["prefect/txscore-creating", *(f"store/{step}/*" for step in steps)]:
        with start(*training(portfolio, out), env=environment(home)) as run:
            eventually(lambda sign=sign: list(home.glob(sign)))
            time.sleep(moments.uniform(0, 0.1))
            run.kill()
        eventually(lambda: not processes_of(home), 60)
        assert not out.exists() or contents(out) == contents(model)
        shutil.rmtree(out, ignore_errors=True)
    kept = {path: path.stat().st_mtime_ns for path in home.glob("store/fit_classifier/*/manifest.json")}
    assert "damaged" not in command(*training(portfolio, out), env=environment(home))
    assert contents(out) == contents(model)
    assert list(out.parent.iterdir()) == [out]
    assert kept == {path: path.stat().st_mtime_ns for path in kept}


@pytest.mark.parametrize("named", [True, False], ids=["running server", "temporary server"])
def test_a_killed_run_and_its_tasks_do_not_stay_running(api, named):
    def states(table):
        ours = "join flow on flow.id = flow_run.flow_id where flow.name = 'endless'"
        tasks = "join task_run on task_run.flow_run_id = flow_run.id" if table == "task_run" else ""
        return {state for (state,) in recorded_in(HOME, f"select {table}.state_type from flow_run {tasks} {ours}")}

    with subprocess.Popen([sys.executable, "-c", ENDLESS], env=environment(None if named else HOME)) as run:
        try:
            eventually(lambda: "RUNNING" in states("task_run"))
        finally:
            run.kill()
    eventually(lambda: states("flow_run") == {"CRASHED"} and "RUNNING" not in states("task_run"))


def test_two_first_runs_at_once_succeed_and_stay_on_loopback(portfolio, model, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(AUDIT.format(log=str(tmp_path / "network.log")))
    env = environment(tmp_path / "home", PYTHONPATH=os.pathsep.join([str(tmp_path), *sys.path]))
    del env["DO_NOT_TRACK"]
    env.pop("CI", None)  # Prefect would hold its telemetry back by itself.
    scoring = "score", portfolio / "transactions", "--record", "--model", model, "--out"
    for run in [start(*scoring, tmp_path / name, env=env) for name in ("a.csv", "b.csv")]:
        finish(run)
    assert (tmp_path / "a.csv").read_text() == (tmp_path / "b.csv").read_text()
    events = {tuple(line.split()) for line in (tmp_path / "network.log").read_text().splitlines()}
    assert ("socket.connect", "127.0.0.1") in events
    assert {address for _, address in events} <= {"127.0.0.1", "::1"}


def test_a_full_home_gives_a_message_and_no_scores(api, portfolio, model, tmp_path):
    env = environment(tmp_path / "home", **api.variables)
    scoring = "score", portfolio / "transactions", "--model", model, "--out", tmp_path / "scores.csv"
    with_little_room = ["sh", "-c", 'ulimit -f 40; exec "$@"', "sh", TXSCORE, *scoring]
    failed = subprocess.run(with_little_room, env=env, capture_output=True, text=True)
    assert failed.returncode == 3
    assert f"File too large in {tmp_path / 'home'}" in failed.stderr and "cache prune" in failed.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["home"]
    command(*scoring, env=env)


def test_a_damaged_database_is_set_aside(portfolio, model, tmp_path):
    (database := tmp_path / "home" / "prefect" / "prefect.db").parent.mkdir(parents=True)
    database.write_bytes(b"not a database" * 1000)
    scoring = "score", portfolio / "transactions", "--model", model, "--out", tmp_path / "s.csv"
    assert "history of runs was damaged" in command(*scoring, "--record", env=environment(tmp_path / "home"))
    assert database.with_name("damaged-prefect.db").read_bytes().startswith(b"not a database")
    tasks = recorded_in(tmp_path / "home", "select state_type from task_run")
    assert len(tasks) > 3 and set(tasks) == {("COMPLETED",)}


@pytest.mark.parametrize(
    ("error", "attempts"),
    [(OSError(errno.EIO, "blip"), 2), (OSError(errno.ENOSPC, "full"), 1), (InputError("bad"), 1)],
)
@pytest.mark.parametrize("record", [True, False])
def test_only_passing_errors_are_retried(api, tmp_path, error, attempts, record):
    calls = []

    def fail_once(store):
        calls.append(None)
        if len(calls) == 1:
            raise error

    @flow()
    def attempt(settings: Settings = DEFAULTS):
        with running(settings, stages=1) as run:
            run.submit(fail_once).result()
        return Outcome(tmp_path, [])

    with nullcontext() if attempts > 1 else pytest.raises(type(error)):
        attempt(record=record)
    assert len(calls) == attempts

import asyncio
import os
import signal
import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import pairwise

import httpx
import pytest

from tests.flows.helpers import Api, command, environment, eventually, finish, free_port, processes_of, start
from txscore_core.errors import InputError
from txscore_core.settings import SettingsFile
from txscore_flows.deployments import describe

SETTINGS = """
[[schedule]]
name = "often"
flow = "score"
every_seconds = 5
paths = ["{transactions}"]
model = "{model}"
out = "scores/often.csv"
"""


def wait_for_dashboard(serving):
    assert serving.stdout.readline().startswith("Dashboard: "), serving.communicate()


@pytest.fixture
def home(tmp_path):
    yield tmp_path / "home"
    for process in processes_of(tmp_path / "home"):
        process.kill()


def test_a_schedule_fires_and_the_dashboard_shows_the_run(portfolio, model, home, tmp_path, browser):
    (tmp_path / "tasks.py").write_text("raise SystemExit('not ours')")
    (tmp_path / "txscore.toml").write_text(SETTINGS.format(transactions=portfolio / "transactions", model=model))
    options = {"cwd": tmp_path, "env": environment(home)}
    ad_hoc = "score", portfolio / "transactions" / "transactions_1.csv", "--model", model, "--out"
    command(*ad_hoc, "before.csv", **options)
    with closing(sqlite3.connect(home / "prefect" / "prefect.db")) as database:
        assert database.execute("select state_type, count(*) from task_run group by 1").fetchall() == [("COMPLETED", 6)]

    address = f"http://127.0.0.1:{(port := free_port())}"
    api = Api(f"{address}/api")
    serving = start("serve", "--config", "txscore.toml", "--port", port, **options)
    wait_for_dashboard(serving)
    assert len(api.post("deployments/filter")) == 7
    assert "already running" in command("serve", code=2, **options)
    command(*ad_hoc, "during.csv", **options)
    completed = {"state": {"type": {"any_": ["COMPLETED"]}}}
    assert len(api.flow_runs(flow_runs={**completed, "deployment_id": {"is_null_": True}})) == 2

    eventually(lambda: len(list(tmp_path.glob("scores/often-*.csv"))) >= 2, 240)
    assert all(len(path.read_text().splitlines()) == 301 for path in tmp_path.glob("scores/often-*.csv"))
    runs = api.flow_runs(flow_runs=completed, deployments={"name": {"any_": ["often"]}})
    assert all(earlier["end_time"] <= later["start_time"] for later, earlier in pairwise(runs))
    assert {artifact["key"] for artifact in api.of_run("artifacts", runs[-1])} == {
        "ingest-summary",
        "progress",
        "scores",
    }

    page = browser.new_page(viewport={"width": 1400, "height": 900})
    page.route(lambda url: not url.startswith(address), lambda route: route.abort())
    page.goto(f"{address}/runs/flow-run/{runs[-1]['id']}")
    page.locator("canvas").wait_for()
    page.get_by_role("tab", name="Task Runs").click()
    page.get_by_text("score applications: shard 1").first.wait_for()
    page.get_by_role("tab", name="Artifacts").click()
    page.get_by_text("ingest-summary").first.click()
    page.close()
    nodes = dict(httpx.get(f"{api.url}/flow_runs/{runs[-1]['id']}/graph-v2").json()["nodes"])
    parents = {node["label"]: {nodes[parent["id"]]["label"] for parent in node["parents"]} for node in nodes.values()}
    assert parents["score applications: shard 1"] == {"load model", "build features: shard 1"}

    elsewhere = {"Origin": "http://example.org", "Access-Control-Request-Method": "POST"}
    assert "access-control-allow-origin" not in httpx.options(f"{api.url}/flows/", headers=elsewhere).headers
    assert httpx.get(f"{api.url}/health", headers={"Host": "example.org"}).status_code == 400
    serving.send_signal(signal.SIGTERM)
    assert "Stopped." in finish(serving)
    eventually(lambda: not processes_of(home), 20)


def test_a_password_guards_the_server_and_ctrl_c_stops_it(home):
    env = environment(home, PREFECT_SERVER_API_AUTH_STRING="analyst:secret")
    serving = start("serve", "--port", port := free_port(), env=env, start_new_session=True)
    wait_for_dashboard(serving)
    assert httpx.post(f"http://127.0.0.1:{port}/api/deployments/filter").status_code == 401
    assert len(Api(f"http://127.0.0.1:{port}/api", ("analyst", "secret")).post("deployments/filter")) == 6
    os.killpg(serving.pid, signal.SIGINT)
    assert "Stopped." in finish(serving)
    assert not processes_of(home)


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ({"cron": "61 2 * * *"}, "Invalid cron string"),
        ({"timezone": "Helsinki"}, 'Invalid timezone: "Helsinki"'),
        ({"out": "scores"}, "must end in"),
    ],
)
def test_a_schedule_that_could_never_run_is_refused_at_the_start(tmp_path, mistake, cause):
    sound = {"name": "n", "flow": "score", "cron": "0 2 * * *", "paths": ["a"], "model": "m", "out": "s.csv"}
    with ThreadPoolExecutor(1) as pool, pytest.raises(InputError, match=f"^Schedule 'n': .*{cause}"):
        pool.submit(asyncio.run, describe(SettingsFile(schedule=[sound | mistake]), tmp_path)).result()


def test_serve_names_what_keeps_it_from_starting(home, tmp_path):
    env = environment(home)
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        assert f"port {port}: Address already in use" in command("serve", "--port", port, env=env, code=2)
    assert "PREFECT_SERVER_API_AUTH_STRING" in command("serve", "--host", "0.0.0.0", env=env, code=2)
    (config := tmp_path / "txscore.toml").write_text(SETTINGS.replace('model = "{model}"', ""))
    assert "score needs model" in command("serve", "--config", config, "--port", free_port(), env=env, code=2)

import asyncio
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import pairwise

import httpx
import polars as pl
import pytest
from playwright.sync_api import TimeoutError as BrowserTimeout
from playwright.sync_api import expect

import txscore_flows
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
COMPLETED = {"state": {"type": {"any_": ["COMPLETED"]}}}


def printed_link(serving):
    label, _, link = serving.stdout.readline().strip().partition(" ")
    assert label == "Dashboard:", serving.communicate()
    return link


@pytest.fixture
def home(tmp_path):
    yield tmp_path / "home"
    for process in processes_of(tmp_path / "home"):
        process.kill()


def choose(page, menu, item):
    """The dashboard closes an open menu whenever it draws the page again."""

    def chosen():
        with suppress(BrowserTimeout):
            menu.click()
            page.get_by_role("menuitem", name=item).click(timeout=5_000)
            return True

    eventually(chosen)


def open_form(page, flow, paths):
    page.get_by_role("link", name="Deployments").first.click()
    row = page.get_by_role("row").filter(has=page.get_by_text(flow, exact=True))
    choose(page, row.get_by_role("button", name="Open menu"), "Custom run")
    page.get_by_role("button", name="Add item").first.click()
    page.locator("textarea").first.fill(paths)


def submit(page):
    """The summary at the top of the new run's page."""
    with page.expect_response("**/create_flow_run") as created:
        page.get_by_role("button", name="Submit").click()
    page.locator(f"a[href*='{created.value.json()['id']}']").first.click()
    (summary := page.locator("#txscore-summary")).wait_for()
    return summary


def test_a_new_user_signs_in_trains_mends_a_mistake_and_scores(portfolio, home, tmp_path, browser):
    pl.read_csv(portfolio / "targets.csv").rename({"default": "went wrong"}).write_csv(tmp_path / "targets.csv")
    (tmp_path / "txscore.toml").write_text('[filter]\nmode = "never"')
    options = {"cwd": tmp_path, "env": environment(home), "start_new_session": True}
    serving = start("serve", "--config", "txscore.toml", "--port", free_port(), **options)
    address, _, secret = (link := printed_link(serving)).partition("/#token=")
    context = browser.new_context(viewport={"width": 1400, "height": 1000})
    context.set_default_timeout(240_000)
    context.route(lambda url: not url.startswith(address), lambda route: route.abort())
    page = context.new_page()
    page.goto(address)
    page.locator("input[type=password]").wait_for()
    page.goto(link)

    open_form(page, "train", f"{portfolio / 'transactions'}\n")
    assert secret not in page.url
    page.get_by_label("Targets", exact=True).fill("targets.csv")
    page.get_by_label("Out", exact=True).fill("model\n")
    assert page.evaluate("document.documentElement.scrollHeight") < 3_000
    mistake = submit(page).inner_text()
    assert "'went wrong'" in mistake and "“Settings > Input > Targets > Default”" in mistake
    page.reload()
    page.get_by_text("Beginning flow run").wait_for()
    expect(page.get_by_text("found no default column")).to_have_count(1, timeout=60_000)
    assert "Traceback" not in page.content()
    page.screenshot(path=tmp_path / "mistake.png")

    choose(page, page.locator("main [aria-haspopup=menu]").first, "Copy to new run")
    for section in ("Input", "Targets"):
        page.get_by_text(f"{section} (Optional)").click()
    field = page.locator(".group:visible", has=page.get_by_text("Default (Optional)", exact=True)).last
    field.locator("textarea").fill("went wrong")
    page.screenshot(path=tmp_path / "form.png", full_page=True)
    trained = submit(page).inner_text()
    assert f"Wrote {tmp_path / 'model'}\n" in trained and "AUC" in trained
    with page.expect_popup() as report:
        page.get_by_role("button", name="Open report.html").click()
    report.value.frame_locator("iframe").get_by_text("AUC").first.wait_for()
    report.value.close()
    page.screenshot(path=tmp_path / "trained.png")

    open_form(page, "score", str(portfolio / "transactions"))
    page.get_by_label("Model", exact=True).fill("model")
    page.get_by_label("Out", exact=True).fill("scores.csv")
    submit(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download scores.csv").click()
    assert pl.read_csv(download.value.path())["pd"].count() == 300
    page.screenshot(path=tmp_path / "scored.png")
    assert httpx.get(f"{address}/api/txscore/runs/{page.url.split('flow-run/')[1][:36]}/0").status_code == 401
    context.close()

    api = Api(f"{address}/api", secret)
    deployments = {each["entrypoint"].rpartition(".")[2]: each["id"] for each in api.post("deployments/filter")}
    assert deployments.keys() == txscore_flows.FLOWS.keys()
    mistaken = {"paths": ["none"], "model": "none", "out": "none.csv"}
    sent = [
        api.post(f"deployments/{deployments[flow]}/create_flow_run", parameters=mistaken)["id"]
        for flow in ("score", "monitor", "score")
    ]
    ended = {"id": {"any_": sent}, "state": {"type": {"any_": ["FAILED"]}}}
    runs = eventually(lambda: len(runs := api.flow_runs(flow_runs=ended)) == len(sent) and runs, 240)
    assert [run["id"] for run in sorted(runs, key=lambda run: run["start_time"])] == sent
    eventually(lambda: len(processes_of(home)) == 2)  # `serve` and its server.
    os.killpg(serving.pid, signal.SIGINT)
    assert "Stopped." in finish(serving)
    assert not processes_of(home)


def test_a_schedule_fires_and_commands_find_the_server(portfolio, model, home, tmp_path):
    (tmp_path / "tasks.py").write_text("raise SystemExit('not ours')")
    (tmp_path / "txscore.toml").write_text(SETTINGS.format(transactions=portfolio / "transactions", model=model))
    with_password = environment(home, PREFECT_SERVER_API_AUTH_STRING="analyst:chosen")
    serving = start("serve", "--config", "txscore.toml", "--port", free_port(), cwd=tmp_path, env=with_password)
    api = Api(f"{printed_link(serving)}/api", "analyst:chosen")
    assert "already running" in command("serve", code=2, env=environment(home))
    scoring = "score", portfolio / "transactions" / "transactions_1.csv", "--model", model, "--out", "one.csv"
    assert "Using" not in command(*scoring, cwd=tmp_path, env=environment(home))
    assert len(api.flow_runs(flow_runs={**COMPLETED, "deployment_id": {"is_null_": True}})) == 1

    def scheduled():
        runs = api.flow_runs(flow_runs=COMPLETED, deployments={"name": {"any_": ["often"]}})
        return len(runs) > 1 and runs

    runs = eventually(scheduled, 240)
    assert all(earlier["end_time"] <= later["start_time"] for later, earlier in pairwise(runs))
    assert {len(path.read_text().splitlines()) for path in tmp_path.glob("scores/often-*.csv")} == {301}
    assert {each["key"] for each in api.of_run("artifacts", runs[-1])} == {"ingest-summary", "progress", "scores"}
    nodes = dict(httpx.get(f"{api.url}/flow_runs/{runs[-1]['id']}/graph-v2", auth=api.auth).json()["nodes"])
    parents = {node["label"]: {nodes[parent["id"]]["label"] for parent in node["parents"]} for node in nodes.values()}
    assert parents["score applications: shard 1"] >= {"load model", "build features: shard 1"}
    serving.send_signal(signal.SIGTERM)
    assert "Stopped." in finish(serving)
    eventually(lambda: not processes_of(home), 20)


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ({"cron": "61 2 * * *"}, "Invalid cron string"),
        ({"timezone": "Helsinki"}, 'Invalid timezone: "Helsinki"'),
        ({"out": "scores"}, "must end in"),
        ({"flow": "scor"}, "one of .*train, score"),
        ({"flow": "train"}, "`targets` is needed"),
        ({"modle": "m"}, "`modle` is not one that this flow takes"),
    ],
)
def test_a_schedule_that_could_never_run_is_refused_at_the_start(tmp_path, mistake, cause):
    sound = {"name": "n", "flow": "score", "cron": "0 2 * * *", "paths": ["a"], "model": "m", "out": "s.csv"}
    with ThreadPoolExecutor(1) as pool, pytest.raises(InputError, match=f"^Schedule 'n': .*{cause}"):
        pool.submit(asyncio.run, describe(SettingsFile(schedule=[sound | mistake]), tmp_path)).result()


def test_serve_names_a_port_that_is_taken(home):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        assert f"port {port}: Address already in use" in command("serve", "--port", port, env=environment(home), code=2)

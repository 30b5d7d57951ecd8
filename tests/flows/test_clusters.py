"""The same flows on a real Dask cluster, and on a team's own work pool."""

import subprocess
from contextlib import ExitStack
from pathlib import Path

import distributed
import httpx
import pytest

import txscore_flows
from tests.flows.helpers import TXSCORE, command, environment, eventually, finish, free_port, start
from txscore_core.errors import InputError
from txscore_core.settings import Settings
from txscore_tasks import workers

DASK, PREFECT = TXSCORE.with_name("dask"), TXSCORE.with_name("prefect")


def background(stack, *arguments, **options):
    process = stack.enter_context(subprocess.Popen(arguments, stderr=subprocess.DEVNULL, **options))
    stack.callback(process.kill)
    return process


def test_dask_gives_the_same_model_and_scores_though_a_worker_is_killed(api, portfolio, model, tmp_path):
    env = environment(home := tmp_path / "home", **api.variables)
    address = f"tcp://127.0.0.1:{free_port()}"
    (config := tmp_path / "cluster.toml").write_text(f'[compute]\ndask = "{address}"')
    private = "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--host"
    with ExitStack() as stack:
        background(stack, DASK, "scheduler", *private, address, env=env)
        worker = DASK, "worker", address, "--nthreads", "1", "--no-nanny", "--preload", "txscore_flows"
        workers = [background(stack, *worker, *private, "127.0.0.1", env=env) for _ in range(2)]
        inputs = portfolio / "transactions", "--targets", portfolio / "targets.csv"
        run = start("train", *inputs, "--out", tmp_path / "model", "--config", config, env=env)
        eventually(lambda: list(home.glob("store/fit_classifier/*")) or run.poll() is not None, 300)
        workers[0].kill()
        finish(run)
    assert (tmp_path / "model" / "checksums.json").read_text() == (model / "checksums.json").read_text()

    config.write_text("[compute]\ndask = 2")
    scoring = "score", portfolio / "transactions", "--model", model, "--out"
    command(*scoring, tmp_path / "dask.csv", "--config", config, env=env)
    command(*scoring, tmp_path / "threads.csv")
    assert (tmp_path / "dask.csv").read_text() == (tmp_path / "threads.csv").read_text()


def test_local_workers_obey_nobody_else():
    with workers.workers(1) as started:
        scheduler = started.pool.client.cluster.scheduler
        with pytest.raises((OSError, RuntimeError)):
            distributed.Client(scheduler.address.replace("tls:", "tcp:"), timeout=1)
        ports = [scheduler.http_server.port, *(each.services["dashboard"] for each in scheduler.workers.values())]
        assert [httpx.get(f"http://127.0.0.1:{port}/health").status_code for port in ports] == [404, 404]


def test_a_scheduler_with_no_workers_ends_the_run(api, portfolio, model, tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "WORKERLESS_SECONDS", 1)
    address = f"tcp://127.0.0.1:{free_port()}"
    with ExitStack() as stack, pytest.raises(InputError, match="has had no workers"):
        background(stack, DASK, "scheduler", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--host", address)
        txscore_flows.score(portfolio, model, tmp_path / "s.csv", settings=Settings(compute={"dask": address}))


def test_prefect_yaml_deploys_to_a_work_pool_whose_worker_scores(api, portfolio, model, tmp_path):
    api.post("work_pools/", name="txscore", type="process")
    file = Path(__file__).parents[2] / "deployments" / "prefect.yaml"
    subprocess.run([PREFECT, "--no-prompt", "deploy", "--all", "--prefect-file", file], cwd=tmp_path, check=True)
    deployments = {each["entrypoint"]: each["id"] for each in api.post("deployments/filter")}
    assert {entry.rpartition(".")[2] for entry in deployments} == txscore_flows.FLOWS.keys()
    parameters = {
        "paths": [str(portfolio / "transactions")],
        "model": str(model),
        "out": str(tmp_path / "s.csv"),
    }
    api.post(f"deployments/{deployments['txscore_flows.scoring.score']}/create_flow_run", parameters=parameters)
    subprocess.run([PREFECT, "worker", "start", "--pool", "txscore", "--run-once"], cwd=tmp_path, check=True)
    assert [len(path.read_text().splitlines()) for path in tmp_path.glob("s-*.csv")] == [301]

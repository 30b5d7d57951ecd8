"""Which server a run uses, and who may use ours."""

import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.flows.helpers import command, environment
from txscore_flows.environment import HOME
from txscore_flows.server import own

ELSEWHERE = "http://127.0.0.1:1/api"


def test_even_a_temporary_server_wants_the_secret(api):
    assert ":".join(api.auth) == (HOME / "secret").read_text()
    assert httpx.post(f"{api.url}/flow_runs/filter").status_code == 401
    assert httpx.post(f"{api.url}/flow_runs/filter", auth=("txscore", "wrong")).status_code == 401
    with connect(f"ws{api.url[4:]}/events/out", subprotocols=["prefect"]) as events, pytest.raises(ConnectionClosed):
        events.send('{"type": "auth", "token": null}')
        events.recv()


@pytest.mark.parametrize("origin", ["http://example.org", "null", "http://127.0.0.1:1"])
def test_another_site_is_refused_even_with_the_secret(api, origin):
    def post(origin):
        return httpx.post(f"{api.url}/flows/filter", content="{}", auth=api.auth, headers={"Origin": origin})

    assert (post(origin).status_code, post(api.url.removesuffix("/api")).status_code) == (403, 200)
    with pytest.raises(InvalidStatus, match="403"):
        connect(f"ws{api.url[4:]}/events/out", origin=origin, subprotocols=["prefect"])
    assert httpx.get(f"{api.url}/health", headers={"Host": "example.org"}).status_code == 400


def test_the_secret_is_private_and_is_replaced_once_it_was_not(tmp_path, monkeypatch):
    monkeypatch.setattr(own, "SECRET_FILE", file := tmp_path / "secret")
    first = own.generated_secret()
    assert (own.generated_secret(), stat.S_IMODE(file.stat().st_mode)) == (first, 0o600)
    file.chmod(0o644)
    assert own.generated_secret() != first


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (".env", f"PREFECT_API_URL={ELSEWHERE}"),
        ("prefect.toml", f'api.url = "{ELSEWHERE}"'),
        ("pyproject.toml", f'[tool.prefect.api]\nurl = "{ELSEWHERE}"'),
        ("home/prefect/profiles.toml", f'active = "a"\n[profiles.a]\nPREFECT_API_URL = "{ELSEWHERE}"'),
    ],
)
def test_a_server_in_prefects_files_is_named_and_gets_no_secret(tmp_path, file, text):
    (tmp_path / "home" / "prefect").mkdir(parents=True)
    (tmp_path / file).write_text(text)
    script = "from txscore_flows import server; print(chosen := server.choose('score', None), chosen.secret)"
    env = environment(tmp_path / "home", PREFECT_SERVER_API_AUTH_STRING="own:password")
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=env, text=True)
    assert printed == f"the Prefect server at {ELSEWHERE}, which {tmp_path / file} names None\n"


def test_a_server_that_is_not_there_is_named(portfolio, tmp_path):
    (tmp_path / ".env").write_text(f"PREFECT_API_URL={ELSEWHERE}")
    env = environment(tmp_path / "home", PREFECT_CLIENT_MAX_RETRIES="0")
    arguments = "train", portfolio, "--targets", portfolio / "targets.csv", "--out", "m"
    printed = command(*arguments, env=env, cwd=tmp_path, code=2)
    assert f"Cannot use the Prefect server at {ELSEWHERE}, which {tmp_path / '.env'} names" in printed


def test_runs_that_are_submitted_at_once_are_all_accepted(api):
    deployment = api.post("deployments/", name="busy", flow_id=api.post("flows/", name="busy")["id"])
    with ThreadPoolExecutor(17) as pool:
        runs = list(pool.map(lambda _: api.post(f"deployments/{deployment['id']}/create_flow_run"), range(17)))
    assert len(api.flow_runs(deployments={"name": {"any_": ["busy"]}})) == 17
    for route in [*(f"flow_runs/{run['id']}" for run in runs), f"deployments/{deployment['id']}"]:
        httpx.delete(f"{api.url}/{route}", auth=api.auth, timeout=60)

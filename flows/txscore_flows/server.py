"""Find the Prefect server to use: the user's, the one that `txscore serve` runs, or a temporary one.

Nothing here imports Prefect, so a command can start the server first and import while it comes up.
"""

import atexit
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from http.client import HTTPConnection
from importlib import import_module
from select import select
from urllib.parse import urlsplit

from filelock import FileLock, Timeout

from txscore_core.errors import InputError
from txscore_flows.environment import HOME, LOOPBACK

START_SECONDS = 300
SERVING_LOCK = HOME / "serve.lock"
SERVING_ADDRESS = HOME / "serve.url"
SERVER_LOG = HOME / "server.log"


class Server:
    """A Prefect server of our own, in a child process."""

    def __init__(self, host: str = LOOPBACK, port: int = 0, *, dashboard: bool = False) -> None:
        kind = "dashboard" if dashboard else "temporary"
        with SERVER_LOG.open("a") as log:
            # -P: the user's folder may hold modules named like ours or Prefect's. A session of its own:
            # Ctrl-C must leave the server up long enough to record the interruption.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "txscore_flows.server_main", host, str(port), kind],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                start_new_session=True,
            )
        assert self._process.stdout
        answer = self._process.stdout.readline().strip()
        if not answer.isdigit():
            self.stop()
            raise InputError(f"Cannot listen on {host}, port {port}: {answer}. Choose another with --port.")
        reachable = {"0.0.0.0": LOOPBACK, "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
        self.address = f"http://{reachable}:{answer}"
        self.api_url = f"{self.address}/api"

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def stop(self) -> None:
        try:
            self._process.communicate(timeout=30)  # Closes its input, which it takes as the signal.
        except subprocess.TimeoutExpired:
            self._process.kill()


def api_url() -> str:
    """The API to record runs in. A temporary server may still be starting: see `wait_until_ready`."""
    return os.environ.get("PREFECT_API_URL") or served_url() or _temporary_server().api_url


def is_temporary(url: str) -> bool:
    return bool(_temporary_server.cache_info().currsize) and url == _temporary_server().api_url


def wait_until_ready(url: str, meanwhile: Iterable[str] = ()) -> None:
    """Wait for a server of our own. `meanwhile` names modules to import for as long as it takes."""
    connection = HTTPConnection(urlsplit(url).netloc, timeout=START_SECONDS)
    try:
        connection.request("GET", "/api/health")
        for module in meanwhile:
            if not select([connection.sock], [], [], 0)[0]:
                import_module(module)
        connection.getresponse()
    except OSError as error:
        raise OSError(f"Prefect's server did not start ({error}). {SERVER_LOG} says why.") from error
    finally:
        connection.close()


def served_url() -> str | None:
    """The API of a live `txscore serve`. The system frees its lock if it dies, so the address is never stale."""
    if not SERVING_ADDRESS.exists():
        return None
    try:
        # The short wait is for another command that is looking too. With `serve` running, it is always spent.
        with FileLock(SERVING_LOCK, timeout=0.01, poll_interval=0.002):
            SERVING_ADDRESS.unlink(missing_ok=True)
            return None
    except Timeout:
        return SERVING_ADDRESS.read_text() or None


@contextmanager
def serving(host: str, port: int) -> Iterator[Server]:
    """Run the server with its dashboard, where other commands can find it."""
    if running := served_url():
        raise InputError(f"txscore serve is already running for {HOME}, at {running.removesuffix('/api')}.")
    with FileLock(SERVING_LOCK):
        server = Server(host, port, dashboard=True)
        try:
            SERVING_ADDRESS.write_text(server.api_url)
            yield server
        finally:
            SERVING_ADDRESS.unlink(missing_ok=True)
            server.stop()


@cache
def _temporary_server() -> Server:
    server = Server()
    atexit.register(server.stop)
    return server

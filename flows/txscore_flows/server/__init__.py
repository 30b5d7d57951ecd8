"""Choose the Prefect server: the one that the user names, the one that `txscore serve` runs, or a temporary one.

Choosing seldom imports Prefect, so a command can start the server first and import while it comes up.
"""

import atexit
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout

from txscore_core.errors import InputError
from txscore_flows.environment import HOME
from txscore_flows.server.own import OwnServer, Server, write_private

SERVING_LOCK = HOME / "serve.lock"
SERVING_FILE = HOME / "serve.url"
# These end sooner than a server starts, so none is started for them unless the user asks.
QUICK = {"score", "explain", "features", "label"}
PREFECT_FILES = (".env", "prefect.toml", "pyproject.toml")
MAY_NAME_ONE = re.compile(r"^prefect\.toml|tool\.prefect|prefect_api_url|prefect_profile", re.IGNORECASE)


def choose(flow: str, record: bool | None) -> Server | None:
    """Where to record a run of `flow`, if anywhere. A temporary server may still be starting."""
    if record is False:
        return None
    return running() or (None if record is None and flow in QUICK else _temporary())


def running() -> Server | None:
    """The server that is named or, failing that, already ours. Only one of ours comes with our secret."""
    ours = _served() or (_temporary() if _temporary.cache_info().currsize else None)
    url, source = _named()
    if not url or (ours and url.rstrip("/").replace("//localhost:", "//127.0.0.1:") == ours.url):
        return ours
    password = os.environ.get("PREFECT_API_AUTH_STRING")
    if source == "PREFECT_API_URL":  # It may name a `txscore serve` that was given this password.
        password = password or os.environ.get("PREFECT_SERVER_API_AUTH_STRING")
    return Server(url, password, named_in=source)


@contextmanager
def serving(host: str, port: int) -> Iterator[OwnServer]:
    """Run the server with its dashboard, where other commands can find it."""
    if served := _served():
        raise InputError(f"txscore serve is already running for {HOME}. Its dashboard is at {served.link}")
    with FileLock(SERVING_LOCK, mode=0o600):
        server = OwnServer(host, port, dashboard=True)
        try:
            write_private(SERVING_FILE, f"{server.url} {server.secret}")
            yield server
        finally:
            SERVING_FILE.unlink(missing_ok=True)
            server.stop()


def _named() -> tuple[str | None, str]:
    """The address in Prefect's settings, and where it was set."""
    if url := os.environ.get("PREFECT_API_URL"):
        return url, "PREFECT_API_URL"
    profiles = os.environ.get("PREFECT_PROFILES_PATH") or Path(os.environ["PREFECT_HOME"], "profiles.toml")
    files = [file for file in map(Path, (*PREFECT_FILES, profiles)) if file.is_file() and os.access(file, os.R_OK)]
    texts = {file: file.read_text(errors="replace") for file in files}
    # Prefect is slow to import, so it is asked only if it may have an answer.
    if "prefect" in sys.modules or any(MAY_NAME_ONE.search(f"{file} {text}") for file, text in texts.items()):
        from prefect.settings import Settings, get_current_settings

        url = get_current_settings().api.url or Settings().api.url
    sources = (str(file.absolute()) for file, text in texts.items() if url and url in text)
    return url, next(sources, "Prefect's settings")


def _served() -> Server | None:
    """A live `txscore serve`. The system frees its lock if it dies, so the address is never stale."""
    if not SERVING_FILE.exists():
        return None
    try:
        # The short wait is for another command that is looking too. With `serve` running, it is always spent.
        with FileLock(SERVING_LOCK, mode=0o600, timeout=0.01, poll_interval=0.002):
            SERVING_FILE.unlink(missing_ok=True)
            return None
    except Timeout:
        url, _, secret = SERVING_FILE.read_text().partition(" ")
        return Server(url, secret)


@cache
def _temporary() -> OwnServer:
    server = OwnServer()
    atexit.register(server.stop)
    return server

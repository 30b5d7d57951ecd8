"""A server's address and secret, and starting one of our own."""

import json
import os
import secrets
import socket
import subprocess
import sys
from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import NamedTemporaryFile
from threading import Lock
from typing import TYPE_CHECKING
from urllib.parse import quote, urlsplit

from filelock import FileLock

from txscore_core.errors import InputError, option, writing
from txscore_flows.environment import HOME, LOOPBACK, bypass_proxy, check_room

if TYPE_CHECKING:
    import httpx

SECRET_FILE = HOME / "secret"
SERVER_LOG = HOME / "server.log"
SECRET_VARIABLES = ("PREFECT_SERVER_API_AUTH_STRING", "PREFECT_API_AUTH_STRING")
READY = "ready"
STOP_SECONDS = 300


@dataclass
class Server:
    """`named_in` is where the user named it. Without that, it is ours."""

    url: str
    secret: str | None = field(repr=False)
    named_in: str | None = None

    def __str__(self) -> str:
        address = urlsplit(self.url)
        shown = address._replace(netloc=address.netloc.rpartition("@")[2]).geturl()
        return f"the Prefect server at {shown}" + (f", which {self.named_in} names" if self.named_in else "")

    @property
    def link(self) -> str:
        """The dashboard's address. It signs in too, unless the user chose the password."""
        generated = not self.named_in and self.secret == generated_secret()
        return self.url.removesuffix("/api") + (f"/#token={quote(self.secret or '', safe=':')}" if generated else "")

    def wait_until_ready(self) -> None:
        """One that we did not start is ready already."""

    def client(self) -> "httpx.Client":
        import httpx

        headers = {"Authorization": f"Basic {b64encode(self.secret.encode()).decode()}"} if self.secret else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=60)


class OwnServer(Server):
    """A Prefect server in a child process. Requests wait in its socket's queue until it is ready."""

    def __init__(self, host: str = LOOPBACK, port: int = 0, *, dashboard: bool = False) -> None:
        check_room()
        secret = os.environ.get("PREFECT_SERVER_API_AUTH_STRING") or generated_secret()
        with _listen(host, port) as listener, open(SERVER_LOG, "a", opener=_private) as log:
            reachable = {"0.0.0.0": LOOPBACK, "localhost": LOOPBACK, "::": "::1"}.get(host, host)
            bypass_proxy(reachable)
            name = f"[{reachable}]" if ":" in reachable else reachable
            super().__init__(f"http://{name}:{listener.getsockname()[1]}/api", secret)
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __package__, str(listener.fileno()), "dashboard" if dashboard else ""],
                env=os.environ | {"PREFECT_API_URL": self.url} | dict.fromkeys(SECRET_VARIABLES, secret),
                umask=0o077,
                pass_fds=[listener.fileno()],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                start_new_session=True,  # Ctrl-C must leave the server up long enough to record the interruption.
            )
        self._ready, self._telling = False, Lock()

    def wait_until_ready(self) -> None:
        assert self._process.stdout
        while not self._ready and (line := self._process.stdout.readline()):
            if not (ready := line.strip() == READY):
                print(line, end="", file=sys.stderr)
            self._ready = ready
        if not self._ready or self._process.poll() is not None:
            check_room()
            raise OSError(f"txscore's Prefect server has stopped. {SERVER_LOG} says why.")

    def tell(self, *news: object) -> None:
        """Pass on what happens in a run: see `relayed`. If the server has failed, `stop` says so."""
        assert self._process.stdin
        with self._telling, suppress(BrokenPipeError):
            print(json.dumps(news), file=self._process.stdin, flush=True)

    def stop(self) -> None:
        """Closing its input is the signal. It first records what it has been told."""
        try:
            said = self._process.communicate(timeout=STOP_SECONDS)[0]
        except (subprocess.TimeoutExpired, KeyboardInterrupt):
            return self._process.kill()
        print(said.replace(f"{READY}\n", ""), end="", file=sys.stderr)
        if self._process.returncode and not self._ready:
            print(f"Nothing was recorded, because Prefect's server failed. {SERVER_LOG} says why.", file=sys.stderr)
        return None


def generated_secret() -> str:
    """Made once, and again if others could have read it."""
    with FileLock(HOME / "secret.lock", mode=0o600):
        status = SECRET_FILE.stat() if SECRET_FILE.exists() else None
        if not (status and status.st_size and status.st_uid == os.getuid() and not status.st_mode & 0o077):
            write_private(SECRET_FILE, f"txscore:{secrets.token_hex(24)}")
    return SECRET_FILE.read_text().strip()


def write_private(path: Path, text: str) -> None:
    with writing(path), NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
        draft.write(text)
    Path(draft.name).replace(path)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        raise InputError(
            f"Cannot listen on {host}, port {port}: {reason}. Choose another with {option('port')}."
        ) from error

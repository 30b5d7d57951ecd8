"""Prefect's server, as a child process that ends when its parent does, however that happens.

Arguments: the listening socket's descriptor, and `dashboard` or an empty string. What it prints is for the user.
"""

import gc
import os
import socket
import sys
import threading
import traceback
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from typing import TYPE_CHECKING

from txscore_flows.environment import HOME
from txscore_flows.runs import end_killed_runs
from txscore_flows.server.own import READY, Server
from txscore_flows.server.relayed import RelayedRuns

if TYPE_CHECKING:
    import uvicorn

SECONDS_BETWEEN_SWEEPS = 5
DEFAULTS = {
    "PREFECT_SERVER_UI_API_URL": "/api",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    # Prefect's default lets any web page in. The dashboard itself needs no other origin.
    "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": "",
    # The flows use no blocks, and a server starts sooner without them.
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",
    # Written one by one, task runs fall behind and are lost when the server stops.
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "500",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_BATCH_SIZE": "500",
}
UI_FOLDER = HOME / "prefect" / "ui"
FIXED = {
    "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "false",
    "PREFECT_UI_STATIC_DIRECTORY": str(UI_FOLDER),
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "WARNING",
}


def main(descriptor: str, dashboard: str) -> None:
    listener = socket.socket(fileno=int(descriptor))
    ready, done = threading.Event(), threading.Event()
    threading.Thread(target=_follow_parent, args=[ready, done], daemon=True).start()

    gc.disable()  # Start-up builds millions of lasting objects, and collecting among them is wasted time.
    os.environ.update(DEFAULTS | dict(os.environ) | FIXED)
    os.environ["PREFECT_HOME"] = str(Path(os.environ["PREFECT_HOME"]).expanduser().absolute())
    os.chdir(HOME / "prefect")  # The user's folder may hold settings that are meant for another server.
    import uvicorn
    from prefect.server.api.server import create_app
    from starlette.middleware.trustedhost import TrustedHostMiddleware

    from txscore_flows.server.dashboard import extend
    from txscore_flows.server.database import prepare_database
    from txscore_flows.server.middleware import refuse_other_origins, retry_when_busy

    prepare_database()
    app = create_app(ephemeral=not dashboard, final=True)
    if dashboard:
        extend(app, UI_FOLDER)
    app.add_middleware(retry_when_busy)
    app.add_middleware(refuse_other_origins)
    if ip_address(host := listener.getsockname()[0]).is_loopback:
        # A web page could otherwise reach this server under a name that it points at loopback.
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=["localhost", "127.0.0.1", "[::1]", host])
    gc.freeze()
    gc.enable()
    server = uvicorn.Server(uvicorn.Config(app, log_level="error", timeout_graceful_shutdown=2))
    threading.Thread(target=_sweep, args=[server, done], daemon=True).start()
    with suppress(BrokenPipeError):
        print(READY, flush=True)
    ready.set()
    server.run([listener])
    os._exit(0)  # Everything is on disk; unloading the modules would take another second.


def _follow_parent(ready: threading.Event, done: threading.Event) -> None:
    """Record what the parent tells, until it closes our input or dies."""
    try:
        relayed = RelayedRuns(ready)
        relayed.listen(sys.stdin)
        if not (ready.is_set() or relayed.any_ended):
            os._exit(0)
        relayed.finish()
    finally:
        done.set()


def _sweep(server: "uvicorn.Server", done: threading.Event) -> None:
    """End the runs that were killed, now and then and once more at the last. Then stop the server."""
    itself = Server(os.environ["PREFECT_API_URL"], os.environ["PREFECT_API_AUTH_STRING"])
    while not server.should_exit:
        last = done.wait(SECONDS_BETWEEN_SWEEPS)
        with suppress(Exception):  # Nothing may keep the server from stopping.
            end_killed_runs(itself)
        server.should_exit = last


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except BaseException:
        traceback.print_exc()
        os._exit(1)  # Other threads are waiting for it to be ready.

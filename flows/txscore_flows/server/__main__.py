"""Prefect's server, as a child process that ends when its parent does, however that happens.

Arguments: the listening socket's descriptor, and `dashboard` or an empty string. What it prints is for the user.
"""

import gc
import os
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from ipaddress import ip_address
from select import select

from txscore_flows.environment import HOME
from txscore_flows.server.own import READY, Server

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
FIXED = {"PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "false", "PREFECT_UI_STATIC_DIRECTORY": str(UI_FOLDER)}


def main(descriptor: str, dashboard: str) -> None:
    listener = socket.socket(fileno=int(descriptor))
    stops: list[Callable[[], None]] = []
    threading.Thread(target=_watch, args=[stops], daemon=True).start()

    gc.disable()  # Start-up builds millions of lasting objects, and collecting among them is wasted time.
    os.environ.update(DEFAULTS | dict(os.environ) | FIXED)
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
    stops.append(lambda: setattr(server, "should_exit", True))
    print(READY, flush=True)
    server.run([listener])
    os._exit(0)  # Everything is on disk; unloading the modules would take another second.


def _watch(stops: list[Callable[[], None]]) -> None:
    """End the runs that were killed, until the parent closes our input or dies. Then stop the server."""
    from txscore_flows.runs import end_killed_runs

    itself = Server(os.environ["PREFECT_API_URL"], os.environ["PREFECT_SERVER_API_AUTH_STRING"])
    orphaned = False
    while not orphaned:
        orphaned = bool(select([sys.stdin], [], [], SECONDS_BETWEEN_SWEEPS)[0])
        if stops:
            with suppress(Exception):  # Nothing may keep the server from stopping.
                end_killed_runs(itself)
    stops[0]() if stops else os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])

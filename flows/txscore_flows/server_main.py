"""Prefect's server, as a child process that ends when its parent does, however that happens.

Arguments: host, port (0 picks one), and `temporary` or `dashboard`. The first line of output is the
port, or why it cannot be used. Requests wait in the socket's queue until the server is ready.
"""

import asyncio
import gc
import os
import socket
import sys
import threading
from collections.abc import Callable
from ipaddress import ip_address
from pathlib import Path


def main(host: str, port: str, kind: str) -> None:
    try:
        listener = socket.create_server((host, int(port)), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        print(os.strerror(error.errno) if error.errno and error.errno > 0 else error, flush=True)
        return
    print(listener.getsockname()[1], flush=True)
    stops: list[Callable[[], None]] = [lambda: os._exit(0)]
    threading.Thread(target=_stop_with_parent, args=[stops], daemon=True).start()

    gc.disable()  # Start-up builds millions of lasting objects, and collecting among them is wasted time.
    os.environ["PREFECT_SERVER_DATABASE_MIGRATE_ON_START"] = "false"
    import uvicorn
    from prefect.server.api.server import create_app
    from starlette.middleware.trustedhost import TrustedHostMiddleware

    _migrate_database()
    app = create_app(ephemeral=kind == "temporary", final=True)
    if ip_address(listener.getsockname()[0]).is_loopback:
        # A web page could otherwise reach this server under a name that it points at loopback.
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=["localhost", "127.0.0.1", "[::1]", host])
    gc.freeze()
    gc.enable()
    server = uvicorn.Server(uvicorn.Config(app, log_level="error", timeout_graceful_shutdown=2))
    stops.append(lambda: setattr(server, "should_exit", True))
    server.run([listener])
    os._exit(0)  # Everything is on disk; unloading the modules would take another second.


def _stop_with_parent(stops: list[Callable[[], None]]) -> None:
    os.read(sys.stdin.fileno(), 1)  # Returns when the parent closes the pipe, or dies.
    stops[-1]()


def _migrate_database() -> None:
    """One process at a time, once per version of Prefect, and afresh if a first attempt was killed."""
    import prefect
    from filelock import FileLock
    from prefect.server.database import provide_database_interface
    from prefect.settings import get_current_settings

    home = Path(get_current_settings().home)
    database, creating = home / "prefect.db", home / "txscore-creating"
    migrated = home / f"txscore-migrated-{prefect.__version__}"
    with FileLock(home / "txscore-migration.lock"):
        if creating.exists():
            for part in home.glob("prefect.db*"):
                part.unlink()
        if not database.exists():
            creating.touch()
        elif migrated.exists():
            return
        asyncio.run(provide_database_interface().create_db())
        creating.unlink(missing_ok=True)
        migrated.touch()


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Where tasks run: in threads, on local Dask workers, or on a Dask scheduler's."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from prefect.task_runners import ThreadPoolTaskRunner

from txscore_core.errors import InputError, setting
from txscore_core.runner import CORES

# Long enough for a cluster that starts its workers on demand, or restarts one.
WORKERLESS_SECONDS = 60
# Dask's own defaults listen on every interface, and run whatever any user of the machine sends.
PRIVATE = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "worker_dashboard_address": "127.0.0.1:0",
    "scheduler_kwargs": {"dashboard": False},
    "security": True,
}
NO_PAGES: dict[str, Any] = {"distributed.scheduler.http.routes": [], "distributed.worker.http.routes": []}


class Workers:
    def __init__(self, pool: Any, scheduler: str | None) -> None:
        self.pool, self._scheduler, self._last_seen = pool, scheduler, time.monotonic()

    def check(self) -> None:
        if self._scheduler is None or self.pool.client.nthreads():
            self._last_seen = time.monotonic()
        elif time.monotonic() - self._last_seen > WORKERLESS_SECONDS:
            raise InputError(
                f"The Dask scheduler at {self._scheduler} has had no workers for {WORKERLESS_SECONDS} seconds. "
                f"Start some, or change {setting('compute.dask')}."
            )


@contextmanager
def workers(dask: int | str | None) -> Iterator[Workers]:
    with _pool(dask) as pool:
        started = Workers(pool, dask if isinstance(dask, str) else None)
        try:
            started.check()  # The first use connects.
        except OSError as error:
            raise InputError(
                f"No Dask scheduler answers at {dask} ({error}). Start it, or change {setting('compute.dask')}."
            ) from error
        yield started


@contextmanager
def _pool(dask: int | str | None) -> Iterator[Any]:
    if dask is None:
        with ThreadPoolTaskRunner[Any](max_workers=CORES) as threads:
            yield threads
        return
    try:
        from dask import config
        from prefect_dask.task_runners import DaskTaskRunner
    except ImportError as error:
        raise InputError(f"{setting('compute.dask')} needs txscore's `dask` extra: pip install '.[dask]'.") from error
    if isinstance(dask, str):
        pool = DaskTaskRunner(address=dask)
    else:
        share = {"POLARS_MAX_THREADS": str(max(1, CORES // dask))}
        local = {"n_workers": dask, "threads_per_worker": 1, "processes": True, "memory_limit": 0, "env": share}
        pool = DaskTaskRunner(cluster_kwargs=PRIVATE | local)
    with config.set(NO_PAGES), pool:
        yield pool

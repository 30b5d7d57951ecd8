"""Where tasks run: in threads, on local Dask workers, or on a Dask scheduler's."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from prefect.task_runners import ThreadPoolTaskRunner

from txscore_core.errors import InputError
from txscore_core.runner import CORES

# Long enough for a cluster that starts its workers on demand, or restarts one.
WORKERLESS_SECONDS = 60
# Dask's own defaults listen on every interface.
PRIVATE = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}


class Workers:
    def __init__(self, pool: Any, scheduler: str | None) -> None:
        self.pool, self._scheduler, self._last_seen = pool, scheduler, time.monotonic()

    def check(self) -> None:
        if self._scheduler is None or self.pool.client.nthreads():
            self._last_seen = time.monotonic()
        elif time.monotonic() - self._last_seen > WORKERLESS_SECONDS:
            raise InputError(
                f"The Dask scheduler at {self._scheduler} has had no workers for {WORKERLESS_SECONDS} seconds. "
                "Start some, or change `dask` under [compute]."
            )


@contextmanager
def workers(dask: int | str | None) -> Iterator[Workers]:
    with _pool(dask) as pool:
        started = Workers(pool, dask if isinstance(dask, str) else None)
        try:
            started.check()  # The first use connects.
        except OSError as error:
            raise InputError(
                f"No Dask scheduler answers at {dask} ({error}). Start it, or change `dask` under [compute]."
            ) from error
        yield started


def _pool(dask: int | str | None) -> Any:
    if dask is None:
        return ThreadPoolTaskRunner(max_workers=CORES)
    try:
        from prefect_dask.task_runners import DaskTaskRunner
    except ImportError as error:
        raise InputError("The `dask` setting needs txscore's `dask` extra: pip install '.[dask]'.") from error
    if isinstance(dask, str):
        return DaskTaskRunner(address=dask)
    threads = {"POLARS_MAX_THREADS": str(max(1, CORES // dask))}
    local = {"n_workers": dask, "threads_per_worker": 1, "processes": True, "memory_limit": 0, "env": threads}
    return DaskTaskRunner(cluster_kwargs=PRIVATE | local)

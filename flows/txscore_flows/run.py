"""What a flow has while it runs: the store, somewhere to run tasks, and a display of progress."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from prefect import Task, get_client
from prefect.client.schemas.filters import FlowRunFilter, FlowRunFilterId
from prefect.context import FlowRunContext
from prefect.futures import PrefectFuture, as_completed
from prefect.settings import get_current_settings
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner
from prefect.utilities.annotations import opaque

from txscore_core.errors import InputError
from txscore_core.pruning import in_use
from txscore_core.settings import Settings
from txscore_core.store import Artifact, Store
from txscore_flows.environment import CORES, LOOPBACK, STORE_FOLDER
from txscore_flows.progress import RunProgress
from txscore_flows.server import is_temporary

R = TypeVar("R")
Stored = PrefectFuture[Artifact]

RECORDING_SECONDS = 30


class Run:
    def __init__(self, store: Store, progress: RunProgress, *, in_threads: bool) -> None:
        self.store = store
        self.submitted = 0
        self._progress = progress
        self._in_threads = in_threads

    def submit(
        self, task: Task[..., R], *args: Any, of: object = None, after: Sequence[PrefectFuture[Any]] = ()
    ) -> PrefectFuture[R]:
        """Start `task(store, *args)`. Futures among the arguments, and in `after`, are the graph's edges."""
        self.submitted += 1
        named = task.with_options(task_run_name=lambda: task.name if of is None else f"{task.name}: {of}")
        arguments, upstream = [self.store, *args], [*after]
        if self._in_threads:  # Dask would deliver the wrappers as plain tuples.
            arguments, upstream = _shallow(arguments), _shallow(upstream)
        return named.submit(*arguments, wait_for=upstream)

    def wait(self, title: str, futures: Sequence[PrefectFuture[Any]]) -> list[Any]:
        """The results in order, showing one stage of progress. The first failure is raised at once."""
        with self._progress.stage(title, len(futures)) as advance:
            for future in as_completed(list(futures)):
                future.result()
                advance()
        return [future.result() for future in futures]


@contextmanager
def running(settings: Settings, stages: int) -> Iterator[Run]:
    """The body of a flow, which calls `wait` `stages` times."""
    context = FlowRunContext.get()
    assert context
    # The runner is chosen here, not in the flow's declaration, so that a deployment's settings choose it too.
    with (
        in_use(Store(STORE_FOLDER), settings.cache.max_age_days) as store,
        _task_runner(settings.compute.dask) as runner,
        context.model_copy(update={"task_runner": runner}),
        RunProgress(stages) as progress,
    ):
        if isinstance(settings.compute.dask, str):
            _connect(runner, settings.compute.dask)
        run = Run(store, progress, in_threads=settings.compute.dask is None)
        yield run
        if settings.compute.dask or is_temporary(get_current_settings().api.url or ""):
            _wait_until_recorded(context, run.submitted)


def _shallow(argument: Any) -> Any:
    """Prefect looks for futures in every corner of an argument, which is slow for a list of 20,000 files."""
    if isinstance(argument, list):
        return [*map(_shallow, argument)]
    if isinstance(argument, dict):
        return {key: _shallow(value) for key, value in argument.items()}
    return opaque(argument)


def _task_runner(dask: int | str | None) -> TaskRunner[Any]:
    if dask is None:
        return ThreadPoolTaskRunner(max_workers=CORES)
    try:
        from prefect_dask.task_runners import DaskTaskRunner
    except ImportError as error:
        raise InputError("The `dask` setting needs txscore's `dask` extra: pip install '.[dask]'.") from error
    if isinstance(dask, str):
        return DaskTaskRunner(address=dask)
    # Dask's own defaults listen on every interface.
    private = {
        "host": LOOPBACK,
        "dashboard_address": f"{LOOPBACK}:0",
        "worker_dashboard_address": f"{LOOPBACK}:0",
    }
    threads = {"POLARS_MAX_THREADS": str(max(1, CORES // dask))}
    workers = {
        "n_workers": dask,
        "threads_per_worker": 1,
        "processes": True,
        "memory_limit": 0,
        "env": threads,
    }
    return DaskTaskRunner(cluster_kwargs=private | workers)


def _connect(runner: Any, address: str) -> None:
    try:
        runner.client  # noqa: B018  # The first use connects.
    except OSError as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Start it, or change `dask` under [compute]."
        ) from error


def _wait_until_recorded(context: FlowRunContext, submitted: int) -> None:
    """Task runs reach the server as events, which are lost if it or the workers stop first."""
    assert context.flow_run
    this_run = FlowRunFilter(id=FlowRunFilterId(any_=[context.flow_run.id])).model_dump(mode="json")
    completed = {"flow_runs": this_run, "task_runs": {"state": {"type": {"any_": ["COMPLETED"]}}}}
    deadline = time.monotonic() + RECORDING_SECONDS
    with get_client(sync_client=True) as client:
        while time.monotonic() < deadline:
            if client.request("POST", "/task_runs/count", json=completed).json() >= submitted:
                return
            time.sleep(0.05)

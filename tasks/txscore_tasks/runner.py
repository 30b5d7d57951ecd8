"""Steps as Prefect tasks, with the store in place of Prefect's cache, retries, and the Cached state."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast
from uuid import UUID

from prefect import State, Task, get_client
from prefect.artifacts import create_markdown_artifact, create_progress_artifact, update_progress_artifact
from prefect.cache_policies import NO_CACHE
from prefect.exceptions import UnfinishedRun
from prefect.runtime import flow_run
from prefect.states import Completed, Failed

from txscore_core.runner import Call, Pending, Progress, Runner
from txscore_core.store import Store
from txscore_tasks.local import RETRY_DELAYS_SECONDS, may_pass
from txscore_tasks.workers import Workers, workers

RECORDING_SECONDS = 30


class StepError(Exception):
    """What Prefect sees of a step's error, whose own message may quote the data."""

    original: Exception


class PrefectRunner(Runner):
    def __init__(self, workers: Workers, store: Store, progress: Progress | None = None) -> None:
        super().__init__(store, progress)
        self._workers, self._started = workers, list[Any]()
        self._bar = cast(UUID, create_progress_artifact(0.0, key="progress", description="Started"))

    def as_they_end(self, steps: Sequence[Pending[Any]]) -> Iterator[Any]:
        try:
            try:
                yield from super().as_they_end(steps)
            except UnfinishedRun:  # It never ran, because an earlier step failed.
                for earlier in self._started:
                    earlier.result()
                raise
        except StepError as error:
            raise error.original from None

    def publish(self, key: str, title: str, markdown: str) -> None:
        create_markdown_artifact(markdown, key, title)

    def show_progress(self, percent: int, title: str) -> None:
        update_progress_artifact(self._bar, percent, description=title)

    def wait_until_recorded(self) -> None:
        """Task runs reach the server as events, which are lost if it or the workers stop first."""
        for future in self._started:
            future.wait()
        ended = {
            "flow_runs": {"id": {"any_": [flow_run.id]}},
            "task_runs": {"state": {"name": {"any_": ["Completed", "Cached", "Failed", "NotReady"]}}},
        }
        deadline = time.monotonic() + RECORDING_SECONDS
        with get_client(sync_client=True) as client:
            while time.monotonic() < deadline:
                if client.request("POST", "/task_runs/count", json=ended).json() >= len(self._started):
                    return
                time.sleep(0.05)

    def _check_health(self) -> None:
        self._workers.check()

    def _start(self, call: Call, upstream: list[Any], of: object) -> Any:
        name = call.step.__name__.replace("_", " ")
        task = Task(
            _run,
            name=name,
            task_run_name=lambda: name if of is None else f"{name}: {of}",
            cache_policy=NO_CACHE,
            persist_result=False,
            retries=len(RETRY_DELAYS_SECONDS),
            retry_delay_seconds=RETRY_DELAYS_SECONDS,
            retry_condition_fn=_may_pass,
        )
        # Prefect looks for futures in every corner of a parameter. It cannot see into a Call, which is quicker.
        self._started.append(self._workers.pool.submit(task, {"call": call, "upstream": upstream}))
        return self._started[-1]


@contextmanager
def in_prefect(dask: int | str | None, store: Store, progress: Progress | None) -> Iterator[PrefectRunner]:
    """A runner for the flow run in progress."""
    with workers(dask) as pool:
        yield (run := PrefectRunner(pool, store, progress))
        if dask:
            run.wait_until_recorded()


def _run(call: Call, upstream: list[Any]) -> Any:
    try:
        result = call.run(upstream)
    except Exception as error:
        failure = StepError("It failed. The run's summary says why.")
        failure.original = error
        return Failed(message=str(failure), data=failure)
    # Prefect unwraps a returned state, so callers still get the result itself.
    return cast(Any, Completed(name="Cached", data=result)) if getattr(result, "reused", False) else result


def _may_pass(task: Any, task_run: Any, state: State[Any]) -> bool:
    return may_pass(getattr(state.data, "original", None))

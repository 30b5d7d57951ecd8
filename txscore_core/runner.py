"""What a pipeline is wired against. This module runs steps in threads, and `txscore_tasks` runs them in Prefect."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from queue import Empty, SimpleQueue
from typing import Any, Generic, TypeVar

from txscore_core.store import Artifact, MemoryStore, Store

R = TypeVar("R", covariant=True)
T = TypeVar("T")
# Given a stage's title and its number of steps, yields what to call as each one ends.
Progress = Callable[[str, int], AbstractContextManager[Callable[[], None]]]

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
HEALTH_CHECK_SECONDS = 2
MOST_SIDE_BY_SIDE = 4


class Pending(Generic[R]):
    """A step's result to come. As an argument of another step, or in a list or dict there, it is waited for."""

    def __init__(self, future: Any, runner: "Runner") -> None:
        self.future, self._runner = future, runner

    def result(self) -> R:
        result: R = next(self._runner.as_they_end([self]))
        return result


Stored = Pending[Artifact]


class Call:
    """A step and its arguments, in which the place of a result among the `upstream` ones stands for it."""

    class Place(int): ...

    def __init__(self, step: Callable[..., Any], arguments: list[Any], upstream: list[Any]) -> None:
        def place(pending: Pending[Any]) -> int:
            upstream.append(pending.future)
            return Call.Place(len(upstream) - 1)

        self.step, self._arguments = step, _replaced(arguments, Pending, place)

    def run(self, results: Sequence[Any]) -> Any:
        return self.step(*_replaced(self._arguments, Call.Place, results.__getitem__))


class Runner(ABC):
    def __init__(self, store: Store, progress: Progress | None = None) -> None:
        self.store = store
        self._progress = progress

    def submit(
        self, step: Callable[..., R], *arguments: Any, of: object = None, after: Sequence[Pending[Any]] = ()
    ) -> Pending[R]:
        """Start `step(store, *arguments)`. `of` tells it from its like, and `after` adds edges to the graph."""
        upstream = [pending.future for pending in after]
        call = Call(step, [self.store, *arguments], upstream)
        return Pending(self._start(call, upstream, of), self)

    def wait(self, title: str, steps: Sequence[Pending[Any]]) -> None:
        """Show one stage of progress until the steps end. The first failure is raised at once."""
        with self._progress(title, len(steps)) if self._progress else nullcontext(lambda: None) as advance:
            for _ in self.as_they_end(steps):
                advance()

    def as_they_end(self, steps: Sequence[Pending[Any]]) -> Iterator[Any]:
        finished, left = SimpleQueue[Any](), len(steps)
        for step in steps:
            step.future.add_done_callback(finished.put)
        while left:
            try:
                future = finished.get(timeout=HEALTH_CHECK_SECONDS)
            except Empty:
                self._check_health()
            else:
                left -= 1
                yield future.result()

    def publish(self, key: str, title: str, markdown: str) -> None:  # noqa: B027
        """Show a result on the run's page, where there is one. It must hold no personal data."""

    def _check_health(self) -> None:  # noqa: B027
        """Raise if the steps in hand can never end."""

    @abstractmethod
    def _start(self, call: Call, upstream: list[Any], of: object) -> Any:
        """A future of `call.run` on the results of the `upstream` futures."""


class ThreadRunner(Runner):
    def __init__(self, pool: ThreadPoolExecutor, store: Store, progress: Progress | None) -> None:
        super().__init__(store, progress)
        self._pool = pool

    def _start(self, call: Call, upstream: list[Any], of: object) -> Any:
        # Steps start in the order given, so those that one waits for are always under way.
        return self._pool.submit(lambda: call.run([future.result() for future in upstream]))


@contextmanager
def thread_pool() -> Iterator[ThreadPoolExecutor]:
    """A thread for each core. After a failure, the steps that have not started never do."""
    pool = ThreadPoolExecutor(CORES)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def in_threads(store: Store | None = None, progress: Progress | None = None) -> Iterator[Runner]:
    """A runner in this process. With no `store`, results stay in memory and nothing reaches the disk."""
    with thread_pool() as pool:
        yield ThreadRunner(pool, store or MemoryStore(), progress)


def side_by_side(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """For use inside a step: `work` on each item, a few at a time, as each may take much memory."""
    if len(items) < 2:
        return [*map(work, items)]
    with ThreadPoolExecutor(min(CORES, MOST_SIDE_BY_SIDE)) as pool:
        return [*pool.map(work, items)]


def _replaced(value: Any, kind: type, replace: Callable[[Any], Any]) -> Any:
    if isinstance(value, list):
        return [_replaced(item, kind, replace) for item in value]
    if isinstance(value, dict):
        return {key: _replaced(item, kind, replace) for key, item in value.items()}
    return replace(value) if isinstance(value, kind) else value

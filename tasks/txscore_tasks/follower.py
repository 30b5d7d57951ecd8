"""Tasks that stand for steps which run in another process, from what its `LocalRunner` tells."""

from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

from txscore_core.runner import Pending
from txscore_core.store import MemoryStore
from txscore_tasks.runner import PrefectRunner, in_prefect


class Follower:
    def __init__(self, run: PrefectRunner) -> None:
        self._run, self.publish, self.show_progress = run, run.publish, run.show_progress
        self._tasks: dict[int, Pending[Any]] = {}
        self._ends: dict[int, Future[Any]] = {}

    def start(self, step: int, name: str, of: str | None, upstream: list[int]) -> None:
        end = self._ends[step] = Future()

        def follow(store: object) -> Any:
            return end.result()

        follow.__name__ = name
        self._tasks[step] = self._run.submit(follow, of=of, after=[self._tasks[each] for each in upstream])

    def end(self, step: int, failed: bool, reused: bool) -> None:
        end = self._ends.pop(step)
        end.set_exception(RuntimeError()) if failed else end.set_result(SimpleNamespace(reused=reused))

    def finish(self) -> None:
        """Steps that have not ended by now never will."""
        for step in list(self._ends):
            self.end(step, failed=True, reused=False)


@contextmanager
def following() -> Iterator[Follower]:
    with in_prefect(None, MemoryStore(), None) as run:
        try:
            yield (follower := Follower(run))
        finally:
            follower.finish()
        run.wait_until_recorded()

"""Steps in this process's threads, with no Prefect. A listener can be told what happens, to record it elsewhere."""

import errno
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

from txscore_core.runner import Call, Progress, ThreadRunner, thread_pool
from txscore_core.store import Store

RETRY_DELAYS_SECONDS = [1.0, 5.0]
LASTING_ERRORS = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EPERM}

# Called with the name of a method of `txscore_tasks.follower.Follower`, and its arguments.
listener: ContextVar[Callable[..., None]] = ContextVar("listener", default=lambda *news: None)


class LocalRunner(ThreadRunner):
    def __init__(self, pool: ThreadPoolExecutor, store: Store, progress: Progress | None) -> None:
        super().__init__(pool, store, progress)
        self._tell = listener.get()

    def publish(self, key: str, title: str, markdown: str) -> None:
        self._tell("publish", key, title, markdown)

    def show_progress(self, percent: int, title: str) -> None:
        self._tell("show_progress", percent, title)

    def _start(self, call: Call, upstream: list[Any], of: object) -> Any:
        call.step = partial(_with_retries, step := call.step)
        future = super()._start(call, upstream, of)
        self._tell("start", id(future), step.__name__, of and str(of), [*map(id, upstream)])
        future.add_done_callback(self._tell_end)
        return future

    def _tell_end(self, future: Future[Any]) -> None:
        failed = future.cancelled() or future.exception() is not None
        self._tell("end", id(future), failed, not failed and getattr(future.result(), "reused", False))


@contextmanager
def in_this_process(store: Store, progress: Progress | None) -> Iterator[LocalRunner]:
    with thread_pool() as pool:
        yield LocalRunner(pool, store, progress)


def may_pass(error: object) -> bool:
    return isinstance(error, OSError) and error.errno not in LASTING_ERRORS


def _with_retries(step: Callable[..., Any], *arguments: Any) -> Any:
    for delay in RETRY_DELAYS_SECONDS:
        try:
            return step(*arguments)
        except OSError as error:
            if not may_pass(error):
                raise
        time.sleep(delay)
    return step(*arguments)

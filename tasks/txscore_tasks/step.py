"""What all tasks share: the store in place of Prefect's cache, retries, and the Cached state."""

import errno
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar, cast

from prefect import State, Task
from prefect.cache_policies import NO_CACHE
from prefect.states import Completed

from txscore_core.errors import InputError
from txscore_tasks.privacy import WithheldError

P = ParamSpec("P")
R = TypeVar("R")

RETRY_DELAYS_SECONDS = [1.0, 5.0]
LASTING_ERRORS = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EPERM}


def step(function: Callable[P, R]) -> Task[P, R]:
    """A task named after the function. It shows as Cached when its result's `reused` is true."""

    @wraps(function)
    def run(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            result = function(*args, **kwargs)
        except InputError as error:
            raise WithheldError.of(error) from None
        # Prefect unwraps a returned state, so callers still get the result itself.
        return cast(R, Completed(name="Cached", data=result)) if getattr(result, "reused", False) else result

    return Task(
        run,
        name=function.__name__.replace("_", " "),
        cache_policy=NO_CACHE,
        persist_result=False,
        retries=len(RETRY_DELAYS_SECONDS),
        retry_delay_seconds=RETRY_DELAYS_SECONDS,
        retry_condition_fn=_may_pass,
    )


def _may_pass(task: Any, task_run: Any, state: State[Any]) -> bool:
    return isinstance(state.data, OSError) and state.data.errno not in LASTING_ERRORS

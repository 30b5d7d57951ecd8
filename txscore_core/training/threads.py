"""One thread for each learner: steps run side by side, and a sum must not depend on the number of cores."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_users = 0
_blas_limit = ExitStack()


@cache
def _pools(kind: str) -> Any:
    return ThreadpoolController().select(user_api=kind)


@contextmanager
def one_thread() -> Iterator[None]:
    """OpenMP's limit is each thread's own. BLAS has one for the process, which the last step to end lifts."""
    global _users
    with _lock:
        _users += 1
        if _users == 1:
            _blas_limit.enter_context(_pools("blas").limit(limits=1))
    try:
        with _pools("openmp").limit(limits=1):
            yield
    finally:
        with _lock:
            _users -= 1
            if _users == 0:
                _blas_limit.close()

"""LightGBM, as every learner must call it."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import numpy as np

from txscore_core.errors import needing_openmp

with needing_openmp():
    import lightgbm as lightgbm

# LightGBM keeps one thread count for the whole process, and crashes if that changes under a running call.
# So every call asks for one thread, and boosters grow side by side instead.
ONE_THREAD: dict[str, Any] = {"num_threads": 1}
COMMON: dict[str, Any] = {
    "objective": "binary",
    "feature_pre_filter": False,
    "is_enable_sparse": False,  # Sparse columns are slow to follow through a sample of the rows.
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
    **ONE_THREAD,
}


@contextmanager
def side_by_side(threads: int) -> Iterator[Callable[..., Iterable[Any]]]:
    """A `map` for work on boosters."""
    with ThreadPoolExecutor(threads, initializer=_silence) as pool:
        yield pool.map if threads > 1 else map


def _silence() -> None:
    """Each thread has a verbosity of its own, which only a call that takes parameters can set."""
    lightgbm.Dataset(np.zeros((1, 1)), params=COMMON).construct()

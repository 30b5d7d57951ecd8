"""Which client each row belongs to."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from txscore_core.errors import InputError

Array = NDArray[Any]
# Each row's client, as text or integers. None stands for one row per client.
Clients = Array | pl.Series | None


def client_numbers(clients: Clients, rows: int) -> NDArray[np.int64]:
    """Each row's client as 0, 1, 2... in the order of the ids, so that row order does not matter."""
    if clients is None:
        return np.arange(rows)
    return pl.Series(clients).rank("dense").to_numpy().astype(np.int64) - 1


def require_clients(labels: Array, clients: Clients, least: int, need: str, remedy: str) -> None:
    """Refuses rows with fewer than `least` clients of either class. `need` is such as "5 folds need"."""
    numbers = client_numbers(clients, len(labels))
    for label, kind in ((1, "defaulters"), (0, "non-defaulters")):
        if (count := np.count_nonzero(np.bincount(numbers[labels == label]))) < least:
            raise InputError(f"Too few {kind}: {need} at least {least}, and there are {count}. {remedy}")

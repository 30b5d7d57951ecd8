"""Which client each row belongs to."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

Array = NDArray[Any]
# Each row's client, as text or integers. None stands for one row per client.
Clients = Array | pl.Series | None


def client_numbers(clients: Clients, rows: int) -> NDArray[np.int64]:
    """Each row's client as 0, 1, 2... in the order of the ids, so that row order does not matter."""
    if clients is None:
        return np.arange(rows)
    return pl.Series(clients).rank("dense").to_numpy().astype(np.int64) - 1

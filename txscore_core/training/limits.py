"""Round numbers at which to cut an input into bands."""

import math
from itertools import pairwise

import numpy as np

from txscore_core.arrays import Floats

LEAST_ROWS, LEAST_SHARE = 5, 0.005  # In a band.
COMMON_SHARE = 0.05  # A value that so many rows have, such as zero, may have a band to itself.


def round_limits(values: Floats, quantiles: Floats) -> Floats:
    """A limit between each two neighbouring quantiles. A band includes its upper limit."""
    known = np.sort(values[~np.isnan(values)])
    distinct, counts = np.unique(known, return_counts=True)
    common = np.flatnonzero(counts >= COMMON_SHARE * len(known))
    beside = distinct[np.clip(np.concatenate([common - 1, common, common + 1]), 0, len(distinct) - 1)]
    marks = np.unique([*beside, *known[(quantiles * (len(known) - 1)).astype(np.int64)]] if len(known) else [])
    least, limits, below = max(LEAST_ROWS, LEAST_SHARE * len(known)), [], 0
    for low, high in pairwise(marks.tolist()):
        limit = _roundest(low, high)
        if below + least <= (under := int(np.searchsorted(known, limit, side="right"))) <= len(known) - least:
            limits.append(limit)
            below = under
    return np.array(limits, dtype=np.float32)


def _roundest(low: float, high: float) -> np.float32:
    """From `low` up to but not including `high`: the number with the fewest digits, or a last digit of 5."""
    if low <= 0 < high:
        return np.float32(0)
    largest = math.floor(math.log10(max(abs(low), abs(high))))
    for step in (digit * 10.0**power for power in range(largest, largest - 7, -1) for digit in (5, 1)):
        for multiple in (math.floor(low / step), math.ceil(low / step)):
            if low <= float(limit := np.float32(multiple * step)) < high:
                return limit
    return np.float32(low)

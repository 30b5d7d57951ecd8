"""The made-up clients: their income, their financial stress and whether they default."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

DEFAULT_RATE = 0.09
PATTERNED_SHARE = 0.55
FIRST_APPLICATION = np.datetime64("2023-01-01")


class People(NamedTuple):
    default: NDArray[np.int8]
    stress: NDArray[np.float64]
    income: NDArray[np.float64]  # A month's pay.
    as_of: NDArray[np.datetime64]
    days: NDArray[np.int64]
    rows: NDArray[np.int64]


def draw_people(random: np.random.Generator, count: int, rows: int) -> People:
    default = random.random(count) < DEFAULT_RATE
    patterned = default & (random.random(count) < PATTERNED_SHARE)
    length = random.uniform(0.5, 1.5, count)
    return People(
        default=default.astype(np.int8),
        stress=np.where(patterned, random.normal(2.0, 0.35, count), random.normal(0, 0.75, count)),
        income=random.lognormal(np.log(2_200), 0.4, count),
        as_of=FIRST_APPLICATION + random.integers(0, 730, count),
        days=(length * np.clip(2 * rows, 70, 480)).astype(np.int64),
        rows=np.rint(length * rows).astype(np.int64),
    )

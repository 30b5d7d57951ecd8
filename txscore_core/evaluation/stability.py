"""The population stability index (PSI) on frozen bins, and how large it gets by chance."""

import math
from itertools import pairwise

import numpy as np
import polars as pl
from scipy.special import chdtri

from txscore_core.evaluation.clients import Array
from txscore_core.evaluation.monitor_record import Bins

DECILES = np.arange(1, 10) / 10
# A text level, or a number that keeps recurring (such as no spending), has a bin of its own at this share.
OWN_BIN_SHARE = 0.05


def choose_bins(values: pl.Series) -> Bins:
    if values.dtype.is_numeric():
        numbers = values.to_numpy()
        return Bins(edges=_edges(np.sort(numbers[np.isfinite(numbers)]).astype(np.float64)))
    counts = values.drop_nulls().rename("level").value_counts()
    common = counts.filter(pl.col("count") >= max(OWN_BIN_SHARE * len(values), 2))
    return Bins(levels=tuple(sorted(common["level"])))


def places_in(bins: Bins, values: pl.Series) -> Array:
    """Each value's bin."""
    other, missing = len(bins) - 2, len(bins) - 1
    if bins.levels is None:
        numbers = values.to_numpy()
        return np.where(np.isfinite(numbers), np.searchsorted(bins.edges, numbers), missing)
    places = values.cast(pl.Enum(bins.levels), strict=False).to_physical().fill_null(other).to_numpy()
    return np.where(values.is_null(), missing, places)


def shares_of(places: Array, bins: int) -> Array:
    return np.bincount(places, minlength=bins) / len(places)


def bin_names(bins: Bins) -> list[str]:
    if bins.levels is not None:
        return [*bins.levels, "other values", "missing"]
    return [*(_range_name(*ends, bins.edges) for ends in pairwise([-np.inf, *bins.edges, np.inf])), "missing"]


def psi(training: Array, batch: Array, noise: float) -> float:
    """The PSI of two sets of shares. `noise` is the sum of the reciprocals of the two sample sizes.

    Adding it to each share, about one client's worth, keeps an empty bin from making the index
    infinite or a chance result look large.
    """
    return float(np.sum((batch - training) * np.log((batch + noise) / (training + noise))))


def chance_psi(training: Array, batch: Array, noise: float, chance: float) -> float:
    """The PSI that two samples of one population exceed with this `chance`: a scaled chi-square."""
    occupied = int(np.count_nonzero(training + batch))
    return noise * float(chdtri(max(occupied - 1, 1), chance))


def _edges(numbers: Array) -> tuple[float, ...]:
    if not len(numbers):
        return ()
    edges = np.unique(numbers[np.ceil(DECILES * len(numbers) - 1e-9).astype(int) - 1])
    ties = numbers.searchsorted(edges, "right") - numbers.searchsorted(edges, "left")
    recurring = edges[ties >= max(OWN_BIN_SHARE * len(numbers), 2)]
    return tuple(sorted({*edges.tolist(), *np.nextafter(recurring, -np.inf).tolist()}))


def _range_name(low: float, high: float, edges: tuple[float, ...]) -> str:
    start, end = (f"{edge:z,.0f}" if abs(edge) >= 1000 else f"{round(edge, 12):z.3g}" for edge in (low, high))
    if math.nextafter(low, np.inf) == high:
        return f"exactly {end}"
    if math.isinf(high):
        return "any value" if math.isinf(low) else f"above {start}"
    if math.isinf(low):
        return f"below {end}" if math.nextafter(high, np.inf) in edges else f"up to {end}"
    return f"{start} to {end}"

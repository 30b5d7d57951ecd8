"""Array types, and the few NumPy idioms that several stages share."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
InputMatrix = Floats  # A row per input and a column per application: the reverse of scikit-learn's layout.
ByPeriod = Floats  # A row per window or month, and a column per application.


def ratio(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """Missing, never infinite, where there is nothing to divide by."""
    quotient: Floats = np.divide(top, np.where(np.greater(bottom, 0), bottom, np.nan))
    return quotient


def sums(index: Ints, values: ArrayLike, size: int) -> Floats:
    """The total of `values` for each index below `size`; exact, in any order, for whole numbers."""
    return np.bincount(index, values, size).astype(np.float64, copy=False)


def sample_of(rows: Ints, most: int) -> Ints:
    """At most so many of `rows`, in order, and the same ones every time."""
    return rows if len(rows) <= most else np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def opens_run(keys: Ints) -> Flags:
    """True at the first of each run of equal keys."""
    first = np.ones(len(keys), dtype=np.bool_)
    first[1:] = keys[1:] != keys[:-1]
    return first


def run_numbers(opens: Flags) -> Ints:
    """Each position's run, counted from 0, where `opens` marks the first of each."""
    numbers = opens.astype(np.intp)
    numbers[:1] = 0
    return np.cumsum(numbers, out=numbers)


def accumulated(how: np.ufunc, rows: Floats) -> Floats:
    """`how.accumulate` down a few long rows, where NumPy's own is slow."""
    result = np.array(rows, order="C")
    for above, row in pairwise(result):
        how(above, row, out=row)
    return result


def latest_marked(marked: Flags) -> Ints:
    """For each position, the last marked position at or before it, or -1."""
    return np.maximum.accumulate(np.where(marked, np.arange(len(marked)), -1))


def distinct(keys: Ints) -> tuple[Ints, Ints]:
    """Each key's position among the sorted distinct keys, and those keys. Dense keys need no sort."""
    if len(keys) and keys.max() < 4 * len(keys):
        present = np.bincount(keys) > 0
        return (np.cumsum(present) - 1).take(keys), np.flatnonzero(present)
    values, positions = np.unique(keys, return_inverse=True)
    return positions, values


def running_totals(whole: Floats, first: Ints) -> Floats:
    """Cumulative sums of whole numbers that start again at each of `first`.

    One run's size cannot spoil another's totals, or overflow: the high and low bits are summed apart, as integers.
    """

    def exact(part: Floats) -> Ints:
        values = part.astype(np.int64)
        values[first[1:]] -= np.add.reduceat(values, first)[:-1]
        return np.cumsum(values, out=values)

    if np.abs(whole).sum() < 2.0**62:
        return exact(whole).astype(np.float64)
    high, low = np.divmod(whole, 2.0**32)
    return exact(high) * 2.0**32 + exact(low)


def stable_order(keys: Ints) -> Ints:
    """A stable argsort of keys from zero up. Sorting them with their positions packed in is several times faster."""
    bits = len(keys).bit_length()
    if not len(keys) or int(keys.max()) >> (63 - bits):
        return np.argsort(keys, kind="stable")
    return np.sort((keys.astype(np.int64, copy=False) << bits) | np.arange(len(keys))) & ((1 << bits) - 1)

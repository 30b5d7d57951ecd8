"""Training and test rows. No split ever puts one client on both sides."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl
from numpy.typing import NDArray

from txscore_core.errors import InputError
from txscore_core.evaluation.clients import Array, Clients, client_numbers, require_clients

LATE_SHARE = 0.25
MIN_LATE_CLIENTS = 15  # Of each class. With fewer, an AUC says next to nothing.
MIN_EARLY_CLIENTS = 25


@dataclass(frozen=True)
class TimeSplit:
    train: NDArray[np.bool_]
    test: NDArray[np.bool_]
    cutoff: date  # The first day of the test period.


def assign_folds(labels: Array, clients: Clients, folds: int, seed: int) -> NDArray[np.int64]:
    """Each row's fold, stratified by label. Every fold holds both classes."""
    numbers = client_numbers(clients, len(labels))
    require_clients(labels, numbers, folds, f"{folds} folds need", "Add applications or use fewer folds.")
    return _dealing_order(labels, numbers, seed) % folds


def hold_out(labels: Array, clients: Clients, share: float, seed: int) -> NDArray[np.bool_]:
    """True for the rows of a stratified `share` of the clients."""
    numbers = client_numbers(clients, len(labels))
    place = _dealing_order(labels, numbers, seed)
    test: NDArray[np.bool_] = np.floor((place + 1) * share + 0.5) > np.floor(place * share + 0.5)
    if 0 in (*_class_sizes(labels[test], numbers[test]), *_class_sizes(labels[~test], numbers[~test])):
        raise InputError(
            f"Too few defaulters or non-defaulters to test on {share:.0%} of the clients. Add applications."
        )
    return test


def out_of_time(labels: Array, clients: Clients, as_of: pl.Series) -> TimeSplit | None:
    """The latest quarter of the clients, or more where they hold too few defaulters, against earlier rows.

    A client belongs to the period of their first application. None when the later period would take
    most of the clients, or either period has too few of one class.
    """
    numbers = client_numbers(clients, len(labels))
    rows = pl.DataFrame({"client": numbers, "as_of": as_of, "default": labels == 1})
    rows = rows.with_columns(first=pl.col("as_of").min().over("client"))
    newest_first = (
        rows.group_by("client", "first")
        .agg(bad=pl.col("default").any(), good=~pl.col("default").all())
        .sort("first", descending=True)
    )
    enough = newest_first.filter(
        pl.col("bad").cum_sum() >= MIN_LATE_CLIENTS,
        pl.col("good").cum_sum() >= MIN_LATE_CLIENTS,
        pl.int_range(1, pl.len() + 1) >= LATE_SHARE * pl.len(),
    )
    if enough.is_empty() or as_of.has_nulls():
        return None
    cutoff = enough["first"][0]
    train, test = (as_of < cutoff).to_numpy(), (rows["first"] >= cutoff).to_numpy()
    mostly_late = 2 * (newest_first["first"] >= cutoff).sum() > len(newest_first)
    if mostly_late or min(_class_sizes(labels[train], numbers[train])) < MIN_EARLY_CLIENTS:
        return None
    return TimeSplit(train, test, cutoff)


def _class_sizes(labels: Array, numbers: Array) -> tuple[int, int]:
    """How many clients have a default, and how many have a repaid loan."""
    bad, good = (int(np.count_nonzero(np.bincount(numbers[labels == label]))) for label in (1, 0))
    return bad, good


def _dealing_order(labels: Array, numbers: Array, seed: int) -> NDArray[np.int64]:
    """Each row's client's place in a shuffled line where like clients stand together.

    Clients who always default come first and those who never do last, so dealing along the line
    spreads both classes, and clients with many applications, evenly.
    """
    sizes, defaults = np.bincount(numbers), np.bincount(numbers, weights=labels)
    kind = (defaults < sizes).astype(np.int8) + (defaults == 0)
    line = np.lexsort((np.random.default_rng(seed).permutation(len(sizes)), -sizes, -defaults, kind))
    places = np.empty(len(line), np.int64)
    places[line] = np.arange(len(line))
    return places[numbers]

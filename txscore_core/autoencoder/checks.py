"""What the filter refuses, and in which words."""

from collections.abc import Collection
from numbers import Integral, Real

import numpy as np
from numpy.typing import NDArray

from txscore_core.errors import InputError

LABELS = dict.fromkeys(["1", "1.0", "true", "yes"], True) | dict.fromkeys(["0", "0.0", "false", "no"], False)


class TooFewDefaulters(InputError):
    """There are too few defaulters for each to have its neighbours."""


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not (isinstance(value, str) and value in choices):
        raise InputError(f"The filter's {name} is {value!r}; choose from {', '.join(choices)}.")


def check_count(name: str, value: int, least: int) -> None:
    if not (isinstance(value, Integral) and value >= least):
        raise InputError(f"The filter's {name} is {value!r}; give a whole number, {least} or more.")


def check_range(name: str, value: float, low: float, high: float) -> None:
    if not (isinstance(value, Real) and low <= value <= high):
        raise InputError(f"The filter's {name} is {value!r}; give a number from {low} to {high}.")


def find_defaulters(labels: NDArray[np.generic], neighbors: int) -> NDArray[np.intp]:
    """The rows labelled as defaults."""
    values, rows = np.unique(labels.astype(str) if labels.dtype == object else labels, return_inverse=True)
    try:
        defaulters = np.flatnonzero(np.array([LABELS[str(value).lower()] for value in values])[rows])
    except KeyError as error:
        raise InputError(
            f"The filter's labels include {error}. Use 1, true or yes for a default, and 0, false or no if not."
        ) from None
    if len(defaulters) <= neighbors:
        raise TooFewDefaulters(
            f"The filter needs more defaulters than its {neighbors} neighbors, and the training rows have "
            f"{len(defaulters)}. Lower `neighbors` under [filter], or train with --filter never."
        )
    return defaulters

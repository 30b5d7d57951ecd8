"""Adverse reasons: the families of inputs that raise an applicant's risk the most."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from txscore_core.arrays import Flags, Floats, InputMatrix, Ints, opens_run
from txscore_core.features.catalogue import Input

REASONS = 4
NO_REASON = -1
LEAST_CONTRIBUTION = 0.07  # In log-odds: two points on the default scale.
LEAST_SHARE = 0.15  # Of the first reason's contribution.
LEAST_GAP = 0.1  # Between a value worth quoting and the typical one, as a share of the latter.
LEAST_SHARE_GAP = 0.005  # Likewise for a share with no known direction: 0% against 0.04% explains nothing.
PRECEDENCE = 1_000.0  # More than any contribution.


class Reasons(NamedTuple):
    """A row per rank, the weightiest first, and a column per application."""

    inputs: Ints  # The place of the input that is cited, or NO_REASON.
    values: Floats


class ReasonFinder:
    def __init__(self, inputs: Sequence[Input]) -> None:
        _, family = np.unique([each.family for each in inputs], return_inverse=True)
        self._order = np.argsort(family, kind="stable")
        self._family = family[self._order]
        self._starts = np.flatnonzero(opens_run(self._family))
        ordered = [inputs[place] for place in self._order]
        self._typical = np.array([[each.typical] for each in ordered], dtype=np.float32)
        self._low, self._high = np.array([each.usual for each in ordered], dtype=np.float32).T[:, :, None]
        self._is_share = np.array([[each.unit == "share"] for each in ordered])

    def find(self, contributions: InputMatrix, values: InputMatrix, directions: Sequence[int]) -> Reasons:
        """A family cites its weightiest unusual input. One that has none would tell the
        applicant nothing, and is passed over unless it is the weightiest of all.
        """
        contributions, values = contributions[self._order], values[self._order]
        direction = np.array(directions, dtype=np.float32)[self._order, None]
        gap = values - self._typical
        worse = (contributions > 0) & (gap != 0) & (gap * direction >= 0)
        telling = worse & self._is_unusual(values, direction)
        # An input whose direction of risk is known is the easier one to understand.
        weight = contributions * (1 + np.abs(direction)) + PRECEDENCE * (worse.astype(np.int8) + telling)
        leaders = np.stack([block.argmax(axis=0) for block in np.split(weight, self._starts[1:])])
        totals = np.add.reduceat(contributions, self._starts)
        top = totals.max(axis=0)
        totals[~np.logical_or.reduceat(telling, self._starts) & (totals < top)] = 0
        families = np.argsort(-totals, axis=0, kind="stable")[:REASONS]
        cited = np.take_along_axis(leaders, families, axis=0) + self._starts[families]
        adverse = np.take_along_axis(totals, families, axis=0) >= np.maximum(LEAST_CONTRIBUTION, LEAST_SHARE * top)
        return Reasons(np.where(adverse, self._order[cited], NO_REASON), np.take_along_axis(values, cited, axis=0))

    def _is_unusual(self, values: Floats, direction: Floats) -> Flags:
        """Outside the middle half of the training rows, and visibly not the typical value."""
        least = np.maximum(LEAST_GAP * np.abs(self._typical), LEAST_SHARE_GAP * self._is_share * (direction == 0))
        outside = (values < self._low) | (values > self._high)
        unusual: Flags = outside & (np.abs(values - self._typical) > least)
        return unusual

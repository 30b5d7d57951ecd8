"""Adverse reasons: the codes whose inputs raise an applicant's risk the most, and an input to quote for each."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from txscore_core.arrays import Floats, InputMatrix, Ints
from txscore_core.features.catalogue import Direction, Input
from txscore_core.model.reason_codes import OTHER, Reason, Side, reason_for

REASONS = 4
NO_REASON = -1
LEAST_CONTRIBUTION = 0.07  # In log-odds: two points on the default scale.
LEAST_SHARE = 0.2  # Of the first reason's contribution.
EXTREME = 2  # Interquartile ranges from the typical value.
LEAST_PART = 0.1  # What an input worth quoting adds, as a share of the most that any of its code adds.
LEAST_GAP = 0.1  # Between a value worth quoting and the typical one, as a share of the latter.
LARGEST_SHARE = 10  # A larger one says that its divisor is next to nothing, and little else.
SIGNS: dict[Side, int] = {"low": -1, "high": 1, "missing": 0}


class Ground(NamedTuple):
    """One way in which an input can count against an applicant."""

    reason: Reason
    place: int
    input: Input
    side: Side


class Cited(NamedTuple):
    """A row per rank, the weightiest first, and a column per application."""

    grounds: Ints  # Places in `ReasonFinder.grounds`, or NO_REASON.
    values: Floats
    contributions: Floats

    @classmethod
    def joined(cls, chunks: Sequence["Cited"]) -> "Cited":
        return cls._make(map(np.hstack, zip(*chunks, strict=True)))


class ReasonFinder:
    """`inputs` come in order of the evidence for them, the strongest first."""

    def __init__(self, inputs: Sequence[Input], directions: Sequence[Direction]) -> None:
        self.grounds = sorted(_grounds(inputs, directions), key=lambda ground: (ground.reason.code, ground.place))
        self._places = np.array([ground.place for ground in self.grounds], dtype=np.int64)
        codes = [ground.reason.code for ground in self.grounds]
        _, self._starts, self._code = np.unique(codes, return_index=True, return_inverse=True)
        facts = [(SIGNS[each.side], each.input.typical, *each.input.usual) for each in self.grounds]
        self._sign, self._typical, self._low, self._high = np.array(facts, np.float32).reshape(-1, 4).T[:, :, None]
        self._is_share = np.array([[ground.input.unit == "share"] for ground in self.grounds])
        self._is_recency = np.array([[ground.input.unit == "recency"] for ground in self.grounds])
        self._is_free = np.array([[directions[ground.place] == 0] for ground in self.grounds])

    def against_the_average(self, contributions: InputMatrix, values: InputMatrix) -> Cited:
        """A code weighs what its inputs add together, and counts only if one of them is worse than typical.

        It quotes the best-evidenced input that adds much and is clearly unusual, since which of several like
        inputs adds most is largely chance. With none that is unusual, it is passed over unless it comes first.
        """
        added, values = self._by_ground(contributions, values)
        gap = values - self._typical
        # The typical value is itself adverse where it is, say, none of something that many others have.
        better_quartile = np.where(self._sign > 0, self._low, self._high)
        adverse = (gap * self._sign >= 0) & (values != better_quartile)
        worse = (added > 0) & np.where(self._sign == 0, np.isnan(values), adverse)
        far = ((values <= self._low) | (values >= self._high)) & (np.abs(gap) > LEAST_GAP * np.abs(self._typical))
        telling = worse & (far | (gap == 0) | np.isnan(values))
        weighty = added >= LEAST_PART * np.maximum.reduceat(added * telling, self._starts)[self._code]
        legible = ~self._is_recency & ~(self._is_share & (np.abs(values) >= LARGEST_SHARE))
        extreme = np.abs(gap) > EXTREME * (self._high - self._low)
        merit = worse * (1 + telling * (1 + weighty * (1 + legible * (1 + extreme.astype(np.int8)))))
        totals = np.add.reduceat(added, self._starts) * np.logical_or.reduceat(worse, self._starts)
        first = totals.max(axis=0)
        totals *= np.logical_or.reduceat(telling, self._starts) | (totals == first)
        return self._ranked(totals, merit, values, added)

    def by_points_lost(self, contributions: InputMatrix, values: InputMatrix) -> Cited:
        """For a scorecard, whose contributions are the points lost: each code's costliest characteristic."""
        lost, values = self._by_ground(contributions, values)
        totals = np.maximum.reduceat(lost, self._starts)
        return self._ranked(totals, lost, values, lost)

    def _by_ground(self, contributions: InputMatrix, values: InputMatrix) -> tuple[Floats, Floats]:
        values = values[self._places]
        on_its_side = ~self._is_free | ((values - self._typical) * self._sign > 0)
        applies = np.where(self._sign == 0, np.isnan(values), ~np.isnan(values) & on_its_side)
        return contributions[self._places] * applies, values

    def _ranked(self, totals: Floats, merit: Floats | Ints, values: Floats, added: Floats) -> Cited:
        adverse = totals >= np.maximum(LEAST_CONTRIBUTION, LEAST_SHARE * totals.max(axis=0))
        leaders = np.stack([block.argmax(axis=0) for block in np.split(merit, self._starts[1:])])
        codes = np.argsort(-totals, axis=0, kind="stable")[:REASONS]
        cited = np.take_along_axis(leaders, codes, axis=0) + self._starts[codes]
        grounds = np.where(np.take_along_axis(adverse, codes, axis=0), cited, NO_REASON)
        return Cited(grounds, *(np.take_along_axis(each, cited, axis=0) for each in (values, added)))


def _grounds(inputs: Sequence[Input], directions: Sequence[Direction]) -> Iterator[Ground]:
    for place, (each, direction) in enumerate(zip(inputs, directions, strict=True)):
        for side, sign in SIGNS.items():
            if each.learns_missing if side == "missing" else sign * direction >= 0:
                yield Ground(reason_for(each, side) or Reason(OTHER), place, each, side)

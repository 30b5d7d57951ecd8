"""Named members with weights: inputs in, each input's contribution to the log-odds out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from txscore_core.arrays import Floats, InputMatrix
from txscore_core.model.members import MEMBERS
from txscore_core.model.members.member import LOG_ODDS_UNIT, Member, in_units
from txscore_core.model.record import BlendRecord

FINER = 2.0**16  # Near the floor small differences must survive rounding. Sums are still exact.


def with_floor(log_odds: Floats, floor: float) -> Floats:
    """The log-odds of `floor + (1 - floor) * pd`."""
    return np.asarray(np.logaddexp(log_odds, np.log(floor)) - np.log1p(-floor)) if floor else log_odds


@dataclass(frozen=True)
class Blend:
    record: BlendRecord
    members: Mapping[str, Member]

    @property
    def base(self) -> float:
        """The log-odds before any contribution."""
        return float(with_floor(np.array(self._sum_of_bases), self.record.floor))

    def contributions(self, inputs: InputMatrix) -> InputMatrix:
        units = np.zeros(inputs.shape, dtype=np.int32)
        for weight, member in self._weighted():
            units += in_units(weight * member.contributions(inputs))
        if self.record.floor:  # It bends the log-odds, and each applicant's contributions shrink alike to match.
            total = units.sum(axis=0) * LOG_ODDS_UNIT
            step = np.where(total == 0, LOG_ODDS_UNIT, total)
            shrinking = (with_floor(self._sum_of_bases + step, self.record.floor) - self.base) / step
            return np.asarray(np.rint(units * shrinking * FINER) * (LOG_ODDS_UNIT / FINER))
        return units * LOG_ODDS_UNIT

    def save(self, number: int) -> dict[str, NDArray[Any]]:
        saved = (member.save(f"{number}.{name}") for name, member in self.members.items())
        return {key: array for arrays in saved for key, array in arrays.items()}

    @classmethod
    def load(cls, record: BlendRecord, arrays: Mapping[str, NDArray[Any]], number: int) -> Self:
        members = {name: MEMBERS[each.kind].load(arrays, f"{number}.{name}") for name, each in record.members.items()}
        return cls(record, members)

    @property
    def _sum_of_bases(self) -> float:
        return self.record.intercept + sum(weight * member.base for weight, member in self._weighted())

    def _weighted(self) -> list[tuple[float, Member]]:
        return [(self.record.members[name].weight, member) for name, member in self.members.items()]

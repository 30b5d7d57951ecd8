"""Named members with weights: inputs in, each input's contribution to the log-odds out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from txscore_core.arrays import InputMatrix
from txscore_core.model.members import MEMBERS
from txscore_core.model.members.member import LOG_ODDS_UNIT, Member, in_units
from txscore_core.model.record import BlendRecord


@dataclass(frozen=True)
class Blend:
    record: BlendRecord
    members: Mapping[str, Member]

    @property
    def base(self) -> float:
        """The log-odds before any contribution."""
        return self.record.intercept + sum(weight * member.base for weight, member in self._weighted())

    def contributions(self, inputs: InputMatrix) -> InputMatrix:
        units = np.zeros(inputs.shape, dtype=np.int32)
        for weight, member in self._weighted():
            units += in_units(weight * member.contributions(inputs))
        return units * LOG_ODDS_UNIT

    def save(self, number: int) -> dict[str, NDArray[Any]]:
        saved = (member.save(f"{number}.{name}") for name, member in self.members.items())
        return {key: array for arrays in saved for key, array in arrays.items()}

    @classmethod
    def load(cls, record: BlendRecord, arrays: Mapping[str, NDArray[Any]], number: int) -> Self:
        members = {name: MEMBERS[each.kind].load(arrays, f"{number}.{name}") for name, each in record.members.items()}
        return cls(record, members)

    def _weighted(self) -> list[tuple[float, Member]]:
        return [(self.record.members[name].weight, member) for name, member in self.members.items()]

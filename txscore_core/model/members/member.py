"""What every member of a model does. Members need NumPy only."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from txscore_core.arrays import Floats, InputMatrix, Ints

# Contributions are whole multiples of this, so they add up exactly, alone or in a batch.
LOG_ODDS_UNIT = 2.0**-24


@dataclass(frozen=True)
class Member(ABC):
    """A subclass adds fields, all of them arrays."""

    base: float  # The margin before any contribution.

    @abstractmethod
    def contributions(self, inputs: InputMatrix) -> InputMatrix:
        """What each input adds to each application's margin."""

    def margin(self, inputs: InputMatrix) -> Floats:
        margin: Floats = self.base + self.contributions(inputs).sum(axis=0, dtype=np.float64)
        return margin

    def save(self, prefix: str) -> dict[str, NDArray[Any]]:
        return {f"{prefix}.{each.name}": np.asarray(getattr(self, each.name)) for each in fields(self)}

    @classmethod
    def load(cls, arrays: Mapping[str, NDArray[Any]], prefix: str) -> Self:
        base, *others = (arrays[f"{prefix}.{each.name}"] for each in fields(cls))
        return cls(float(base), *others)


def in_units(log_odds: Floats) -> Ints:
    return np.asarray(np.rint(log_odds / LOG_ODDS_UNIT), dtype=np.int32)

"""An additive member: a step function of each input."""

from dataclasses import dataclass

import numpy as np

from txscore_core.arrays import Floats, InputMatrix
from txscore_core.model.members.member import Member


@dataclass(frozen=True)
class Bands(Member):
    edges: Floats  # A row per input. A band includes its upper edge.
    values: Floats  # A row per input and a column per band, then one for a missing input.

    def contributions(self, inputs: InputMatrix) -> InputMatrix:
        band = np.zeros(inputs.shape, dtype=np.uint8)
        for edge in self.edges.T:
            band += (inputs > edge[:, None]).view(np.uint8)
        band[np.isnan(inputs)] = self.values.shape[1] - 1
        row_starts = np.arange(0, self.values.size, self.values.shape[1], dtype=np.int32)
        return self.values.take(band + row_starts[:, None])

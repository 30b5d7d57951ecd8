"""A fitted model as look-up tables: inputs in, each input's contribution to the log-odds out. NumPy only."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from txscore_core.features.arrays import Floats, Ints, opens_run

# Contributions are whole multiples of this, so they add up exactly, alone or in a batch.
LOG_ODDS_UNIT = 2.0**-24
NODES = 8  # A tree's decisions pack into one byte.
CHUNK_ROWS = 64  # Keeps the look-ups in the processor's cache.


@dataclass(frozen=True)
class Bands:
    """A step function for each input. The last column of `values` is for a missing input."""

    edges: Floats
    values: NDArray[Any]

    def look_up(self, inputs: Floats) -> NDArray[Any]:
        band = np.zeros(inputs.shape, dtype=np.uint8)
        for edge in self.edges.T:
            band += inputs > edge[:, None]
        band[np.isnan(inputs)] = self.values.shape[1] - 1
        row_starts = np.arange(0, self.values.size, self.values.shape[1], dtype=np.int32)
        return self.values.take(band + row_starts[:, None])


@dataclass(frozen=True)
class TreeTable:
    """For each tree and each input in it (a slot), that input's Shapley value under every set of decisions."""

    node_input: Ints  # NODES per tree. Inputs whose missing values go right are numbered after the others.
    node_threshold: Floats
    slot_tree: Ints
    slot_input: Ints  # In ascending order.
    slot_values: Ints  # A row per slot; the column has a bit for each node that goes right.

    def contributions(self, inputs: Floats) -> Ints:
        totals = np.zeros(inputs.shape, dtype=np.int32)
        starts = np.flatnonzero(opens_run(self.slot_input))
        offsets = np.arange(len(self.slot_tree)) * self.slot_values.shape[1]
        for first in range(0, inputs.shape[1] if len(starts) else 0, CHUNK_ROWS):
            chunk = inputs[:, first : first + CHUNK_ROWS].T
            both_ways = np.hstack([np.fmax(chunk, -np.inf), np.fmin(chunk, np.inf)])
            goes_right = both_ways.take(self.node_input, axis=1) > self.node_threshold
            decisions = np.packbits(goes_right, axis=1, bitorder="little")
            values = self.slot_values.take(decisions.take(self.slot_tree, axis=1) + offsets)
            summed = np.add.reduceat(values, starts, axis=1, dtype=np.int32)
            totals[self.slot_input[starts], first : first + CHUNK_ROWS] = summed.T
        return totals


@dataclass(frozen=True)
class Scorecard:
    base: float  # The log-odds before any contribution.
    bands: Bands
    trees: TreeTable

    def contributions(self, inputs: Floats) -> Floats:
        """Shaped like `inputs`. With `base`, each column adds up to that application's log-odds of default."""
        units: Ints = self.trees.contributions(inputs) + self.bands.look_up(inputs)
        return units * LOG_ODDS_UNIT

    def arrays(self, prefix: str) -> dict[str, NDArray[Any]]:
        named = {"base": np.array(self.base), **vars(self.bands), **vars(self.trees)}
        return {f"{prefix}.{name}": array for name, array in named.items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], prefix: str) -> Self:
        bands, trees = ([arrays[f"{prefix}.{each.name}"] for each in fields(part)] for part in (Bands, TreeTable))
        return cls(float(arrays[f"{prefix}.base"]), Bands(*bands), TreeTable(*trees))


def in_units(log_odds: Floats) -> Ints:
    return np.asarray(np.rint(log_odds / LOG_ODDS_UNIT), dtype=np.int32)


def probability(log_odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-log_odds)))

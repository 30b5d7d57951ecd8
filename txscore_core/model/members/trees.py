"""Small trees, as tables of their exact Shapley values."""

from dataclasses import dataclass

import numpy as np

from txscore_core.arrays import Floats, InputMatrix, Ints, opens_run
from txscore_core.model.members.member import LOG_ODDS_UNIT, Member

NODES = 8  # A tree's decisions pack into one byte.
CHUNK_ROWS = 128  # Keeps the look-ups in the processor's cache.


@dataclass(frozen=True)
class Trees(Member):
    """For each tree and each input in it (a slot), that input's Shapley value under every set of decisions."""

    node_input: Ints  # NODES per tree. Inputs whose missing values go right are numbered after the others.
    node_threshold: Floats
    slot_tree: Ints
    slot_input: Ints  # In ascending order.
    slot_values: Ints  # In LOG_ODDS_UNIT. A row per slot; the column has a bit for each node that goes right.

    def contributions(self, inputs: InputMatrix) -> InputMatrix:
        totals = np.zeros(inputs.shape, dtype=np.int32)
        starts = np.flatnonzero(opens_run(self.slot_input))
        offsets = np.arange(len(self.slot_tree)) * self.slot_values.shape[1]
        decisions = self._decisions(inputs).T
        for first in range(0, inputs.shape[1] if len(starts) else 0, CHUNK_ROWS):
            values = self.slot_values.take(decisions[first : first + CHUNK_ROWS].take(self.slot_tree, axis=1) + offsets)
            summed = np.add.reduceat(values, starts, axis=1, dtype=np.int32)
            totals[self.slot_input[starts], first : first + CHUNK_ROWS] = summed.T
        return totals * LOG_ODDS_UNIT

    def _decisions(self, inputs: InputMatrix) -> Ints:
        """A byte for each tree and application."""
        both_ways = np.vstack([np.fmax(inputs, -np.inf), np.fmin(inputs, np.inf)])
        decisions = np.zeros((len(self.node_input) // NODES, inputs.shape[1]), dtype=np.uint8)
        for node in reversed(range(NODES)):
            decisions += decisions
            goes_right = both_ways.take(self.node_input[node::NODES], axis=0) > self.node_threshold[node::NODES, None]
            decisions += goes_right.view(np.uint8)
        return decisions

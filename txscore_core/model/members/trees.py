"""Small trees, as tables of their exact Shapley values."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from txscore_core.arrays import Floats, InputMatrix, Ints, opens_run
from txscore_core.model.members.member import LOG_ODDS_UNIT, Member

NODES = 8  # A tree's decisions pack into one byte.


@dataclass(frozen=True)
class Trees(Member):
    """For each tree and each input in it (a slot), that input's Shapley value under every set of decisions."""

    node_input: Ints  # NODES per tree. Inputs whose missing values go right are numbered after the others.
    node_threshold: Floats
    slot_tree: Ints
    slot_input: Ints  # In ascending order.
    slot_values: Ints  # In LOG_ODDS_UNIT. A row per slot; the column has a bit for each node that goes right.

    def contributions(self, inputs: InputMatrix) -> InputMatrix:
        totals, decisions = np.zeros(inputs.shape, dtype=np.int32), self._decisions(inputs)
        for place, trees, offsets in self._slots_by_input:
            np.add.reduce(self.slot_values.take(decisions.take(trees, axis=0) + offsets), out=totals[place])
        return totals * LOG_ODDS_UNIT

    @cached_property
    def _slots_by_input(self) -> list[tuple[int, Ints, Ints]]:
        """Each input that the trees use, its slots' trees, and where those slots start in `slot_values`."""
        offsets = np.arange(len(self.slot_tree))[:, None] * self.slot_values.shape[1]
        edges = pairwise([*np.flatnonzero(opens_run(self.slot_input)).tolist(), len(offsets)])
        return [(self.slot_input[first], self.slot_tree[first:stop], offsets[first:stop]) for first, stop in edges]

    def _decisions(self, inputs: InputMatrix) -> Ints:
        """A byte for each tree and application."""
        both_ways = np.vstack([np.fmax(inputs, -np.inf), np.fmin(inputs, np.inf)])
        decisions = np.zeros((len(self.node_input) // NODES, inputs.shape[1]), dtype=np.uint8)
        for node in reversed(range(NODES)):
            decisions += decisions
            goes_right = both_ways.take(self.node_input[node::NODES], axis=0) > self.node_threshold[node::NODES, None]
            decisions += goes_right.view(np.uint8)
        return decisions

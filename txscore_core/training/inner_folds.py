"""Which of a split's training rows the learners learn from, and which they hold out to check themselves."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from txscore_core.arrays import Flags, Ints, sample_of
from txscore_core.lazy import cached_property
from txscore_core.training.splits import assign_folds

INNER_FOLDS = 5
SAMPLE_ROWS, PILOT_ROWS = 20_000, 5_000
# Defaulters. Further inner folds would add time, and little precision. A scorecard has only a slope to learn from them.
ENOUGH_HELD_OUT = {"blend": 1_200, "scorecard": 400}
# Beyond both of these, more non-defaulters teach the learners next to nothing.
PLENTY_OF_ROWS, PLENTY_PER_DEFAULTER = 15_000, 4


@dataclass(frozen=True)
class InnerFolds:
    """The training rows at the positions `used`; the rest are neither learned from nor held out.

    Folds numbered below `held_out` are whole, so the calibration sees the portfolio as it is.
    """

    used: Ints
    labels: Ints
    clients: Ints
    fold: Ints
    learnable: Flags
    kept: Flags  # False for a defaulter whom the filter took out. Such a row still tests and calibrates.
    held_out: int

    @classmethod
    def deal(cls, labels: Ints, clients: Ints, seed: int, model_type: str = "blend") -> Self:
        scarcer = min(len(np.unique(clients[labels == label])) for label in (0, 1))
        folds = min(INNER_FOLDS, scarcer)
        fold = assign_folds(labels, clients, folds, seed)
        held_out = min(folds, -(-ENOUGH_HELD_OUT[model_type] * folds // scarcer))
        defaulters = int(labels.sum())
        plenty = max(PLENTY_OF_ROWS, PLENTY_PER_DEFAULTER * defaulters)
        luck = np.random.default_rng(seed).random(len(labels))
        learnable = (labels == 1) | (luck * (len(labels) - defaulters) < plenty)
        used = np.flatnonzero(learnable | (fold < held_out))
        return cls(used, labels[used], clients[used], fold[used], learnable[used], np.ones(len(used), bool), held_out)

    def keeping(self, kept: Flags) -> Self:
        return replace(self, learnable=self.learnable & kept, kept=kept)

    @cached_property
    def sample(self) -> Ints:
        """Enough of the learnable rows for a model with few parameters."""
        return sample_of(np.flatnonzero(self.learnable), SAMPLE_ROWS)

    def few(self) -> Self | None:
        """For a pilot: one whole fold to test on, and a sample of the others. `used` has positions in these rows."""
        if np.count_nonzero(self.learnable) < 3 * PILOT_ROWS:
            return None
        bad, good = (np.flatnonzero(self.learnable & (self.fold > 0) & (self.labels == label)) for label in (1, 0))
        defaulters = sample_of(bad, PILOT_ROWS // 4)
        learning = np.append(defaulters, sample_of(good, PILOT_ROWS - len(defaulters)))
        used = np.union1d(learning, np.flatnonzero(self.fold == 0))
        fold = self.fold[used]
        return type(self)(used, self.labels[used], self.clients[used], fold, fold > 0, self.kept[used], 1)

    def held(self) -> list[Ints]:
        return [np.flatnonzero(self.fold == fold) for fold in range(self.held_out)]

    def learning(self) -> list[Flags]:
        """For each held-out fold, the rows that a learner may see."""
        return [self.learnable & (self.fold != fold) for fold in range(self.held_out)]

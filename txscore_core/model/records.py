"""The small records that flows read. This module imports no numerical library."""

from datetime import date
from typing import Literal

from txscore_core.evaluation.records import Record

FINAL = "final"
OUT_OF_TIME = "out-of-time"
FOLD = "fold-"

MODEL_RECORD = "model.json"
MODEL_ARRAYS = "scorecard.npz"
MODEL_TREES = "trees.txt"
MODEL_TREES_WITHOUT_BALANCES = "trees_without_balances.txt"
CHECKSUMS = "checksums.json"
MODEL_FILES = frozenset({MODEL_RECORD, MODEL_ARRAYS, MODEL_TREES, MODEL_TREES_WITHOUT_BALANCES, CHECKSUMS})


class TrainingSummary(Record):
    applications: int
    modelled: int  # Those with transactions before `as_of`.
    defaults: int  # Among the modelled.
    unreadable: int
    unmatched: int  # Their client is in no file.
    unmatched_examples: tuple[str, ...]
    as_of_inferred: bool
    folds: int
    time_cutoff: date | None

    @property
    def splits(self) -> tuple[str, ...]:
        """The subsets of training rows to which the whole procedure is fitted."""
        folds = (f"{FOLD}{number + 1}" for number in range(self.folds))
        return (*folds, *([OUT_OF_TIME] if self.time_cutoff else []), FINAL)

    def lines(self) -> list[str]:
        too_late = self.applications - self.modelled - self.unreadable - self.unmatched
        left_out = {
            f"whose client is in no file (such as {', '.join(self.unmatched_examples)})": self.unmatched,
            "with no transaction before their date": too_late,
            "whose files could not be read": self.unreadable,
        }
        return [
            f"Modelled {self.modelled:,} of {self.applications:,} applications; {self.defaults:,} defaulted.",
            *(f"Left out {count:,} {reason}." for reason, count in left_out.items() if count),
        ]


class Choices(Record):
    """What one run of the procedure settled on."""

    trees: int
    boosters: int  # The trees belong to this many, whose margins are averaged.
    leaves: int
    tree_weight: float
    logistic_weight: float
    filtered: bool
    directions: tuple[Literal[-1, 0, 1], ...]  # The constraint on each input.

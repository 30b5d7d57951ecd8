"""Which applications training uses, and in which splits. This module imports no numerical library."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from txscore_core.errors import private
from txscore_core.records import Record


@dataclass(frozen=True)
class Split:
    """A subset of the training rows to which the whole procedure is fitted."""

    kind: Literal["fold", "out-of-time", "final"]
    fold: int | None = None

    def __str__(self) -> str:
        return self.kind if self.fold is None else f"fold-{self.fold + 1}"


FINAL, OUT_OF_TIME = Split("final"), Split("out-of-time")


class TrainingSummary(Record):
    applications: int
    modelled: int  # Those with transactions before `as_of`.
    defaults: int  # Among the modelled.
    without_outcome: int  # The counts below are of the others.
    unreadable: int
    unreconciled: int
    unmatched: int  # Their client is in no file.
    unmatched_examples: tuple[str, ...]
    as_of_inferred: bool
    folds: int
    time_cutoff: date | None

    @property
    def test_splits(self) -> tuple[Split, ...]:
        """Those with test rows."""
        folds = (Split("fold", number) for number in range(self.folds))
        return (*folds, *([OUT_OF_TIME] if self.time_cutoff else []))

    def lines(self) -> list[str]:
        explained = self.without_outcome + self.unreadable + self.unreconciled + self.unmatched
        left_out = {
            "with no outcome yet": self.without_outcome,
            f"whose client is in no file (such as {private(', '.join(self.unmatched_examples))})": self.unmatched,
            "with no transaction before their date": self.applications - self.modelled - explained,
            "whose files could not be read": self.unreadable,
            "whose balances do not add up": self.unreconciled,
        }
        return [
            f"Modelled {self.modelled:,} of {self.applications:,} applications; {self.defaults:,} defaulted.",
            *(f"Left out {count:,} {reason}." for reason, count in left_out.items() if count),
        ]

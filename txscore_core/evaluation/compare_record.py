"""The content of `compare.json`."""

from datetime import date
from typing import Self

from txscore_core.evaluation.book_record import LoanCounts, Shortfall, Swap, Vintage
from txscore_core.evaluation.facts import Grade
from txscore_core.evaluation.records import Interval, Outcomes, Segment, Verdict
from txscore_core.evaluation.validation_record import Validation
from txscore_core.records import Record


class Contender(Record):
    """What is known of a saved model before it is compared."""

    model_id: str
    grades: list[Grade]
    validation: Verdict
    definition: str | None  # Of default, in its training.
    applications: int  # In its training.

    @classmethod
    def of(cls, found: Validation) -> Self:
        return cls(
            model_id=found.model.model_id,
            grades=found.model.grades,
            validation=found.verdict,
            definition=found.book.definition if found.book else None,
            applications=found.applications,
        )


class ModelResult(Record):
    model: Contender
    result: Segment
    brier: float
    grades: list[Outcomes]


class Migration(Record):
    """The loans that the current model puts in one grade, and the challenger in another or the same."""

    current: str
    challenger: str
    loans: int
    defaults: int


class Comparison(Record):
    promote: bool
    verdict: Verdict
    loans: LoanCounts
    first_as_of: date
    last_as_of: date
    definition: str | None
    current: ModelResult
    challenger: ModelResult
    gain: Interval  # The challenger's AUC less the current model's.
    brier_gain: Interval  # The current model's Brier score less the challenger's, so above 0 is better too.
    migration: list[Migration]
    swaps: list[Swap]
    vintages: list[Vintage]
    shortfall: Shortfall | None

    def lines(self) -> list[str]:
        """A short summary for the terminal."""
        return [f"{self.verdict.headline}.", self.verdict.summary, str(self.loans), *self.verdict.warnings()]

"""What is known of the loans themselves: their vintages, the lender's own score, and what they earned."""

from datetime import date
from typing import Literal

from txscore_core.evaluation.records import DefaultRate, Interval, Segment
from txscore_core.records import Record


class Vintage(Record):
    """The applications of one month, quarter or year, with or without a history."""

    name: str
    applications: int
    without_outcome: int
    defaults: int
    default_rate: Interval | None  # Of those with an outcome.
    mean_pd: float | None  # Of those with an outcome and a PD.
    immature: bool


class Shortfall(Record):
    """The latest loans have far fewer defaults than they should have had."""

    since: date
    loans: int
    defaults: int
    expected: float
    basis: Literal["earlier loans", "the PDs"]

    def __str__(self) -> str:
        return (
            f"Of the {self.loans:,} loans since {self.since}, {self.defaults:,} defaulted, where {self.basis} "
            f"suggest {self.expected:,.0f}. They may be too young to have defaulted."
        )


class Book(Record):
    """Every application in the targets."""

    definition: str | None  # Of default.
    without_outcome: int
    whole: DefaultRate
    modelled: DefaultRate
    left_out: DefaultRate | None  # With an outcome, but no usable history.
    left_out_differ: bool
    shortfall: Shortfall | None


class LoanCounts(Record):
    """How a back-test or a comparison came by its loans. The others add up to the first."""

    given: int
    without_outcome: int
    trained_on: int
    maybe_trained_on: int  # Of the period of a model whose folder does not list its loans.
    unscored: int
    tested: int

    def __str__(self) -> str:
        causes = {
            "that were used in training": self.trained_on,
            "that date from the training period, and may have been used": self.maybe_trained_on,
            "with no outcome yet": self.without_outcome,
            "with no PD": self.unscored,
        }
        left_out = ", ".join(f"{count:,} {cause}" for cause, count in causes.items() if count)
        return f"Tested on {self.tested:,} of {self.given:,} loans." + (f" Left out: {left_out}." if left_out else "")


class Swap(Record):
    """An old score and a new one each approve the same number of loans. They differ in `swapped` of them."""

    approval_rate: float
    approved: int
    swapped: int
    defaults_in: int  # Among those that only the new score approves.
    defaults_out: int
    old_bad_rate: float
    new_bad_rate: float


class Incumbent(Record):
    """The score that the lender uses now, on the modelled applications that have one."""

    column: str
    higher_is_riskier: bool
    applications: int
    auc: Interval
    model_auc: Interval
    combined_auc: Interval
    gain: Interval  # Of both together over the incumbent: what the model adds.
    model_gain: Interval  # Of the model alone over the incumbent.
    adds: bool
    swaps: list[Swap]  # From the incumbent to the model.
    combined_swaps: list[Swap]
    unscored: Segment | None  # The model on those whom the incumbent does not score.


class ProfitPoint(Record):
    """What approving every application up to a PD comes to."""

    pd: float
    approval_rate: float
    exposure: float
    expected_loss: float  # By the PDs.
    expected_profit: float
    loss: float  # By the outcomes.
    profit: Interval


class Profit(Record):
    applications: int  # Those with an exposure, a loss given default and a margin.
    curve: list[ProfitPoint]
    best: ProfitPoint
    best_pd: Interval
    best_approval_rate: Interval
    gain: Interval  # Of the best cut-off over approving everyone.
    held_out_profit: float  # With each fold's cut-off chosen on the other folds.
    break_even_pd: float

"""The content of `baseline.json`, frozen in training, and of `monitor.json`."""

from datetime import date

from pydantic import Field

from txscore_core.evaluation.book_record import LoanCounts, Shortfall, Vintage
from txscore_core.evaluation.facts import Grade
from txscore_core.evaluation.records import Interval, Outcomes, Segment
from txscore_core.records import Record
from txscore_core.settings import MonitorSettings


class Bins(Record):
    """Numbers have a bin up to and including each of the `edges`, and one above.

    Text has a bin for each of the `levels`, and one for other values. A last bin holds missing values.
    """

    edges: tuple[float, ...] = ()
    levels: tuple[str, ...] | None = None

    def __len__(self) -> int:
        return len(self.levels or self.edges) + 2


class InputBaseline(Record):
    name: str
    wording: str
    importance: float  # Its share of all inputs' importance.
    bins: Bins
    shares: list[float]  # Of the training applications, by bin.
    by_day: list[list[int]] | None  # Their counts by day of the month and bin, where the day matters.


class Baseline(Record):
    model_id: str
    applications: int  # Those with a PD.
    effective_size: float  # What they are worth as independent applications.
    definition: str | None = None  # Of default.
    mean_pd: float
    day_shares: list[float]  # By day of the month.
    score: InputBaseline  # Of held-out PDs.
    score_allowance: float  # The PSI between those and the final model's PDs for the same rows.
    shares: dict[str, float]
    inputs: list[InputBaseline]
    auc: Interval
    auc_variance: float
    grades: list[Grade]
    grade_shares: dict[str, float]


class Stability(Record):
    """How far the score, or one input, has moved."""

    name: str
    wording: str
    importance: float
    psi: float
    limit: float
    alert: bool
    same_days: bool  # Whether `training` is of applications made on the batch's days of the month.
    bins: list[str]
    training: list[float]
    batch: list[float]

    def largest_shift(self) -> str:
        name, before, now = max(
            zip(self.bins, self.training, self.batch, strict=True), key=lambda bin_: abs(bin_[2] - bin_[1])
        )
        return f"{name}: {before:.0%} \N{RIGHTWARDS ARROW} {now:.0%}"


class ShareCheck(Record):
    name: str
    wording: str
    training: float
    batch: float
    limit: float
    alert: bool


class RateCheck(Outcomes):
    limit: float  # The highest default rate that fits the PDs.
    alert: bool


class Backtest(Record):
    result: Segment
    original_auc: Interval
    auc_limit: float | None  # The lowest AUC that fits the original. None with too few of one class.
    auc_alert: bool
    overall: RateCheck
    grades: list[RateCheck]
    shortfall: Shortfall | None = None
    definition: str | None = None
    training_definition: str | None = None
    vintages: list[Vintage] = Field(default_factory=list)

    @property
    def alert(self) -> bool:
        return self.auc_alert or any(check.alert for check in (self.overall, *self.grades))


class Monitoring(Record):
    alert: bool
    alerts: list[str]
    model_id: str
    first_as_of: date | None = None
    last_as_of: date | None = None
    applications: int
    scored: int
    training_applications: int
    mean_pd: float | None
    training_mean_pd: float
    shares: list[ShareCheck]
    score: Stability | None  # None, and no inputs, when no application has a PD.
    loans: LoanCounts | None = None  # None unless outcomes were given.
    backtest: Backtest | None
    inputs: list[Stability]  # Those past their limits first, and then by PSI.
    settings: MonitorSettings

    @property
    def headline(self) -> str:
        if self.backtest and self.backtest.alert:
            return "Alert: the model fails its back-test"
        if self.backtest and self.backtest.shortfall:
            return "Alert: the loans look too young for a back-test"
        if self.loans and not self.backtest:
            return "Alert: no loan could be back-tested"
        if self.alert:
            return "Alert: this batch differs from what the model was built on"
        return "No alert: no change beyond the limits was found"

    def lines(self) -> list[str]:
        """A short summary for the terminal."""
        lines = [f"{self.headline}.", *(f"- {alert}" for alert in self.alerts)]
        lines.append(f"Applications: {self.applications:,}, of which {self.scored:,} have a PD")
        if self.score:
            lines.append(
                f"Mean PD {self.mean_pd:.1%} (training {self.training_mean_pd:.1%}); "
                f"score PSI {self.score.psi:.3f} (limit {self.score.limit:.3f})"
            )
        if self.loans and self.backtest:
            lines.append(str(self.loans))
            result = self.backtest.result
            ranking = f", AUC {result.auc:.3f}" if result.auc else ""
            lines.append(
                f"Back-test: {result.default_rate.value:.1%} defaulted{ranking}; "
                f"the AUC in training was {self.backtest.original_auc.value:.3f}"
            )
        return lines

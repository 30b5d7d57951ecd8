"""The content of `metrics.json`. Every figure is measured on rows that its model never saw."""

from datetime import date

from pydantic import ConfigDict, Field

from txscore_core.evaluation.book_record import Book, Incumbent, Profit, Vintage
from txscore_core.evaluation.facts import ModelFacts, Population
from txscore_core.evaluation.model_profile import ModelProfile
from txscore_core.evaluation.records import Interval, Outcomes, Segment, Verdict
from txscore_core.evaluation.understanding import Understanding
from txscore_core.ingest.summary import IngestSummary
from txscore_core.records import Record
from txscore_core.settings import Settings


class Provenance(Record):
    ingest: IngestSummary
    digests: dict[str, str]
    settings: Settings
    versions: dict[str, str]
    note: str = ""  # The user's own words about the data.


class Curves(Record):
    """Points of the ROC and precision-recall curves, from the highest PD down."""

    false_alarm_rate: list[float]
    recall: list[float]
    precision: list[float]


class Cutoff(Record):
    """What approving every application up to a PD would have done."""

    pd: float
    approval_rate: float
    bad_rate: float  # Among the approved.
    defaults_declined: float  # As a share of all defaults.
    repaid_declined: float


class OutOfTime(Record):
    first_as_of: date
    last_as_of: date
    result: Segment


class SingleInput(Record):
    name: str
    wording: str
    auc: float  # What it reaches alone.
    alarm: bool


class FilterEffect(Record):
    auc_unfiltered: Interval
    auc_filtered: Interval
    auc_random: Interval  # With as many defaulters removed at random.
    over_unfiltered: Interval
    over_random: Interval


class Screened(Record):
    """What the filter makes of all defaulters, whether or not the final model uses it."""

    model_config = ConfigDict(extra="ignore")  # Format 1 also listed the furthest defaulters.

    defaulters: int
    removed: int
    mean_pd_kept: float | None
    mean_pd_removed: float | None
    distances: list[float]  # At evenly spaced quantiles.


class AuditGroup(Segment):
    approval_rate: Interval
    approval_ratio: float | None  # To the most approved group's. None for a group too small to compare.
    repaid_approval_rate: float | None  # Among those who went on to repay.


class Audit(Record):
    column: str
    cutoff: Cutoff
    groups: list[AuditGroup]


class Measurements(Record):
    """Everything that the verdict rests on."""

    auc: float
    auc_low: float
    auc_high: float
    gini: float
    gini_low: float
    gini_high: float
    ks: float
    average_precision: float
    brier: float
    brier_without_model: float  # Giving everyone the default rate.
    calibration_slope: Interval | None
    applications: int
    clients: int
    defaults: int
    default_rate: float
    mean_pd: float
    as_of_inferred: bool
    first_as_of: date | None
    last_as_of: date | None
    device: str
    folds: list[Segment]
    out_of_time: OutOfTime | None
    grades: list[Outcomes]
    calibration: list[Outcomes]
    cutoffs: list[Cutoff]
    strongest_inputs: list[SingleInput]
    family_shares: dict[str, float]  # Of the drivers' importance, largest first.
    filter_effect: FilterEffect | None
    screened: Screened | None
    audits: list[Audit]
    population: Population
    model: ModelFacts
    provenance: Provenance
    curves: Curves
    # The rest have defaults, since a model of format 1 lacks them.
    book: Book | None = None
    vintages: list[Vintage] = Field(default_factory=list)
    incumbent: Incumbent | None = None
    profit: Profit | None = None
    understanding: Understanding | None = None
    profile: ModelProfile | None = None

    @property
    def auc_interval(self) -> Interval:
        return Interval(value=self.auc, low=self.auc_low, high=self.auc_high)


class Validation(Measurements):
    verdict: Verdict

    def lines(self) -> list[str]:
        """A short summary for the terminal."""
        lines = [
            f"{self.verdict.headline}.",
            f"AUC {self.auc:.3f} (95% interval {self.auc_low:.3f} to {self.auc_high:.3f}), cross-validated "
            f"on {self.applications:,} applications with {self.defaults:,} defaults",
        ]
        if self.out_of_time and self.out_of_time.result.auc:
            lines.append(f"Out of time: AUC {self.out_of_time.result.auc:.3f}")
        if found := self.incumbent:
            lines.append(f"{found.column}: AUC {found.auc.value:.3f}; together with it, a gain of {found.gain:+z.3f}")
        if self.profit:
            lines.append(f"Most profitable cut-off: PD {self.profit.best_pd:.1%}")
        filter_line = f"Filter: {'used' if self.model.filter.used else 'not used'}"
        if effect := self.filter_effect:
            filter_line += f"; AUC {effect.auc_filtered.value:.3f} with it, {effect.auc_unfiltered.value:.3f} without"
            filter_line += ", in a pilot" if self.model.filter.pilot else ""
        return [*lines, filter_line, f"Device: {self.device}", *self.verdict.warnings()]

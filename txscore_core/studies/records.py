"""What a study finds, as the reports and the flows read it. Imports no learner."""

from typing import Literal

from txscore_core.evaluation.records import Interval, Record, ThresholdMetrics, Tone
from txscore_core.studies.grid import Configuration, Split

# `could be chance`: the 95% interval excludes zero, but not once it allows for the number of comparisons.
Verdict = Literal["better", "worse", "could be chance", "not distinguishable"]


class PortfolioSummary(Record):
    applications: int
    defaulters: int
    without_transactions: int
    vector_kind: str
    vector_columns: int
    categories: tuple[str, ...]


class Result(Record):
    configuration: Configuration
    auc: Interval
    metrics: ThresholdMetrics
    """At a score of one half, over all test rows."""
    fitted: dict[str, int]
    """How often each classifier was fitted: a baseline is chosen fold by fold."""
    parameters: tuple[str, ...]
    """The distinct sets used, as JSON."""
    training_rows: float
    inputs: float


class Gain(Record):
    """A paired difference of AUCs."""

    interval: Interval
    verdict: Verdict


class Leak(Record):
    """An AUC in the honest order of steps, in the source's, and in the source's on shuffled labels."""

    configuration: Configuration
    leak_free: Interval
    as_published: Interval
    shuffled: Interval


class Conclusion(Record):
    headline: str
    tone: Tone
    sentences: list[str]

    def lines(self) -> list[str]:
        return [f"{self.headline}.", *self.sentences]


class Findings(Record):
    portfolio: PortfolioSummary
    split: Split
    conclusion: Conclusion
    results: list[Result]
    leaks: list[Leak]
    notes: list[str]
    """The caps and stand-ins that applied."""


class Effect(Record):
    """A factor's level against its first, averaged over the configurations that have both."""

    factor: str
    level: str
    auc: float
    gain: Gain | None


class ThesisFindings(Findings):
    ranked: list[Result]
    """Leak-free, best first, with down-sampled subsets aggregated."""
    effects: list[Effect]


class Snapshot(Record):
    step: int
    points: list[tuple[float, float]]


class FilterTraining(Record):
    device: str
    radius: float
    distances: list[float]
    """Evenly spaced quantiles."""
    inside: list[bool]
    """For each point of a snapshot, whether it ends in the cluster."""
    snapshots: list[Snapshot]


class FeatureRow(Record):
    """One feature set under the three treatments of defaulters."""

    everyone: Result
    random: Result
    filtered: Result
    over_everyone: Gain
    over_random: Gain


class AutoencoderTable(Record):
    configuration: Configuration
    rows: list[FeatureRow]
    encoder_over_pca: Gain
    removed_share: float
    training: FilterTraining
    """In the first fold."""


class Outlier(Record):
    client_id: str
    removed: int
    screened: int
    distance: float


class PaperFindings(Findings):
    baselines: list[Result]
    chosen: Result
    tables: list[AutoencoderTable]
    sweep: list[Result]
    importances: dict[str, float]
    outliers: list[Outlier]
    """The furthest few, by the first autoencoder."""

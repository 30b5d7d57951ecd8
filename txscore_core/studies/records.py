"""What a study finds, as the reports and the flows read it. Imports no learner."""

from datetime import date

from txscore_core.evaluation.records import Gain, Interval, ThresholdMetrics, Verdict
from txscore_core.records import Record
from txscore_core.studies.grid import Configuration, StudySplit


class PortfolioSummary(Record):
    applications: int
    first_as_of: date | None = None
    last_as_of: date | None = None
    defaulters: int
    without_transactions: int
    without_outcome: int = 0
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
    constant: bool
    """Whether in some fold it gave everyone the same score, and so says nothing of its factors."""
    training_rows: float
    inputs: float


class Leak(Record):
    """An AUC in the honest order of steps, in the source's, and in the source's on shuffled labels."""

    configuration: Configuration
    leak_free: Interval
    as_published: Interval
    shuffled: Interval


class StudyFindings(Record):
    portfolio: PortfolioSummary
    split: StudySplit
    verdict: Verdict
    sentences: list[str]
    """What follows the verdict's summary."""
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


class ThesisFindings(StudyFindings):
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


class PaperFindings(StudyFindings):
    baselines: list[Result]
    chosen: Result
    tables: list[AutoencoderTable]
    sweep: list[Result]
    importances: dict[str, float]
    outliers: list[Outlier]
    """The furthest few, by the first autoencoder."""

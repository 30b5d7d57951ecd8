"""Small results that several records share. Imports nothing heavy, so a cached run can read them."""

from collections.abc import Iterable
from typing import Literal, Self

from txscore_core.records import Record

Tone = Literal["good", "warn", "bad", "plain"]
# `could be chance`: the 95% interval excludes zero, but not once it allows for the number of comparisons.
Judgement = Literal["better", "worse", "could be chance", "not distinguishable"]


class Caveat(Record):
    tone: Tone
    text: str


class Verdict(Record):
    """What a report opens with."""

    headline: str
    tone: Tone
    summary: str
    caveats: list[Caveat]  # Gravest first.

    @classmethod
    def of(cls, headline: str, tone: Tone, summary: str, caveats: Iterable[Caveat]) -> Self:
        """Good news is qualified by any warning."""
        ranked = sorted(caveats, key=lambda caveat: ("bad", "warn", "plain").index(caveat.tone))
        if tone == "good" and ranked and ranked[0].tone != "plain":
            headline, tone = f"{headline}, with warnings", "warn"
        return cls(headline=headline, tone=tone, summary=summary, caveats=ranked)

    def warnings(self) -> list[str]:
        return [f"Warning: {caveat.text}" for caveat in self.caveats if caveat.tone != "plain"]


class Interval(Record):
    """An estimate with its 95% confidence interval."""

    value: float
    low: float
    high: float

    @classmethod
    def around(cls, value: float, margin: float) -> Self:
        return cls(value=value, low=value - margin, high=value + margin)

    def excludes(self, value: float) -> bool:
        return not self.low <= value <= self.high

    def __format__(self, spec: str) -> str:
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"


class Gain(Record):
    """A paired difference of AUCs."""

    interval: Interval
    judgement: Judgement


class DefaultRate(Record):
    name: str
    applications: int
    defaults: int
    default_rate: Interval


class Outcomes(DefaultRate):
    """What was predicted for a set of applications, and what happened."""

    mean_pd: float
    p_value: float  # Of the Jeffreys test: small when the PDs are too low.


class Segment(Outcomes):
    """Outcomes, and how well the PDs rank within the set. None where it lacks one class."""

    auc: Interval | None
    calibration_slope: Interval | None


class ThresholdMetrics(Record):
    """How yes/no predictions fare. A default is the positive class."""

    true_positives: int
    false_positives: int
    true_negatives: int
    false_negatives: int
    recall: float
    specificity: float
    precision: float
    accuracy: float
    balanced_accuracy: float
    type_1_error: float  # The share of non-defaulters who are flagged.
    type_2_error: float  # The share of defaulters who are missed.
    weighted_f1: float

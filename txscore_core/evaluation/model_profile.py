"""What a model does with its inputs: their bands beside the defaults in them, and the reasons that it gives."""

from txscore_core.evaluation.records import Interval
from txscore_core.records import Record


class InputBand(Record):
    """The values above `lower`, up to and including `upper`; None is no limit. Or else the missing values."""

    label: str
    lower: float | None
    upper: float | None
    missing: bool
    applications: int
    defaults: int
    default_rate: Interval | None  # None, like the next two, for an empty band.
    mean_pd: float | None  # Cross-validated.
    own_pd: float | None  # The portfolio's default rate, moved by this input's contribution alone.
    points: int | None  # In a scorecard.


class InputShape(Record):
    name: str
    wording: str
    reason_code: str
    bands: list[InputBand]


class ReasonFrequency(Record):
    code: str
    wording: str
    first: float  # The share of declines that have it as their first reason.
    anywhere: float


class ModelProfile(Record):
    is_scorecard: bool
    shapes: list[InputShape]  # The leading inputs first. A scorecard has all of its characteristics here.
    declined_share: float  # The riskiest applications, whose reasons are counted.
    reasons: list[ReasonFrequency]

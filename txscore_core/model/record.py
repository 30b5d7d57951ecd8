"""The schema of model.json. A change here needs a line in `migrations`."""

from txscore_core.features.catalogue import Direction
from txscore_core.features.inputs import InputPlan
from txscore_core.model.scale import PointsScale
from txscore_core.records import Record


class MemberRecord(Record):
    kind: str  # A key of MEMBERS.
    weight: float
    summary: str  # For the report.


class BlendRecord(Record):
    """The log-odds of default are the intercept and the weighted sum of the members' margins."""

    intercept: float
    members: dict[str, MemberRecord]
    directions: tuple[Direction, ...]  # The only way that each input may move risk.
    filtered: bool  # Whether it learned without the defaulters that the filter removed.


class ThinFile(Record):
    """A history with fewer days or transactions than these has the status `thin`."""

    days: int
    transactions: int


class ModelRecord(Record):
    kept_id: str | None = None  # The id that a model of an older format was validated under.
    scale: PointsScale
    thin: ThinFile
    blends: tuple[BlendRecord, ...]  # The main one, then any for applicants without balances.
    plan: InputPlan

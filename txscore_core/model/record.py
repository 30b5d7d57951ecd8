"""The schema of model.json. A change here needs a line in `migrations`."""

from typing import Literal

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
    floor: float  # No PD is lower. Above zero, the sum is the log-odds of the risk beyond it.
    members: dict[str, MemberRecord]
    # The inputs that its members read, the best-evidenced first, and the only way that each may move risk.
    directions: dict[str, Direction]
    filtered: bool  # Whether it learned without the defaulters that the filter removed.


class ThinFile(Record):
    """A history with fewer days or transactions than these has the status `thin`."""

    days: int
    transactions: int
    needs_balances: bool  # Likewise one without balances, where training rows mostly had them.


class ModelRecord(Record):
    kept_id: str | None = None  # The id that a model of an older format was validated under.
    model_type: Literal["blend", "scorecard"]
    scale: PointsScale
    thin: ThinFile
    blends: tuple[BlendRecord, ...]  # The main one, then any for applicants without balances.
    plan: InputPlan

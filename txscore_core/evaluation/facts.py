"""What the validation needs to be told about the model, its population and its inputs."""

from typing import Literal

from txscore_core.records import Record


class Driver(Record):
    """One of the model's inputs."""

    name: str
    wording: str
    family: str
    importance: float  # Its mean absolute contribution to the log-odds.
    direction: Literal[-1, 0, 1] = 0  # The only way that risk may move as the input rises; 0 is either.
    reason_code: str = ""


class Grade(Record):
    name: str
    pd_low: float
    pd_high: float


class FilterFacts(Record):
    mode: Literal["auto", "always", "never"]
    used: bool  # In the final model.
    folds_used: int
    pilot: bool = False  # Whether, in some folds, the arms were only pilots.
    radius: float | None = None
    device: str | None = None
    note: str = ""


class ModelFacts(Record):
    model_id: str
    choices: dict[str, str]
    drivers: list[Driver]
    grades: list[Grade]  # Best first.
    filter: FilterFacts


class Population(Record):
    as_of_inferred: bool
    statuses: dict[str, int]  # Every labelled application, by its score's status.
    transactions_used: int  # Summed over applications, like the next, so a repeat client's count again.
    later_transactions: int = 0  # Dated on or after `as_of`.
    clients_without_application: int

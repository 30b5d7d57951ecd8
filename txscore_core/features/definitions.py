"""What a model's inputs mean. A model saves this as data, so that a later release builds them as it was trained on."""

from collections.abc import Mapping
from typing import Any, Self

from txscore_core.arrays import Flags
from txscore_core.categories.categoriser import Categoriser
from txscore_core.categories.past import Past, has_role
from txscore_core.categories.streams import LONGEST_CYCLE
from txscore_core.records import Record
from txscore_core.settings.features import FeatureSettings, Role

DEFINITIONS_FILE = "features.json"


class FeatureRules(Record):
    """No field has a default: a migration must say what an older model meant. A window's length is in its name."""

    not_income: tuple[Role, ...]  # Money in with one of these roles.
    not_spending: tuple[Role, ...]
    finds_patterns: bool  # Recurring streams and own transfers. Streams are then measured in whole cycles.
    evens_out_cycles: bool  # Funds "now" are the last 30 days' average, and only a standing debt counts as owed.
    skips_unobserved: bool  # Days that no statement covers are left out, as are those up to a mistyped date.
    pools_income: bool  # Income counts under the category `other`, which has no input, so its source does not show.
    deficit_margin: float  # Someone who spends what they earn is over it in every other month, by chance.
    opening_days: int  # A new account's first days, in which a low balance says nothing.
    least_recency: int  # More days than any pay cycle has, so that the day of the month does not show.

    def is_income(self, past: Past) -> Flags:
        return (past.amount > 0) & ~has_role(past.role, *self.not_income)


CURRENT = FeatureRules(
    not_income=("loan", "transfer", "gambling", "refund", "repayment", "penalty", "collections"),
    not_spending=("transfer", "refund"),
    finds_patterns=True,
    evens_out_cycles=True,
    skips_unobserved=True,
    pools_income=True,
    deficit_margin=0.1,
    opening_days=30,
    least_recency=LONGEST_CYCLE,
)


class FeatureDefinitions:
    def __init__(self, rules: FeatureRules, categoriser: Categoriser) -> None:
        self.rules, self.categoriser = rules, categoriser

    @classmethod
    def of(cls, source: "FeatureSettings | FeatureDefinitions") -> "FeatureDefinitions":
        """From settings, the definitions that a new model gets."""
        return cls(CURRENT, Categoriser.from_settings(source)) if isinstance(source, FeatureSettings) else source

    @property
    def key(self) -> Any:
        return self.rules, self.categoriser.fingerprint

    def files(self) -> dict[str, bytes]:
        return {DEFINITIONS_FILE: self.rules.model_dump_json(indent=1).encode(), **self.categoriser.to_files()}

    @classmethod
    def load(cls, files: Mapping[str, bytes]) -> Self:
        return cls(FeatureRules.model_validate_json(files[DEFINITIONS_FILE]), Categoriser.from_files(files))

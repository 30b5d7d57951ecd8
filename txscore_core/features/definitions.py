"""What a model's inputs mean. A model saves this as data, so that a later release builds them as it was trained on."""

import json
from collections.abc import Mapping
from typing import Self

from txscore_core.categories.categoriser import Categoriser
from txscore_core.records import Record
from txscore_core.settings.features import FeatureSettings, Role

DEFINITIONS_FILE = "features.json"


class FeatureDefinitions(Record):
    """No field has a default: a migration must say what an older model meant. A window's length is in its name."""

    categoriser: Categoriser
    not_income: tuple[Role, ...]  # Money in with one of these roles.
    not_spending: tuple[Role, ...]

    @classmethod
    def of(cls, settings: FeatureSettings) -> Self:
        """The definitions that a new model gets."""
        categoriser = Categoriser.from_settings(settings)
        return cls(categoriser=categoriser, not_income=("loan", "transfer", "gambling"), not_spending=("transfer",))

    def files(self) -> dict[str, bytes]:
        return {
            DEFINITIONS_FILE: self.model_dump_json(indent=1, exclude={"categoriser"}).encode(),
            **self.categoriser.to_files(),
        }

    @classmethod
    def load(cls, files: Mapping[str, bytes]) -> Self:
        return cls(categoriser=Categoriser.from_files(files), **json.loads(files[DEFINITIONS_FILE]))

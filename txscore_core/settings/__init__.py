"""The settings file's schema, which is also the dashboard's run form."""

import tomllib
from pathlib import Path
from typing import Self

from pydantic import Field, ValidationError

from txscore_core.errors import InputError
from txscore_core.settings.base import Section
from txscore_core.settings.features import FeatureSettings
from txscore_core.settings.filter import FilterSettings
from txscore_core.settings.input import InputSettings
from txscore_core.settings.model import ModelSettings
from txscore_core.settings.monitor import MonitorSettings
from txscore_core.settings.study import StudySettings

__all__ = [
    "FeatureSettings",
    "FilterSettings",
    "InputSettings",
    "ModelSettings",
    "MonitorSettings",
    "Settings",
    "StudySettings",
]


class Settings(Section):
    """Everything that can be set. Each section's defaults suit most portfolios."""

    seed: int = Field(0, ge=0, lt=2**31)
    """Seeds the folds and every learner."""
    input: InputSettings = InputSettings()
    features: FeatureSettings = FeatureSettings()
    filter: FilterSettings = FilterSettings()
    model: ModelSettings = ModelSettings()
    study: StudySettings = StudySettings()
    monitor: MonitorSettings = MonitorSettings()

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            return cls.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
        except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError, ValidationError) as error:
            raise InputError(f"{path}: {error}") from error

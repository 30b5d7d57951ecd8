"""The settings file's schema, which is also the dashboard's run form."""

import tomllib
from pathlib import Path
from typing import Self

from pydantic import Field, ValidationError
from pydantic_core import ErrorDetails

from txscore_core.errors import InputError
from txscore_core.settings.base import Section
from txscore_core.settings.features import FeatureSettings
from txscore_core.settings.filter import FilterSettings
from txscore_core.settings.input import InputSettings
from txscore_core.settings.model import ModelSettings, ReasonSettings
from txscore_core.settings.monitor import MonitorSettings
from txscore_core.settings.operating import CacheSettings, ComputeSettings, Schedule, ServeSettings
from txscore_core.settings.policy import PolicySettings
from txscore_core.settings.profit import ProfitSettings
from txscore_core.settings.study import StudySettings

__all__ = [
    "FeatureSettings",
    "FilterSettings",
    "InputSettings",
    "ModelSettings",
    "MonitorSettings",
    "PolicySettings",
    "ProfitSettings",
    "ReasonSettings",
    "Schedule",
    "Settings",
    "SettingsFile",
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
    policy: PolicySettings = PolicySettings()
    profit: ProfitSettings = ProfitSettings()
    reasons: ReasonSettings = ReasonSettings()
    study: StudySettings = StudySettings()
    monitor: MonitorSettings = MonitorSettings()
    compute: ComputeSettings = ComputeSettings()
    cache: CacheSettings = CacheSettings()

    @staticmethod
    def load(path: str | Path) -> "Settings":
        """The settings in a TOML file."""
        return SettingsFile.read(Path(path)).for_runs()


class SettingsFile(Settings):
    """The settings of runs, and what only `txscore serve` reads."""

    serve: ServeSettings = ServeSettings()
    schedule: list[Schedule] = Field(default_factory=list)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
        except ValidationError as error:
            faults = (f"  {'.'.join(map(str, fault['loc']))}: {_explain(fault)}" for fault in error.errors())
            raise InputError("\n".join([f"{path} has settings that cannot be used:", *faults])) from error
        except (OSError, ValueError) as error:
            raise InputError(f"{path} cannot be read as TOML in UTF-8: {error}") from error

    def for_runs(self) -> Settings:
        return Settings(**{name: getattr(self, name) for name in Settings.model_fields})


def _explain(fault: ErrorDetails) -> str:
    return "no such setting (docs/settings.md lists them)" if fault["type"] == "extra_forbidden" else fault["msg"]

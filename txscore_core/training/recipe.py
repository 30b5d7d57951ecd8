"""The settings that decide what is fitted, and no others: they are part of a stored fit's key."""

from typing import Literal, Self

from txscore_core.records import Record
from txscore_core.settings import FeatureSettings, Settings


class Recipe(Record):
    seed: int
    filter_mode: Literal["auto", "always", "never"]
    max_categories: int
    features: FeatureSettings

    @classmethod
    def of(cls, settings: Settings) -> Self:
        model, mode = settings.model, settings.filter.mode
        return cls(
            seed=settings.seed, filter_mode=mode, max_categories=model.max_categories, features=settings.features
        )

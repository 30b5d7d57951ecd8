"""The settings that decide what is fitted, and no others: they are part of a stored fit's key."""

from typing import Literal, Self

from txscore_core.model.scale import PointsScale
from txscore_core.records import Record
from txscore_core.settings import FeatureSettings, ModelSettings, Settings


class Recipe(Record):
    seed: int
    filter_mode: Literal["auto", "always", "never"]
    max_categories: int
    features: FeatureSettings
    model_type: Literal["blend", "scorecard"]
    exclude: tuple[str, ...]
    directions: dict[str, str]
    money_columns: tuple[str, ...] | None
    scale: PointsScale | None  # For a scorecard, which is rounded to it.

    @classmethod
    def of(cls, settings: Settings) -> Self:
        model = settings.model
        return cls(
            seed=settings.seed,
            filter_mode=settings.filter.mode,
            features=settings.features,
            model_type=model.type,
            scale=scale_of(model) if model.type == "scorecard" else None,
            **model.model_dump(include={"max_categories", "exclude", "directions", "money_columns"}),
        )


def scale_of(settings: ModelSettings) -> PointsScale:
    return PointsScale(**settings.model_dump(include=set(PointsScale.model_fields)))

"""The `[profit]` section."""

from typing import Annotated

from pydantic import Field

from txscore_core.settings.base import Section

HIGHEST = {"exposure": 1e12, "loss_given_default": 1, "margin": 2}


class ProfitSettings(Section):
    """What a loan earns or loses. Each entry is a number, or the name of a column of the targets."""

    exposure: Annotated[float, Field(gt=0, le=HIGHEST["exposure"], strict=True)] | str | None = None
    """The amount lent. Unset: the column `exposure`, or else 1."""
    loss_given_default: Annotated[float, Field(ge=0, le=HIGHEST["loss_given_default"], strict=True)] | str | None = None
    """The share of the exposure that a default loses, such as 0.6. Unset: the column of this name."""
    margin: Annotated[float, Field(ge=0, le=HIGHEST["margin"], strict=True)] | str | None = None
    """The share of the exposure that a repaid loan earns over its life, after costs. Unset: the column `margin`."""

    def columns(self) -> dict[str, str]:
        return {name: value for name, value in self if isinstance(value, str)}

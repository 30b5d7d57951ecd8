"""The `[filter]` section."""

from typing import Literal

from txscore_core.settings.base import Section


class FilterSettings(Section):
    """The autoencoder that takes unpredictable defaulters out of the training rows."""

    mode: Literal["auto", "always", "never"] = "auto"
    """`auto` keeps the filter only where it wins on training folds."""

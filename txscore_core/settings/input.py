"""The `[input]` section."""

from txscore_core.settings.base import Section


class InputSettings(Section):
    """Input settings."""

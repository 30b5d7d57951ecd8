"""The `[model]` section."""

from txscore_core.settings.base import Section


class ModelSettings(Section):
    """Model settings."""

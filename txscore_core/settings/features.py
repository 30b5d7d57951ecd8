"""The `[features]` section."""

from txscore_core.settings.base import Section


class FeatureSettings(Section):
    """Feature settings."""

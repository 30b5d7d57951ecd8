"""The `[monitor]` section."""

from txscore_core.settings.base import Section


class MonitorSettings(Section):
    """Monitor settings."""

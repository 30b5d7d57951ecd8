"""The `[study]` section."""

from txscore_core.settings.base import Section


class StudySettings(Section):
    """Study settings."""

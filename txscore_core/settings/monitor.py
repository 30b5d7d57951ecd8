"""The `[monitor]` section."""

from pydantic import Field

from txscore_core.settings.base import Section


class MonitorSettings(Section):
    """When a batch raises an alert. A change must be beyond chance and large enough to matter."""

    false_alert_rate: float = Field(0.05, ge=0.0001, le=0.5)
    """The most often that an unchanged population may raise an alert, over all checks together."""
    min_psi: float = Field(0.05, ge=0, le=10)
    """The score or an input never alerts below this PSI, however large the batch."""
    min_share_rise: float = Field(0.02, ge=0, le=1)
    """Thin files, unscored applications and unknown categories never alert on a smaller rise."""

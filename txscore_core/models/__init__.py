"""From features to a calibrated scoring model, and from that model to scores with reasons."""

from typing import TYPE_CHECKING

from txscore_core.lazy import lazy_exports

if TYPE_CHECKING:
    from txscore_core.models.procedure import fit_model
    from txscore_core.models.scoring import ScoringModel

__all__ = ["ScoringModel", "fit_model"]

__getattr__ = lazy_exports(__name__, {"ScoringModel": "scoring", "fit_model": "procedure"})

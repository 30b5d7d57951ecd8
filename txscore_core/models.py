"""What users import to fit a model and to score with one. The code is in `model/` and `training/`."""

from typing import TYPE_CHECKING

from txscore_core.lazy import lazy_exports

if TYPE_CHECKING:
    from txscore_core.model.scoring import ScoringModel
    from txscore_core.training.pipeline import fit_model

__all__ = ["ScoringModel", "fit_model"]

__getattr__ = lazy_exports(
    __name__, {"ScoringModel": "txscore_core.model.scoring", "fit_model": "txscore_core.training.pipeline"}
)

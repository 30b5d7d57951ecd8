"""The two published experiments, as grids over one engine. The steps and their learners load on use."""

from typing import TYPE_CHECKING

from txscore_core.lazy import lazy_exports

if TYPE_CHECKING:
    from txscore_core.studies.steps import conclude, fit, plan, represent

__all__ = ["conclude", "fit", "plan", "represent"]
__getattr__ = lazy_exports(__name__, dict.fromkeys(__all__, ".steps"))

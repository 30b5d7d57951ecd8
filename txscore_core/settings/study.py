"""The `[study]` section."""

from typing import Annotated, Literal, get_args
from unicodedata import normalize

from pydantic import AfterValidator, Field

from txscore_core.settings.base import Section
from txscore_core.settings.filter import Regularizer

Parameters = dict[str, int | float | str | list[int]]


def _ordered(window: tuple[float, float]) -> tuple[float, float]:
    if not 0 < window[0] <= window[1] < 1:
        raise ValueError("a window is [smallest share, largest share], both between 0 and 1")
    return window


Window = Annotated[tuple[float, float], AfterValidator(_ordered)]
# Spelled as the ledger spells it.
Category = Annotated[str, AfterValidator(lambda name: normalize("NFKC", name).strip().lower())]


class StudySettings(Section):
    """The two published studies. The autoencoder itself is set in `[filter]`."""

    split: Literal["folds", "holdout"] = "folds"
    """Cross-validation, or the source's one split: 80/20 in the thesis, 70/30 in the paper."""
    folds: int = Field(5, ge=2, le=20)
    """Folds of the cross-validation."""
    classifiers: tuple[str, ...] = ()
    """The classifiers to compare. Empty: those of the source."""
    parameters: dict[str, Parameters] = Field({})
    """Per classifier, values that replace its defaults and are left out of the grid search."""

    grid_search: bool = False
    """`study classifiers`: tune each classifier on inner folds. `study autoencoder` always does."""
    resampling: tuple[Literal["none", "up", "down"], ...] = Field(("none", "up", "down"), min_length=1)
    """`study classifiers`: the ways of balancing the training rows."""
    subsets: int = Field(7, ge=1, le=50)
    """`study classifiers`: the most down-sampled subsets; fewer where the non-defaulters run out."""
    income_categories: tuple[Category, ...] = ()
    """`study classifiers`: what counts as income. Empty: the thesis's `income`, else all money in."""
    expense_categories: tuple[Category, ...] = ()
    """`study classifiers`: what is divided by income. Empty: the thesis's 32, else all money out."""

    regularizers: tuple[Regularizer, ...] = Field(get_args(Regularizer), min_length=1)
    """`study autoencoder`: the regularisers to compare."""
    windows: tuple[Window, ...] = Field(((0.2, 0.8), (0.5, 0.89)), min_length=1)
    """`study autoencoder`: the smallest and largest share of defaulters that the cluster may hold."""
    sweep: tuple[Annotated[int, Field(ge=1)], ...] = tuple(range(2, 16))
    """`study autoencoder`: latent widths to try, with the first regulariser and window."""

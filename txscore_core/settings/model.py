"""The `[model]` section."""

from itertools import pairwise
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from txscore_core.settings.base import Section


def _ascending(limits: tuple[float, ...]) -> tuple[float, ...]:
    if any(low >= high for low, high in pairwise((0, *limits, 1))):
        raise ValueError("the PDs must rise, and lie between 0 and 1")
    return limits


class ModelSettings(Section):
    """What the model may use, how it is validated, and how its PDs become points, grades and statuses."""

    type: Literal["blend", "scorecard"] = "blend"
    """A `scorecard` can be redone by hand. The `blend` usually ranks a little better."""
    exclude: tuple[str, ...] = ()
    """Inputs, features, families or categories that the model must not use."""
    directions: dict[str, Literal["riskier", "safer"]] = {}  # noqa: RUF012
    """What a higher value of an input, feature, family or column means, such as `bureau_score = "safer"`."""
    money_columns: tuple[str, ...] | None = None
    """The used columns that are sums of money. Unset, those named like one, such as `loan_amount`."""
    allow_protected: tuple[str, ...] = ()
    """Columns that the model may use although they look like a protected attribute, such as age."""
    folds: int = Field(5, ge=2, le=20)
    """Folds of the cross-validation."""
    max_categories: int = Field(64, ge=0, le=2000)
    """The most categories with inputs of their own. Rarer ones count in totals and roles."""
    base_points: float = Field(600, ge=0, le=10_000)
    """The points at the base odds."""
    base_odds: float = Field(50, gt=0, le=10_000)
    """Repaid loans per default at the base points."""
    points_to_double: float = Field(20, gt=0, le=1000)
    """The points that double the odds of repayment."""
    grade_limits: Annotated[tuple[float, ...], AfterValidator(_ascending)] = Field(
        (0.01, 0.025, 0.05, 0.1, 0.2, 0.4), min_length=1, max_length=25
    )
    """The PDs at which grades A, B, C and so on end. The last grade runs to 1."""
    thin_days: int = Field(60, ge=0)
    """A history of fewer days has the status `thin`."""
    thin_transactions: int = Field(5, ge=0)
    """A history of fewer transactions has the status `thin`."""


class ReasonSettings(Section):
    """What customers are told."""

    wording: dict[str, Annotated[str, Field(min_length=1)]] = {}  # noqa: RUF012
    """Your own wording for a reason code, such as `gambling = "Dépenses de jeux d'argent"`."""

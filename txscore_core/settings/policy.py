"""The `[policy]` section."""

from typing import Literal, Self

from pydantic import Field, model_validator

from txscore_core.settings.base import Section

Limit = float | str | None
COMPARISONS = ("below", "at_most", "above", "at_least")


class PolicyRule(Section):
    """Declines or refers whoever has an input beyond a limit. A limit is a number, or the name of another input."""

    input: str = Field(min_length=1)
    """A column of `txscore features`, such as `monthly_income`, or a column of the applications file."""
    below: Limit = None
    at_most: Limit = None
    above: Limit = None
    at_least: Limit = None
    times: float = 1
    """Multiplies the limit: `above = "monthly_income"` with `times = 0.3` is above 30% of income."""
    decision: Literal["decline", "refer"] = "decline"
    reason: str = Field(min_length=1)
    """The words for the applicant."""
    code: str | None = Field(None, min_length=1)
    """The reason's code. Unset, it is `policy_` and the input's name."""

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if not self.limits:
            raise ValueError(f"a rule needs a limit: {', '.join(COMPARISONS)}")
        highs, lows = (
            [limit for limit in pair if isinstance(limit, float)]
            for pair in ((self.below, self.at_most), (self.above, self.at_least))
        )
        if highs and lows and min(highs) < max(lows):
            raise ValueError("nothing is within both limits. For values outside a range, write a rule for each end")
        return self

    @property
    def limits(self) -> dict[str, float | str]:
        return {name: limit for name in COMPARISONS if (limit := getattr(self, name)) is not None}


class PolicySettings(Section):
    """Turns scores into decisions. Whoever has no sound score is referred to an underwriter."""

    approve_below: float | None = Field(None, ge=0, le=1)
    """A PD below this is approved, unless a rule applies."""
    decline_from: float | None = Field(None, ge=0, le=1)
    """A PD of this or more is declined, and one between the two cut-offs is referred. Unset, none lies between."""
    rules: tuple[PolicyRule, ...] = ()

    @model_validator(mode="after")
    def _has_a_cut_off(self) -> Self:
        if self.rules and not self.cut_offs:
            raise ValueError("rules need a cut-off too: set approve_below, or set it to 1 to go by the rules alone")
        if self.cut_offs and self.cut_offs[0] > self.cut_offs[1]:
            raise ValueError("approve_below must not exceed decline_from")
        return self

    @property
    def cut_offs(self) -> tuple[float, float] | None:
        """Where the band to refer begins and ends, or None if there is no policy."""
        given = [limit for limit in (self.approve_below, self.decline_from) if limit is not None]
        return (given[0], given[-1]) if given else None

    @property
    def inputs(self) -> list[str]:
        named = (name for rule in self.rules for name in (rule.input, *rule.limits.values()))
        return list(dict.fromkeys(name for name in named if isinstance(name, str)))

"""Reasons in words."""

import math
from collections.abc import Sequence

from txscore_core.features.catalogue import MOST, Input, Unit
from txscore_core.features.per_category import LONG_AGO
from txscore_core.model.reasons import NO_REASON, Reasons


def sentences(reasons: Reasons, inputs: Sequence[Input]) -> list[list[str | None]]:
    """A list for each rank of reason, with an entry per application."""
    cited = {place: inputs[place] for place in set(reasons.inputs.ravel().tolist())}
    endings = {place: f" (typical: {in_words(each.typical, each.unit)})" for place, each in cited.items()}

    def sentence(place: int, value: float) -> str:
        return f"{cited[place].wording.rstrip(',')}: {in_words(value, cited[place].unit)}{endings[place]}"

    return [
        [None if place == NO_REASON else sentence(place, value) for place, value in zip(*rank, strict=True)]
        for rank in zip(reasons.inputs.tolist(), reasons.values.tolist(), strict=True)
    ]


def in_words(value: float, unit: Unit) -> str:
    if math.isnan(value):
        return "not available"
    if unit == "flag":
        return "yes" if value else "no"
    if unit == "recency" and value >= LONG_AGO:
        return "a year or more, or never"
    if unit in ("days", "recency"):
        return "1 day" if value == 1 else f"{value:,.0f} days"
    if unit == "share":
        if abs(value) >= MOST:  # Where a ratio is capped, as spending is over no income at all.
            return f"{MOST:,.0%} or more" if value > 0 else f"{-MOST:,.0%} or less"
        return _number(100 * value, 10) + "%"
    return _number(value, 100)


def _number(value: float, whole_from: float) -> str:
    """Whole when large, and otherwise to as many significant digits as `whole_from` has."""
    if abs(value) >= whole_from:
        return f"{value:,.0f}"
    return f"{round(value, 4) + 0.0:.{len(str(whole_from))}g}"

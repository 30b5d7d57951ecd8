"""Reasons in words: a code, a sentence for the customer, and the figure behind it for the analyst."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from txscore_core.arrays import Floats, Ints
from txscore_core.categories.streams import LONGEST_CYCLE
from txscore_core.features.catalogue import Unit
from txscore_core.features.per_category import LONG_AGO
from txscore_core.model.reason_codes import customer_wording
from txscore_core.model.reasons import LARGEST_SHARE, NO_REASON, REASONS, Cited, Ground

FIGURES, CODES, WORDINGS = (
    tuple(f"{name}_{rank + 1}" for rank in range(REASONS)) for name in ("reason", "reason_code", "reason_wording")
)


class ReasonColumns:
    """Collects what is cited, one blend's applications at a time."""

    def __init__(self, applications: int, edits: Mapping[str, str]) -> None:
        self._texts = np.full((3, REASONS, applications), None)
        self._edits = edits

    def add(self, rows: Ints, cited: Cited, grounds: Sequence[Ground], points_per_log_odds: float | None) -> None:
        """With `points_per_log_odds`, a figure ends with the points that it lost and not with the typical value."""
        for place in np.unique(cited.grounds[cited.grounds != NO_REASON]):
            ground, where = grounds[place], np.divmod(np.flatnonzero(cited.grounds == place), len(rows))
            lost = None if points_per_log_odds is None else cited.contributions[where] * points_per_log_odds
            figures, codes, wordings = self._texts
            cells = where[0], rows[where[1]]
            figures[cells] = _figures(ground, cited.values[where], lost)
            codes[cells], wordings[cells] = ground.reason.code, customer_wording(ground.reason, self._edits)

    def columns(self, names: tuple[str, ...]) -> list[pl.Series]:
        texts = self._texts[(FIGURES, CODES, WORDINGS).index(names)]
        return [pl.Series(name, rank.tolist(), pl.String) for name, rank in zip(names, texts, strict=True)]


def _figures(ground: Ground, values: Floats, points_lost: Floats | None) -> list[str]:
    wording, unit = ground.input.wording.rstrip(","), ground.input.unit
    typical, (low, high) = (in_words(ground.input.typical, unit), (in_words(each, unit) for each in ground.input.usual))
    either = f"typical: {typical}", f"typical: {low} to {high}"
    endings = [either[at] for at in (values == ground.input.typical).tolist()]
    if points_lost is not None:
        endings = [f"points lost: {points:.0f}" for points in points_lost.tolist()]
    return [f"{wording}: {in_words(value, unit)} ({end})" for value, end in zip(values.tolist(), endings, strict=True)]


def in_words(value: float, unit: Unit) -> str:
    if math.isnan(value):
        return "not available"
    if unit == "flag":
        return "yes" if value else "no"
    if unit == "recency" and value >= LONG_AGO:
        return "a year or more, or never"
    if unit == "recency" and value == LONGEST_CYCLE:  # Anything more recent is counted as that.
        return f"{LONGEST_CYCLE} days or less"
    if unit in ("days", "recency"):
        days = "years" if value < -2 * LONG_AGO else "1 day" if round(abs(value)) == 1 else f"{abs(value):,.0f} days"
        return f"none, and owes {days} of it" if value < 0 else days  # Of spending, covered by a negative balance.
    if unit == "share":
        if abs(value) >= LARGEST_SHARE:
            return "more than ten times over" if value > 0 else "negative, more than ten times over"
        return _number(100 * value, 10) + "%"
    return _number(value, 100 if unit == "money" or abs(value) >= 10 else 10)


def band_in_words(lower: float | None, upper: float | None, unit: Unit) -> str:
    """Limits are given in full, so that a validator can tell which band a value is in."""

    def limit(value: float) -> str:
        return f"{100 * value:,.7g}%" if unit == "share" else f"{value:,.12g}"

    days = " days" if unit in ("days", "recency") else ""
    if lower is None:
        return "any" if upper is None else "no" if unit == "flag" else f"up to {limit(upper)}{days}"
    if upper is None:
        return "yes" if unit == "flag" else f"over {limit(lower)}{days}"
    return f"over {limit(lower)}, up to {limit(upper)}{days}"


def _number(value: float, whole_from: float) -> str:
    """Whole when large, and otherwise to as many significant digits as `whole_from` has."""
    if abs(value) >= whole_from:
        return f"{value:,.0f}"
    return f"{round(value, 4) + 0.0:.{len(str(whole_from))}g}"

"""Doubts about the data itself, which a validation, a comparison and a study all raise."""

from collections.abc import Iterator, Mapping

from txscore_core.evaluation.leaks import ALARM_AUC
from txscore_core.evaluation.records import Caveat

FEW_DEFAULTS = 100
UNDATED = "A leak cannot be ruled out, since the applications have no dates"
NAMED_INPUTS = 3


def alarm(text: str) -> Caveat:
    return Caveat(tone="bad", text=text)


def warning(text: str) -> Caveat:
    return Caveat(tone="warn", text=text)


def remark(text: str) -> Caveat:
    return Caveat(tone="plain", text=text)


def data_caveats(aucs: Mapping[str, float], defaults: int, *, undated: bool) -> Iterator[Caveat]:
    """`aucs` has what each input reaches alone."""
    ranked = sorted(aucs.items(), key=lambda item: -item[1])
    if leaks := [f"{name} (AUC {auc:.3f})" for name, auc in ranked if auc >= ALARM_AUC]:
        named = ", ".join(leaks[:NAMED_INPUTS]) + (" and others" if leaks[NAMED_INPUTS:] else "")
        advice = "Unless that was known on the day of each decision, every figure here is too good: leave it out."
        yield alarm(f"Possible leak: the label is nearly given away by {named}. {advice}")
    if undated:
        yield warning(
            "The targets file has no application dates, so as_of was inferred as the day after each client's "
            "last transaction. If a history runs past the loan decision, these figures are too good. "
            "Add a column as_of with the day of each decision."
        )
    if defaults < FEW_DEFAULTS:
        yield warning(f"There are only {defaults} defaults, so go by the intervals, not the single figures.")

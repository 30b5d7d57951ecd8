"""The conclusion that a report opens with, and the caveats that go with it."""

from collections.abc import Iterator

from txscore_core.evaluation.records import Outcomes, Tone
from txscore_core.evaluation.validation_record import Caveat, Evidence, Verdict
from txscore_core.schema import USE

# Judged by the low end of the AUC's interval, so that a lucky small sample earns no praise.
STRENGTHS = ((0.8, "very well"), (0.7, "well"), (0.6, "moderately well"), (0.5, "only weakly"))
FEW_DEFAULTS = 100
SOUND_SLOPES = (0.8, 1.25)
LOW_APPROVAL_RATIO = 0.8
MANY_UNSCORED = 0.1
SIGNIFICANCE = 0.05


def reach_verdict(evidence: Evidence) -> Verdict:
    checks = (_leaks, _inputs, _sample, _dates, _calibration, _filter, _groups, _scope)
    caveats = [Caveat(tone=tone, text=text) for check in checks for tone, text in check(evidence)]
    caveats.sort(key=lambda caveat: ("bad", "warn", "plain").index(caveat.tone))
    headline, tone = _headline(evidence, warned=caveats[0].tone != "plain")
    summary = (
        f"On clients that it had not seen, it gave a defaulter a higher PD than a non-defaulter in "
        f"{evidence.auc:.0%} of pairs: AUC {evidence.auc:.3f}, with a 95% interval of {evidence.auc_low:.3f} "
        f"to {evidence.auc_high:.3f}, where chance is 0.5. It predicted a default rate of "
        f"{evidence.mean_pd:.1%}, and {evidence.default_rate:.1%} defaulted."
    )
    return Verdict(headline=headline, tone=tone, summary=summary, caveats=caveats)


def understates(outcomes: Outcomes, tests: int = 1) -> bool:
    """Whether the Jeffreys test fails, allowing for its being one of so many `tests`."""
    return outcomes.p_value < SIGNIFICANCE / tests


def _headline(evidence: Evidence, *, warned: bool) -> tuple[str, Tone]:
    if evidence.leaks:
        return "Do not use this model yet: an input may leak the label", "bad"
    for floor, strength in STRENGTHS:
        if evidence.auc_low > floor:
            headline = f"The model ranks risk {strength}" + (", with warnings" if warned else "")
            return headline, "warn" if warned or floor == 0.5 else "good"
    return "Do not use this model: it is not shown to beat chance", "bad"


def _leaks(evidence: Evidence) -> Iterator[tuple[Tone, str]]:
    if evidence.leaks:
        named = ", ".join(f"“{leak.wording}” (AUC {leak.auc:.3f})" for leak in evidence.leaks[:3])
        more = " and others" if len(evidence.leaks) > 3 else ""
        yield (
            "bad",
            f"Possible leak: the label is nearly given away by {named}{more}. Unless that was known on the "
            "day of each decision, every figure here is too good: leave it out and train again.",
        )


def _inputs(evidence: Evidence) -> Iterator[tuple[Tone, str]]:
    if not evidence.provenance.settings.features.hides_sensitive:
        yield (
            "warn",
            "Spending that can reveal health, religion, politics or the like may move scores and be a reason.",
        )
    columns = dict.fromkeys(driver.family for driver in evidence.model.drivers if driver.name.startswith(USE))
    if columns and not evidence.leaks:
        yield (
            "plain",
            f"The figures hold only if these were known on the day of each decision: {', '.join(columns)}.",
        )


def _sample(evidence: Evidence) -> Iterator[tuple[Tone, str]]:
    if evidence.defaults < FEW_DEFAULTS:
        yield (
            "warn",
            f"There are only {evidence.defaults} defaults, so go by the intervals, not the single figures.",
        )
    labelled = sum(evidence.population.statuses.values())
    if (unscored := labelled - evidence.applications) > 0:
        yield (
            "warn" if unscored > MANY_UNSCORED * labelled else "plain",
            f"Applications with no readable transactions before their date are left out: {unscored:,} of {labelled:,}.",
        )
    if bad_files := evidence.provenance.ingest.bad_files:
        yield "warn", f"Files that could not be read were skipped: {bad_files:,}."


def _dates(evidence: Evidence) -> Iterator[tuple[Tone, str]]:
    if evidence.as_of_inferred:
        yield (
            "warn",
            "The targets file has no application dates, so as_of was inferred as the day after each client's "
            "last transaction. If a history runs past the loan decision, these figures are too good.",
        )
    if evidence.out_of_time is None:
        yield "plain", "The dates allow no out-of-time test, so nothing here shows how the model ages."
        return
    late = evidence.out_of_time.result
    if late.auc and late.auc.high < evidence.auc:
        yield "warn", f"The model ranks the latest applications less well: AUC {late.auc:.3f} out of time."
    if late.default_rate.excludes(late.mean_pd):
        yield (
            "warn",
            f"Out of time, it predicted a default rate of {late.mean_pd:.1%} and "
            f"{late.default_rate.value:.1%} defaulted"
            + ("." if understates(late) else "; the latest loans may not have had time to default."),
        )


def _calibration(evidence: Evidence) -> Iterator[tuple[Tone, str]]:
    slope, (lowest, highest) = evidence.calibration_slope, SOUND_SLOPES
    if slope and slope.excludes(1) and not lowest <= slope.value <= highest:
        fault = "too extreme" if slope.value < 1 else "too close to the average"
        yield "warn", f"The PDs are {fault}: the calibration slope is {slope:.2f}, where 1 is right."
    if failed := [grade.name for grade in evidence.grades if understates(grade, len(evidence.grades))]:
        yield "warn", f"More defaulted than the PDs allow for in grade {', '.join(failed)}."


def _filter(evidence: Evidence) -> Iterator[tuple[Tone, str]]:
    effect = evidence.filter_effect
    if evidence.model.filter.used and effect and effect.over_unfiltered.high < 0:
        yield "warn", f"The defaulter filter is in use and lowers the AUC: {effect.over_unfiltered:+.3f}."


def _groups(evidence: Evidence) -> Iterator[tuple[Tone, str]]:
    for audit in evidence.audits:
        ratios = [(group.approval_ratio, group.name) for group in audit.groups if group.approval_ratio is not None]
        ratio, name = min(ratios, default=(1.0, ""))
        if ratio < LOW_APPROVAL_RATIO:
            yield (
                "warn",
                f"By {audit.column}, the group “{name}” would be approved {ratio:.0%} as often as the most "
                "approved group.",
            )


def _scope(_: Evidence) -> Iterator[tuple[Tone, str]]:
    yield (
        "plain",
        "Only accepted loans were observed. The model is untested on the applicants who were declined, and "
        "may understate their risk.",
    )
    yield (
        "plain",
        "This is statistical evidence. It does not establish compliance with any law or regulation.",
    )

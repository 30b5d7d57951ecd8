"""The conclusion that the validation report opens with, and the caveats that go with it."""

from collections.abc import Iterator

from txscore_core.evaluation.book_record import Incumbent
from txscore_core.evaluation.caveats import UNDATED, alarm, data_caveats, remark, warning
from txscore_core.evaluation.leaks import ALARM_AUC
from txscore_core.evaluation.records import Caveat, Outcomes, Tone, Verdict
from txscore_core.evaluation.validation_record import Measurements
from txscore_core.schema import USE

# Judged by the low end of the AUC's interval, so that a lucky small sample earns no praise.
STRENGTHS = ((0.8, "very well"), (0.7, "well"), (0.6, "moderately well"), (0.5, "only weakly"))
SOUND_SLOPES = (0.8, 1.25)
LOW_APPROVAL_RATIO = 0.8
MANY_UNSCORED = 0.1
SIGNIFICANCE = 0.05
USEFUL_GAIN = 0.02  # Of AUC. Where the interval reaches past this, more loans might yet show a gain.


def reach_verdict(found: Measurements) -> Verdict:
    summary = (
        f"On clients that it had not seen, it gave a defaulter a higher PD than a non-defaulter in "
        f"{found.auc:.0%} of pairs: AUC {found.auc:.3f}, with a 95% interval of {found.auc_low:.3f} "
        f"to {found.auc_high:.3f}, where chance is 0.5. It predicted a default rate of "
        f"{found.mean_pd:.1%}, and {found.default_rate:.1%} defaulted."
    )
    if (rival := found.incumbent) and rival.adds:
        summary += f" Used together with {rival.column}, it adds {rival.gain:z.3f} to that score's AUC."
    return Verdict.of(*_headline(found), summary, (caveat for check in CHECKS for caveat in check(found)))


def understates(outcomes: Outcomes, tests: int = 1) -> bool:
    """Whether the Jeffreys test fails, allowing for its being one of so many `tests`."""
    return outcomes.p_value < SIGNIFICANCE / tests


def _headline(found: Measurements) -> tuple[str, Tone]:
    """The gravest finding."""
    strength = next((words for floor, words in STRENGTHS if found.auc_low > floor), None)
    if any(each.alarm for each in found.strongest_inputs):
        return "Do not use this model yet: an input may leak the label", "bad"
    if strength is None:
        return "Do not use this model: it is not shown to beat chance", "bad"
    if found.book and found.book.shortfall:
        return "Do not rely on the PDs: the latest vintages look immature", "bad"
    if found.as_of_inferred:
        return f"{UNDATED}. If there is none, the model ranks risk {strength}", "warn"
    if (rival := found.incumbent) and not rival.adds:
        return _adds_nothing(rival), "warn"
    return f"The model ranks risk {strength}", "warn" if strength == STRENGTHS[-1][1] else "good"


def _adds_nothing(rival: Incumbent) -> str:
    return f"Transactions add nothing to {rival.column}" + " that these loans can show" * (
        rival.gain.high > USEFUL_GAIN
    )


def _book(found: Measurements) -> Iterator[Caveat]:
    if not (book := found.book):
        return
    if book.shortfall:
        advice = "If so, every PD is too low. Leave their outcomes blank, as txscore label does, and train again."
        yield alarm(f"{book.shortfall} {advice}")
    if book.without_outcome:
        yield remark(f"Applications with no outcome yet are left out: {book.without_outcome:,}.")
    if left_out := book.left_out:
        whole, many = book.whole.default_rate.value, left_out.applications > MANY_UNSCORED * book.whole.applications
        yield (warning if many or book.left_out_differ else remark)(
            f"Applications with no usable history are left out: {left_out.applications:,} of "
            f"{book.whole.applications:,}, with {left_out.defaults:,} of the {book.whole.defaults:,} defaults. Their "
            f"default rate is {left_out.default_rate.value:.1%}, against {found.default_rate:.1%} for the modelled ones"
            + (f", so the PDs do not describe the whole book ({whole:.1%})." if book.left_out_differ else ".")
        )


def _incumbent(found: Measurements) -> Iterator[Caveat]:
    if not (rival := found.incumbent):
        return
    if not rival.adds:
        yield warning(
            f"{_adds_nothing(rival)}: its AUC is {rival.auc.value:.3f} alone and {rival.combined_auc.value:.3f} "
            f"together with the model, a gain of {rival.gain:+z.3f}."
        )
    elif any(driver.name.startswith(USE) for driver in found.model.drivers):
        yield remark(f"The gain over {rival.column} may come from the application's columns as well as transactions.")
    if rival.auc.value >= ALARM_AUC:
        yield warning(f"{rival.column} nearly equals the label. Check that it dates from the day of each decision.")


def _inputs(found: Measurements) -> Iterator[Caveat]:
    if not found.provenance.settings.features.hides_sensitive:
        yield warning(
            "Spending that can reveal health, religion, politics or the like may move scores and be a reason."
        )
    if columns := dict.fromkeys(driver.family for driver in found.model.drivers if driver.name.startswith(USE)):
        yield remark(f"The figures hold only if these were known on the day of each decision: {', '.join(columns)}.")


def _sample(found: Measurements) -> Iterator[Caveat]:
    aucs = {each.wording: each.auc for each in found.strongest_inputs}
    yield from data_caveats(aucs, found.defaults, undated=found.as_of_inferred)
    if bad_files := found.provenance.ingest.bad_files:
        yield warning(f"Files that could not be read were skipped: {bad_files:,}.")
    if found.understanding and found.understanding.is_poor:
        yield warning(
            f"Only {found.understanding.share:.0%} of the money was understood, so debts and gambling may be missed."
        )


def _out_of_time(found: Measurements) -> Iterator[Caveat]:
    if found.out_of_time is None:
        yield remark("The dates allow no out-of-time test, so nothing here shows how the model ages.")
        return
    late = found.out_of_time.result
    if late.auc and late.auc.high < found.auc:
        yield warning(f"The model ranks the latest applications less well: AUC {late.auc:.3f} out of time.")
    if late.default_rate.excludes(late.mean_pd):
        rates = f"Out of time, it predicted a default rate of {late.mean_pd:.1%} and {late.default_rate.value:.1%}"
        cause = "" if understates(late) else "; the latest loans may not have had time to default"
        yield warning(f"{rates} defaulted{cause}.")


def _calibration(found: Measurements) -> Iterator[Caveat]:
    slope, (lowest, highest) = found.calibration_slope, SOUND_SLOPES
    if slope and slope.excludes(1) and not lowest <= slope.value <= highest:
        fault = "too extreme" if slope.value < 1 else "too close to the average"
        yield warning(f"The PDs are {fault}: the calibration slope is {slope:.2f}, where 1 is right.")
    if failed := [grade.name for grade in found.grades if understates(grade, len(found.grades))]:
        yield warning(f"More defaulted than the PDs allow for in grade {', '.join(failed)}.")


def _filter(found: Measurements) -> Iterator[Caveat]:
    effect = found.filter_effect
    if found.model.filter.used and effect and effect.over_unfiltered.high < 0:
        yield warning(f"The defaulter filter is in use and lowers the AUC: {effect.over_unfiltered:+.3f}.")


def _groups(found: Measurements) -> Iterator[Caveat]:
    for audit in found.audits:
        ratios = [(group.approval_ratio, group.name) for group in audit.groups if group.approval_ratio is not None]
        ratio, name = min(ratios, default=(1.0, ""))
        if ratio < LOW_APPROVAL_RATIO:
            group = f"By {audit.column}, the group “{name}”"
            yield warning(f"{group} would be approved {ratio:.0%} as often as the most approved group.")


def _scope(_: Measurements) -> Iterator[Caveat]:
    yield remark(
        "Only accepted loans were observed. The model is untested on the applicants who were declined, and "
        "may understate their risk."
    )
    yield remark("This is statistical evidence. It does not establish compliance with any law or regulation.")


CHECKS = (_inputs, _sample, _book, _incumbent, _out_of_time, _calibration, _filter, _groups, _scope)

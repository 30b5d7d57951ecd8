"""What the two study reports share."""

from collections.abc import Sequence

from txscore_core.evaluation.records import Gain, Judgement, Tone
from txscore_core.reports import formats
from txscore_core.reports.tables import Badge, Bar, ReportTable, Rows
from txscore_core.studies.records import Leak
from txscore_core.studies.wording import describe

_TONES: dict[Judgement, Tone] = {
    "better": "good",
    "worse": "bad",
    "could be chance": "warn",
    "not distinguishable": "plain",
}
JUDGEMENT_NOTE = (
    "Intervals are paired, at 95%. A finding of better or worse also allows for the number of comparisons; "
    "'could be chance' does not survive that."
)


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def judgement(gain: Gain) -> Badge:
    return Badge(gain.judgement, _TONES[gain.judgement])


def auc_bar(auc: float) -> Bar:
    """Its length is the share of the way from chance to perfection."""
    return Bar(max(0, 2 * auc - 1), formats.number(auc))


def leak_table(leaks: Sequence[Leak]) -> ReportTable:
    rows: Rows = [
        [
            capitalized(describe(leak.configuration)),
            *(auc_bar(each.value) for each in (leak.leak_free, leak.as_published, leak.shuffled)),
        ]
        for leak in leaks
    ]
    header = ["Configuration", "Leak-free AUC", "As published", "As published, shuffled labels"]
    return ReportTable(header, rows, "Bars start at 0.5. On shuffled labels, an honest procedure scores about 0.5.")

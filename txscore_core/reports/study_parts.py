"""What the two study reports share."""

from collections.abc import Sequence

from txscore_core.evaluation.records import Tone
from txscore_core.reports import formats
from txscore_core.reports.tables import Badge, Bar, Rows, Table, markdown_text
from txscore_core.studies.records import Findings, Gain, Leak, Verdict
from txscore_core.studies.wording import describe

_TONES: dict[Verdict, Tone] = {
    "better": "good",
    "worse": "bad",
    "could be chance": "warn",
    "not distinguishable": "plain",
}
VERDICT_NOTE = (
    "Intervals are paired, at 95%. A verdict of better or worse also allows for the number of comparisons; "
    "\N{LEFT DOUBLE QUOTATION MARK}could be chance\N{RIGHT DOUBLE QUOTATION MARK} does not survive that."
)


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def verdict(gain: Gain) -> Badge:
    return Badge(gain.verdict, _TONES[gain.verdict])


def auc_bar(auc: float) -> Bar:
    """Its length is the share of the way from chance to perfection."""
    return Bar(max(0, 2 * auc - 1), formats.number(auc))


def subtitle(findings: Findings) -> str:
    portfolio, split = findings.portfolio, findings.split
    parts = [
        f"{portfolio.applications:,} applications, {portfolio.defaulters:,} of them defaults",
        f"{split.folds}-fold cross-validation"
        if split.test_share is None
        else f"one split, testing on {split.test_share:.0%}",
        f"seed {split.seed}",
    ]
    return " \N{MIDDLE DOT} ".join(parts)


def leak_table(leaks: Sequence[Leak]) -> Table:
    rows: Rows = [
        [
            capitalized(describe(leak.configuration)),
            *(auc_bar(each.value) for each in (leak.leak_free, leak.as_published, leak.shuffled)),
        ]
        for leak in leaks
    ]
    header = ["Configuration", "Leak-free AUC", "As published", "As published, shuffled labels"]
    return Table(header, rows, "Bars start at 0.5. On shuffled labels, an honest procedure scores about 0.5.")


def artifact_markdown(findings: Findings, tables: Sequence[tuple[str, Table]]) -> str:
    conclusion = findings.conclusion
    parts = [f"## {markdown_text(conclusion.headline)}", *map(markdown_text, conclusion.sentences)]
    parts += [f"### {markdown_text(title)}\n\n{table.markdown()}" for title, table in tables if table.rows]
    return "\n\n".join(parts)

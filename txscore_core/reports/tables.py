"""A table, described once and shown as HTML (by `parts.html`) or as Markdown."""

import string
from collections.abc import Sequence
from dataclasses import dataclass

from txscore_core.evaluation.records import Interval, Tone, Verdict

# Character references, since Markdown dialects differ in what a backslash escapes.
_MARKDOWN_ESCAPES = {ord(mark): f"&#{ord(mark)};" for mark in string.punctuation if mark not in "%'(),-.;"}


@dataclass(frozen=True)
class Badge:
    text: str
    tone: Tone


@dataclass(frozen=True)
class Bar:
    share: float  # Of the cell's width, from 0 to 1.
    text: str


Cell = str | Badge | Bar
Rows = list[list[Cell]]


@dataclass(frozen=True)
class ReportTable:
    """The first `text_columns` columns hold words and are set flush left; the rest hold figures."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""
    text_columns: int = 1

    def markdown(self) -> str:
        def line(cells: Sequence[Cell]) -> list[str]:
            return [markdown_text(cell if isinstance(cell, str) else cell.text) for cell in cells]

        rule = [":--" if column < self.text_columns else "--:" for column in range(len(self.header))]
        table = "\n".join(f"| {' | '.join(row)} |" for row in [line(self.header), rule, *map(line, self.rows)])
        return f"{table}\n\n{markdown_text(self.caption)}".rstrip()


def finding(gain: Interval) -> Badge:
    """Of one paired difference, in which more is better."""
    if not gain.excludes(0):
        return Badge("Not distinguishable", "plain")
    return Badge("Better", "good") if gain.value > 0 else Badge("Worse", "warn")


def verdict_markdown(verdict: Verdict, *sentences: str) -> str:
    items = (f"- {markdown_text(text)}" for text in (*sentences, *(caveat.text for caveat in verdict.caveats)))
    return "\n".join([f"## {markdown_text(verdict.headline)}", "", markdown_text(verdict.summary), "", *items])


def markdown_text(text: str) -> str:
    """`text` on one line, with nothing left in it that Markdown or HTML would act on."""
    return " ".join(text.split()).translate(_MARKDOWN_ESCAPES).replace("www.", "www&#46;")

"""Gives each row of a PDF's table its text, which may run over several lines."""

from collections.abc import Collection, Sequence
from itertools import pairwise

from txscore_core.ingest.formats.pdf import phrases
from txscore_core.ingest.formats.pdf.dates import date_at
from txscore_core.ingest.formats.pdf.lines import CELL, Line
from txscore_core.ingest.formats.pdf.rows import ALIGNED, MAX_WRAPPED_LINES, YEARS, Row, text_edge

# In ems: a line further from its neighbour than this does not continue it.
MAX_LEADING, CLOSE_LEADING = 2.2, 1.35
# In points: gaps between lines that differ by less than this are even.
EVEN = 1.0


def lines_by_row(rows: Sequence[Row], lines: Sequence[Line], balance_lines: Collection[Line]) -> list[list[Line]]:
    """The rows are in the order printed. Lines between two rows are parted at the widest gap."""
    starts = [row.first if at == 0 or row.first is not rows[at - 1].first else row.line for at, row in enumerate(rows)]
    owned = [list(lines[start.number : row.line.number + 1]) for start, row in zip(starts, rows, strict=True)]
    edges = {page: min(text_edge(line) for own in owned for line in own if line.page == page) for page in _pages(rows)}
    taken = {line for own in owned for line in own}
    # Some banks print a row's amounts on its last line.
    is_led = 2 * sum(row.first.date is not None and row.first is not row.line for row in rows) > len({*starts}) / 2

    def run_from(line: Line, step: int) -> list[Line]:
        run = [line]
        while len(run) <= MAX_WRAPPED_LINES and 0 <= run[-1].number + step < len(lines):
            other = lines[run[-1].number + step]
            is_near = other.page == line.page and abs(other.baseline - run[-1].baseline) <= MAX_LEADING * line.size
            if not is_near or other in taken or other in balance_lines or not _is_text(other, edges[line.page]):
                break
            run.append(other)
        return run[1:]

    for at, own in enumerate(owned):
        below, following = run_from(own[-1], 1), owned[at + 1] if at + 1 < len(owned) else None
        if following and below and below[-1].number + 1 == following[0].number:
            gaps = [b.baseline - a.baseline for a, b in pairwise([own[-1], *below, following[0]])]
            is_even = max(gaps) - min(gaps) < EVEN or below[-1].page != following[0].page
            cut = gaps.index(max(gaps)) if not is_even else 0 if is_led and not following[0].date else len(below)
            below = below[:cut]
        own += below
        taken.update(below)
        # Where amounts stand half way down their row, the text starts above them. A heading stands further off.
        is_first = at == 0 or rows[at - 1].section != rows[at].section
        for line in run_from(own[0], -1):
            if is_first and ("\t" in line.text or own[0].baseline - line.baseline > CLOSE_LEADING * line.size):
                break
            own.insert(0, line)
    return owned


def description(row: Row, own: Sequence[Line]) -> str:
    """Without cells that hold only a date or a dash, and without a panel to the right of the amounts."""
    amounts = [amount for _, amount in row.columns]
    cells = [
        (line.x(cell.start()), cell[0].strip())
        for line in own
        for cell in CELL.finditer(line.without(amounts if line is row.line else []), _years_end(line))
        if any(map(str.isalnum, cell[0])) and not ((date := date_at(cell[0], 0)) and date.end == len(cell[0]))
    ]
    before = [text for left, text in cells if left < amounts[0].left and any(map(str.isalpha, text))]
    return " ".join(text for left, text in cells if left < amounts[0].left or not before)


def _years_end(line: Line) -> int:
    return found.end() if (found := YEARS.match(line.text)) else 0


def _pages(rows: Sequence[Row]) -> set[int]:
    return {row.line.page for row in rows}


def _is_text(line: Line, edge: float) -> bool:
    return text_edge(line) >= edge - ALIGNED and not (line.amounts and phrases.TOTAL.search(line.text))

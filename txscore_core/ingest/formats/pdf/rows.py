"""Which of a PDF's lines are rows of its table, and which column each amount is in. Several answers are offered."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise, product

from txscore_core.ingest.formats.pdf import phrases
from txscore_core.ingest.formats.pdf.dates import Printed
from txscore_core.ingest.formats.pdf.lines import Amount, Line

# In points: how far apart two edges may be and still be aligned.
ALIGNED = 3
MAX_WRAPPED_LINES, MAX_HEADING_WORDS = 8, 12
MIN_TABLE_ROWS = 3

YEARS = re.compile(r"^(?:20\d\d(?:\t|$))+")

Span = tuple[float, float]


@dataclass(frozen=True)
class Row:
    """It may start on an earlier line than its amounts. `side` is the direction that its section's heading gives."""

    date: Printed
    first: Line
    line: Line
    section: int
    side: int
    columns: tuple[tuple[int, Amount], ...] = ()


def row_choices(lines: Sequence[Line], balance_lines: Collection[Line]) -> Iterator[list[Row]]:
    """The likeliest first. A line with no date may be a further row of its day, a total, or a note."""
    dated = [line for line in lines if line.date and line not in balance_lines]
    anchors = [line for line in dated if line.amounts] or dated
    edges = Counter((line.page, _date_edge(line)) for line in anchors)
    usual = Counter(map(_date_edge, anchors)).most_common(1)
    forms = Counter(map(_date_form, anchors)).most_common(1)
    in_column = [
        line
        for line in dated
        if _date_form(line) == forms[0][0]
        and (abs(_date_edge(line) - usual[0][0]) <= 2 or edges[line.page, _date_edge(line)] >= MIN_TABLE_ROWS)
    ]
    seen = []
    for starts, by_headings in product((in_column, dated), (True, False)):
        texts = {round(line.x(cell.start())) for line in starts for cell in line.cells() if cell.start() > 0}
        texts |= {round(text_edge(line)) for line in starts}
        aligned = [line for line in lines if any(round(line.left) + step in texts for step in (-1, 0, 1))]
        for undated, with_totals in [(aligned, False), (lines, False), (aligned, True), ([], False)]:
            rows = [*_rows(lines, balance_lines, set(starts), set(undated), with_totals, by_headings)]
            if rows and (numbers := [row.line.number for row in rows]) not in seen:
                seen.append(numbers)
                yield rows


def lift_dates(lines: Sequence[Line], balance_lines: Collection[Line]) -> None:
    """Where each row's date is printed under its amounts, gives it to their line."""

    def is_undated_row(number: int) -> bool:
        line = lines[max(number, 0)]
        return not line.date and line not in balance_lines and any(amount.is_alone for amount in line.amounts)

    dated = [line for line in lines if line.date and line not in balance_lines]
    under = [line for line in dated if is_undated_row(line.number - 1) and not line.amounts]
    if len(under) < 2 or any(line.amounts for line in dated if under[0].number < line.number < under[-1].number):
        return
    # Dates that head their rows have amounts under the last of them too.
    if not any(map(is_undated_row, range(under[-1].number + 1, min(len(lines), under[-1].number + MAX_WRAPPED_LINES)))):
        for line in under:
            lines[line.number - 1].date = line.date and line.date._replace(start=0, end=0)
            line.date = None


def text_edge(line: Line) -> float:
    """Where its words start, after its dates or the years that were left over from the line above."""
    text = YEARS.sub(lambda years: " " * len(years[0]), line.without([]))
    return line.x(len(text) - len(text.lstrip()))


def _date_edge(line: Line) -> int:
    return round(line.x(line.date.start) / ALIGNED) if line.date else 0


def _date_form(line: Line) -> tuple[bool, bool] | None:
    return line.date and (line.date.year is None, line.date.either_order)


def _rows(
    lines: Sequence[Line],
    balances: Collection[Line],
    dated: set[Line],
    undated: set[Line],
    with_totals: bool,
    by_headings: bool,
) -> Iterator[Row]:
    last: Row | None = None
    opened: Line | None = None  # A dated line whose amounts are still to come.
    section, side, is_other_table, is_day_known = 0, 0, False, False
    for line in lines:
        has_money = any(amount.is_alone or line.date for amount in line.amounts)
        if opened and (line.page != opened.page or line.number - opened.number > MAX_WRAPPED_LINES):
            opened = None
        if line.date and line not in dated and line not in balances and "\t" in line.text and not has_money:
            is_day_known = False  # It may start a row, which must not take the date of the one before.
        if line in balances or _is_total(line, surely=with_totals):
            opened = None
        elif line in dated and not has_money:
            opened = line
        elif not has_money:
            if opened and line.left > opened.left + ALIGNED:
                continue
            if last is None or line.left <= last.first.left + ALIGNED or line.page > last.line.page:
                opened, heading = (
                    None,
                    _side(line.text.partition("\t")[0]) if len(line.words) <= MAX_HEADING_WORDS else 0,
                )
                other = phrases.OTHER_TABLE.match(line.text)
                starts_other = bool(other and (by_headings or "summary" not in other[0].lower()))
                is_other_table = starts_other or (is_other_table and not heading and not _ends_it(line))
                section, side = section + 1, heading or side
        elif not is_other_table:
            first = line if line in dated else opened
            if first and first.date:
                is_day_known = True
                yield (last := Row(first.date, first, line, section, side))
            elif last and is_day_known and not line.date and line.page <= last.line.page + 1:
                is_textless = not line.without(line.amounts).strip()
                if (lines[line.number - 1] if is_textless else line) in undated:
                    yield (last := replace(last, first=last.first, line=line, section=section, side=side))
            opened = None


def _is_total(line: Line, *, surely: bool) -> bool:
    """Surely "Total debits", and perhaps "Total for card 1234" or a payment to Total Energies."""
    if line.date or not phrases.TOTAL.search(line.text):
        return False
    rest = phrases.TOTAL.sub("", line.without(line.amounts))
    return not surely or bool(phrases.AFTER_LABEL.fullmatch(phrases.MONEY_IN.sub("", phrases.MONEY_OUT.sub("", rest))))


def _side(text: str) -> int:
    return bool(phrases.MONEY_IN.search(text)) - bool(phrases.MONEY_OUT.search(text))


def _ends_it(line: Line) -> bool:
    """Any heading ends a table of something else, but its own column names do not."""
    return "\t" not in line.text and len(line.words) <= MAX_HEADING_WORDS and not line.text.endswith(".")


def column_choices(rows: Sequence[Row]) -> Iterator[list[Row]]:
    """By where the amounts stand in the document, by where they stand on their page, and by their count alone."""
    everywhere = _spans(rows)
    by_page = {page: _spans([*on_page]) for page, on_page in groupby(rows, lambda row: row.line.page)}
    fullest = max(by_page.values(), key=len)
    seen = []
    for place in (
        lambda row: _placed(row, everywhere),
        lambda row: _placed(row, own if len(own := by_page[row.line.page]) == len(fullest) else fullest),
        lambda row: tuple(enumerate(row.line.amounts[-2:])),
        lambda row: _placed(row, everywhere)[: _before_a_panel(row.line)],
    ):
        placed = [replace(row, columns=place(row)) for row in rows]
        if any(row.columns for row in placed) and [row.columns for row in placed] not in seen:
            seen.append([row.columns for row in placed])
            yield [row for row in placed if row.columns]


def _before_a_panel(line: Line) -> int:
    """How many amounts come before the next words, which may belong to a panel beside the table."""
    alone = [amount for amount in line.amounts if amount.is_alone]
    gaps = (line.text[one.end : other.start] for one, other in pairwise(alone))
    return next((at for at, gap in enumerate(gaps, start=1) if re.search(r"[^\W\d]{4}", gap)), len(line.amounts))


def _spans(rows: Sequence[Row]) -> list[Span]:
    """Amounts that overlap are in one column, whichever way it is aligned."""
    spans: list[Span] = []
    for left, right in sorted((one.left, one.right) for row in rows for one in row.line.amounts if one.is_alone):
        if spans and left < spans[-1][1]:
            spans[-1] = spans[-1][0], max(right, spans[-1][1])
        else:
            spans.append((left, right))
    return spans


def _placed(row: Row, spans: Sequence[Span]) -> tuple[tuple[int, Amount], ...]:
    found = ((bisect_left(spans, (amount.right,)) - 1, amount) for amount in row.line.amounts)
    return tuple({at: amount for at, amount in found if at >= 0 and amount.left < spans[at][1]}.items())


def header_of(rows: Sequence[Row], lines: Sequence[Line]) -> Line | None:
    """The line above the rows that names money in and money out in cells of their own."""
    above = lines[max(0, rows[0].first.number - MAX_WRAPPED_LINES) : rows[0].first.number]
    named = (line for line in reversed(above) if {1, -1} <= {_side(cell[0]) for cell in line.cells()})
    return next((line for line in named if not line.amounts), None)


def side_under(header: Line | None, amount: Amount) -> int:
    """1 under a name such as Credit, -1 under one such as Debit, and else 0."""
    names = [cell[0] for cell in header.cells() if header.x(cell.start()) < amount.right] if header else []
    return _side(names[-1]) if names else 0

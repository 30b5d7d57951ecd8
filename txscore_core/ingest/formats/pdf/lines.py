"""Words to lines, with the date and the amounts that each line holds."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from statistics import median
from typing import NamedTuple

from txscore_core.ingest.formats.pdf import phrases
from txscore_core.ingest.formats.pdf.dates import Printed, date_at, starts_period
from txscore_core.ingest.formats.pdf.extraction import Word

# In ems: words further apart than this are in different cells, and baselines closer than this are one line.
CELL_GAP, SAME_LINE = 0.8, 0.4
# Text this many times the usual size is a level watermark, or a logo.
MAX_SIZE = 3
MAX_LINE_WORDS = 200
DASHES = str.maketrans("\u2010\u2011\u2012\u2013\u2014\u2212\u00ad\u2019", "-------'")
CENTS = (
    r"(?:\d{1,3}(?:[ .']\d{3}){1,4},|\d{1,3}(?:[,']\d{2,3}){1,5}\."
    r"|(?<![^\t])\d{1,3}(?: \d{3}){1,4}\.|\d{1,12}[.,]|\.)\d\d"
)
UNITS = r"\d{1,3}(?:[ .,]\d{3}){1,4}|\d{1,7}"
DOTTED_DAY = re.compile(r"\d\d?\.\d\d?")
CELL = re.compile(r"[^\t]+")
IN, OUT = "in", "out"


def _money(digits: str) -> re.Pattern[str]:
    return re.compile(
        rf"(?<![^\s*:=.])(?<!\d[.:])(?:(?P<before>[-+(]) ?)?"
        rf"(?:(?P<unit>{phrases.CURRENCY})\s?)?(?:(?P<inside>[-+(]) ?)?"
        rf"(?P<digits>{digits})(?: ?(?P<trailing>{phrases.CURRENCY})(?!\d| \d))?(?P<after>[-+)]| [-+](?![^\t]))?"
        rf"(?: ?(?P<last>{phrases.CURRENCY})(?![^\t]))?"
        rf"(?:\s?\(?(?:(?P<in>{phrases.IN_MARKS})|(?P<out>{phrases.OUT_MARKS}))[.)]?(?![^\t]))?\*?(?!\S)"
    )


MONEY = {False: _money(CENTS), True: _money(UNITS)}


class Amount(NamedTuple):
    """`sign` is "", "+" or "-" as printed; or IN or OUT, for a mark such as CR, which means the same on any account."""

    cents: int
    sign: str
    left: float
    right: float
    start: int
    end: int
    is_alone: bool
    currency: str | None


@dataclass(eq=False)
class Line:
    """Its text has a tab between cells. `number` counts the whole document's lines."""

    number: int
    page: int
    words: Sequence[Word]
    date: Printed | None = None
    dates_end: int = 0
    amounts: list[Amount] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.size, self.baseline, self.left = self.words[0][4], self.words[0][3], self.words[0][1]
        gaps = ["\t" if b[1] - a[2] > CELL_GAP * min(a[4], b[4]) else " " for a, b in pairwise(self.words)]
        self.text = "".join(word[0] + gap for word, gap in zip(self.words, [*gaps, ""], strict=True))
        self._starts = [*accumulate((len(word[0]) + 1 for word in self.words[:-1]), initial=0)]

    def word_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    def x(self, offset: int) -> float:
        text, left, right, *_ = self.words[at := self.word_at(offset)]
        return left + (right - left) * min(1, (offset - self._starts[at]) / len(text))

    def cells(self) -> Iterator[re.Match[str]]:
        return CELL.finditer(self.text)

    def without(self, amounts: Sequence[Amount]) -> str:
        """The text with its dates and these amounts blanked out, so that offsets stay true."""
        text = self.text
        dates = [(self.date.start, self.dates_end)] if self.date else []
        for start, end in [*dates, *((amount.start, amount.end) for amount in amounts)]:
            text = text[:start] + " " * (end - start) + text[end:]
        return text


def lines_of(pages: Sequence[Sequence[Word]], whole_units: bool = False) -> list[Line]:
    usual = median(word[4] for page in pages for word in page)
    found = [(page, words) for page, on_page in enumerate(pages, start=1) for words in _by_baseline(on_page, usual)]
    plain = [Line(0, page, words) for page, words in found]
    # 12.05 is an amount, unless the statement's rows start that way.
    starts = [line.text[: date.end] for line in plain if (date := date_at(line.text, 0)) and "\t" in line.text]
    dotted = 2 * sum(bool(DOTTED_DAY.fullmatch(text)) for text in starts) > len(starts)
    lines = [part for line in plain for part in _side_by_side(_read(line, dotted, whole_units), dotted, whole_units)]
    for number, line in enumerate(lines):
        line.number = number
    return lines


def _by_baseline(words: Sequence[Word], usual: float) -> Iterator[list[Word]]:
    lines: list[list[Word]] = []
    for text, left, right, baseline, size in sorted(words, key=lambda word: word[3]):
        if 0 < size < MAX_SIZE * usual and (text := unicodedata.normalize("NFKC", text).translate(DASHES).strip()):
            if not lines or baseline - lines[-1][0][3] > SAME_LINE * min(size, usual):
                lines.append([])
            lines[-1].append((text, left, right, baseline, size))
    for line in lines:
        line.sort(key=lambda word: word[1])
        # Bold type may be the same word printed twice.
        yield [line[0], *(b for a, b in pairwise(line) if a[0] != b[0] or b[1] - a[1] > 1)][:MAX_LINE_WORDS]


def _read(line: Line, dotted: bool, whole_units: bool) -> Line:
    def date_from(start: int, may_be_dotted: bool) -> Printed | None:
        found = date_at(line.text, start)
        return found if found and (may_be_dotted or not DOTTED_DAY.fullmatch(line.text, start, found.end)) else None

    for cell in line.cells():
        found = date_from(cell.start(), dotted and cell.start() == 0)
        if found and starts_period(line.text, found):
            break
        if found and (cell.start() == 0 or found.end >= cell.end() or line.text[: cell.start()].strip().isdigit()):
            line.date, line.dates_end = found, found.end
            second = date_from(found.end + (line.text[found.end : found.end + 1].isspace()), dotted)
            # After 12.05, 13.05 is a value date only if more than amounts follows.
            if second and (not dotted or re.search(r"[^\W\d]{3}", line.text[second.end :])):
                line.dates_end = second.end
            break
    text = line.without([])
    matches = [*MONEY[whole_units].finditer(text)]
    blanked = text
    for match in matches:
        blanked = blanked[: match.start()] + re.sub(r"[^\t]", " ", match[0]) + blanked[match.end() :]
    for match in matches:
        before, after = blanked[: match.start()].rpartition("\t")[2], blanked[match.end() :].partition("\t")[0]
        if not re.search(r"[\w%]", after):
            line.amounts.append(_amount(line, match, not before.strip(" .:="), whole_units))
    return line


def _amount(line: Line, match: re.Match[str], is_alone: bool, whole_units: bool) -> Amount:
    signs = "".join(match[name] or "" for name in ("before", "inside", "after"))
    sign = IN if match["in"] else OUT if match["out"] else "-" if "-" in signs or "()" in signs else signs.strip(" ()")
    cents = int(re.sub(r"\D", "", match["digits"])) * (100 if whole_units else 1)
    left, right = map(line.x, match.span("digits"))
    unit = (match["unit"] or match["trailing"] or match["last"] or "").upper().rstrip(".")
    return Amount(cents, sign[:3], left, right, *match.span(), is_alone, phrases.CURRENCY_NAMES.get(unit, unit) or None)


def _side_by_side(line: Line, dotted: bool, whole_units: bool) -> Iterator[Line]:
    """Lists of cheques and of daily balances hold several entries on a line."""
    if line.date and not dotted and len(line.amounts) > 1 and line.date.start < line.amounts[0].start:
        first, second = line.amounts[:2]
        between = CELL.finditer(line.text, first.end, second.start)
        if any((found := date_at(line.text, cell.start())) and found.end == cell.end() for cell in between):
            cut = line.word_at(first.end) + 1
            for words in (line.words[:cut], line.words[cut:]):
                yield from _side_by_side(_read(Line(0, line.page, words), dotted, whole_units), dotted, whole_units)
            return
    yield line

"""The balances that a PDF states in words, such as "Opening balance", in its summary or at its table's ends."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from txscore_core.ingest.formats.pdf import phrases
from txscore_core.ingest.formats.pdf.dates import dates_in
from txscore_core.ingest.formats.pdf.lines import OUT, Amount, Line

# How far under its label, in lines, the figure of a summary box may stand.
BOX_LINES = 4


class Role(Enum):
    OPENING = auto()
    CLOSING = auto()
    OTHER = auto()


LABELS = {Role.OPENING: phrases.OPENING, Role.CLOSING: phrases.CLOSING, Role.OTHER: phrases.BALANCE}


class StatedBalance(NamedTuple):
    role: Role
    amount: Amount
    line: Line

    @property
    def is_beside_a_row(self) -> bool:
        """In a panel at the side of the table."""
        first = self.line.amounts[0]
        between = self.line.without(self.line.amounts)[first.end : self.amount.start]
        return any(_role(cell.strip()) for cell in between.split("\t"))


def stated_balances(lines: Sequence[Line]) -> list[StatedBalance]:
    return [found for line in lines for found in _on_line(line, lines[line.number + 1 : line.number + 1 + BOX_LINES])]


def _on_line(line: Line, below: Sequence[Line]) -> Iterator[StatedBalance]:
    text = line.without(line.amounts)
    for cell in re.finditer(r"\S[^\t]*", text):
        left, right = line.x(cell.start()), line.x(cell.end())
        # The figures that follow, up to the next words. Totals come before the balance.
        after = [amount for amount in line.amounts if amount.start > cell.start()]
        run = [amount for amount in after if _is_filler(text[cell.end() : amount.start])]
        if line.date and len(line.amounts) == 1 and line.date.start < line.amounts[0].start < cell.start():
            run = line.amounts  # In Italian statements the description comes last.
        if run:
            is_row = line.date and (len(run) == 2 or cell[0].lower().startswith("new balance"))
            if not is_row and (role := _role(cell[0])):
                amount = run[-1]._replace(sign=OUT) if phrases.OVERDRAWN.search(cell[0]) else run[-1]
                yield StatedBalance(role, amount, line)
        elif below and not line.amounts and not any(other.date for other in below[:2]):
            rest = [
                one[0] for one in below[0].cells() if below[0].x(one.start()) < right and below[0].x(one.end()) > left
            ]
            if (role := _role(cell[0]) or _role(" ".join([cell[0], *rest]))) and role is not Role.OTHER:
                for other in below:
                    under = [one for one in other.amounts if one.is_alone and one.left < right and one.right > left]
                    yield from (StatedBalance(role, one, other) for one in under if not other.date)


def _role(cell: str) -> Role | None:
    """A label fills its cell, give or take a date, so that a payment to the shop New Balance is none."""
    start = lead.end() if (lead := phrases.BEFORE_LABEL.match(cell)) else 0
    for role, label in LABELS.items():
        found = label.match(cell, start)
        if found and (_is_filler(cell[found.end() :]) or (role is Role.OTHER and any(dates_in(cell)))):
            return Role.OTHER if phrases.INTERIM.fullmatch(found[0]) else role
    return None


def _is_filler(text: str) -> bool:
    if not text or text.isspace():
        return True
    for found in reversed([*dates_in(text)]):
        text = text[: found.start] + text[found.end :]
    return bool(phrases.AFTER_LABEL.fullmatch(text))

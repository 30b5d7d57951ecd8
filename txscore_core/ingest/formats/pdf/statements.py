"""A PDF's lines to its statements, each of which its own balances prove."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise

from txscore_core.errors import InputError
from txscore_core.ingest.formats.entries import check_count
from txscore_core.ingest.formats.pdf import dates, phrases
from txscore_core.ingest.formats.pdf.balances import Role, StatedBalance, stated_balances
from txscore_core.ingest.formats.pdf.extraction import MAX_SECONDS
from txscore_core.ingest.formats.pdf.lines import IN, OUT, Amount, Line
from txscore_core.ingest.formats.pdf.proof import Ends, SignedRows, prove
from txscore_core.ingest.formats.pdf.rows import Row, column_choices, header_of, lift_dates, row_choices, side_under

NOT_PROVED = (
    "its transactions do not add up to its balances, or it states none. A page may be missing or altered, "
    "or its layout may be one that cannot be read. Ask for it as CSV or OFX."
)
MAY_BE_A_CARD = (
    "its balance rises on most rows, and nothing says whether they are income or a card's purchases. "
    "Ask for it as CSV or OFX."
)
# A balance within this many lines of the table's last row belongs to it.
ADJACENT = 2
MAX_BALANCES = 3_000


@dataclass(frozen=True)
class Statement:
    """The rows are in the order printed, and the reading is oldest first."""

    rows: list[Row]
    reading: SignedRows
    is_newest_first: bool
    is_card: bool


@dataclass(frozen=True)
class Document:
    lines: Sequence[Line]
    started: float = field(default_factory=time.thread_time)

    def check_time(self) -> None:
        """The search is long only where nothing adds up. The processor's time does not depend on other work."""
        if time.thread_time() - self.started > MAX_SECONDS:
            raise InputError(NOT_PROVED)

    @cached_property
    def balances(self) -> list[StatedBalance]:
        return stated_balances(self.lines)

    @cached_property
    def balance_lines(self) -> set[Line]:
        return {balance.line for balance in self.balances if not balance.is_beside_a_row}

    @cached_property
    def is_card(self) -> bool:
        """It asks for a minimum payment, with a figure beside those words or under them."""
        pairs = pairwise([*self.lines, *self.lines[-1:]])
        return any(
            not line.date
            and phrases.CARD.search(line.text)
            and any(one.is_alone for one in line.amounts + below.amounts)
            for line, below in pairs
        )

    def statements(self) -> list[Statement]:
        check_count(len(self.balances), MAX_BALANCES, "stated balances")
        lift_dates(self.lines, self.balance_lines)
        for rows in row_choices(self.lines, self.balance_lines):
            parts = [*self._by_account(rows)]
            for attempt in [[rows], parts] if len(parts) > 1 else [[rows]]:
                proved = [statement for part in attempt if (statement := self._prove(part))]
                if len(proved) == len(attempt) and not self._has_more(proved) and not self._goes_on(proved):
                    return proved
        raise InputError(NOT_PROVED)

    def account_above(self, first: int, end: int) -> str | None:
        """The number in the last of these lines that names an account."""
        for line in reversed(self.lines[first:end]):
            label = phrases.ACCOUNT_WORD.search(line.text)
            found = label and phrases.ACCOUNT_NUMBER.search(line.text, label.end())
            if found and not line.date and not dates.date_at(line.text, found.start()):
                return found[0]
        return None

    def _by_account(self, rows: Sequence[Row]) -> Iterator[list[Row]]:
        """Parts the rows where a balance opens that the rows before it did not lead to, or a new account is named."""
        part, account = [rows[0]], self.account_above(0, rows[0].first.number)
        by_line = {balance.line.number: balance for balance in reversed(self.balances)}
        for before, row in pairwise(rows):
            between = range(
                before.line.number + 1, max(row.first.number, row.line.number * (row.first is before.first))
            )
            stated = [by_line[number] for number in between if number in by_line]
            reached = {before.line.amounts[-1].cents, *(one.amount.cents for one in stated if one.role is Role.CLOSING)}
            reached |= {one.amount.cents for one in stated[:-1] if one.role is Role.OTHER}
            opens = any(one.role is not Role.CLOSING and one.amount.cents not in reached for one in stated[-1:])
            opens |= any(one.role is Role.OPENING and one.amount.cents not in reached for one in stated)
            named = self.account_above(between.start, between.stop) if row.section != before.section else None
            if named not in (None, account) or (opens and (named is None or stated[-1].role is Role.OTHER)):
                yield part
                part, account = [], named or account
            part.append(row)
        yield part

    def _prove(self, unplaced: Sequence[Row]) -> Statement | None:
        is_newest_first = dates.is_newest_first([row.date for row in unplaced])
        header = header_of(unplaced, self.lines)
        printed = [one.amount for one in self.balances if one.role is not Role.OTHER and one.amount.cents]
        shows_debt = self.is_card and not (printed and all(one.sign == "-" for one in printed))
        is_one_day = len({row.date[:3] for row in unplaced}) == 1
        for rows in column_choices(unplaced):
            for backwards in (False, True) if is_one_day else (is_newest_first,):
                self.check_time()
                ends = self._ends(rows, header, backwards)
                if reading := prove(rows[::-1] if backwards else rows, ends, header, shows_debt):
                    _check_direction(reading, self.is_card)
                    return Statement(rows, reading, backwards, self.is_card or reading.is_debt)
        return None

    def _ends(self, rows: Sequence[Row], header: Line | None, is_newest_first: bool) -> Ends:
        first, last = rows[0].first.number, rows[-1].line.number
        names = [header.x(cell.end()) for cell in header.cells()] if header else []
        rightmost = max([*names, *(one.right for row in rows for _, one in row.columns)], default=0)

        def placed(balance: StatedBalance) -> Amount:
            """French and German statements show an overdraft by putting the balance in the debit column."""
            is_in_table = header and header.number < balance.line.number <= last + 4 * ADJACENT
            is_in_column = is_in_table and balance.amount.left < rightmost and len(balance.line.amounts) == 1
            side = side_under(header, balance.amount) if is_in_column and not balance.amount.sign else 0
            return balance.amount._replace(sign={1: IN, -1: OUT}[side]) if side else balance.amount

        others = [one for one in self.balances if one.role is Role.OTHER and not first < one.line.number < last]
        top = [one for one in others if one.line.number == first - 1]
        bottom = [one for one in others if last < one.line.number <= last + ADJACENT]
        nearest = (bottom, top) if is_newest_first else (top, bottom)
        labelled = [[one for one in self.balances if one.role is role] for role in (Role.OPENING, Role.CLOSING)]
        # Of balances that are labelled alike, such as "Balance on 1 March", the opening one comes first.
        either = (others, others) if any([*labelled, *nearest]) else (others[:1], others[1:])
        openings, closings = (own or near or rest for own, near, rest in zip(labelled, nearest, either, strict=True))
        needs = [bool(own or near) for own, near in zip(labelled, nearest, strict=True)]
        return Ends([*map(placed, openings)], [*map(placed, closings)], needs[0], needs[1])

    def _has_more(self, proved: Sequence[Statement]) -> bool:
        """Whether the summary tells of an account whose balance moved, and whose rows were not found."""
        readings = [statement.reading for statement in proved]
        met = {
            abs(value) for one in readings for value in (one.opening, one.closing, *one.balances) if value is not None
        }
        openings, closings = (
            {one.amount.cents for one in self.balances if one.role is role} for role in (Role.OPENING, Role.CLOSING)
        )
        is_total = abs(sum(one.closing or 0 for one in readings))
        return bool(openings - closings - met) and bool(closings - openings - met - {is_total})

    def _goes_on(self, proved: Sequence[Statement]) -> bool:
        """Whether a line that was not taken for a row continues a run of balances, at an end that is not stated."""
        taken = {row.line for statement in proved for row in statement.rows} | self.balance_lines
        figures = [[one.cents for one in line.amounts if one.is_alone] for line in self.lines if line not in taken]
        left_out = [(cents[:-1], cents[-1]) for cents in figures if len(cents) > 1]
        for reading in (statement.reading for statement in proved):
            sums = zip(reading.balances, accumulate(reading.amounts), strict=True)
            start = next((balance - so_far for balance, so_far in sums if balance is not None), 0)
            end = start + sum(reading.amounts)
            for amounts, balance in left_out:
                leads_in = reading.opening is None and balance == abs(start) and balance not in amounts
                follows = reading.closing is None and any(
                    abs(end + way) == balance for one in amounts for way in (one, -one) if one
                )
                if leads_in or follows:
                    return True
        return False


def _check_direction(reading: SignedRows, is_card: bool) -> None:
    """Balances add up just as well with every sign reversed, so a card that does not say so could pass for income."""
    moves = [amount for amount in reading.amounts if amount]
    share_in = sum(amount > 0 for amount in moves) / max(1, len(moves))
    has_running_balance = any(balance is not None for balance in reading.balances)
    least_rows, most_in = (6, 0.75) if has_running_balance or is_card else (3, 0.6)
    if not reading.is_named and len(moves) >= least_rows and share_in > most_in:
        raise InputError(MAY_BE_A_CARD)

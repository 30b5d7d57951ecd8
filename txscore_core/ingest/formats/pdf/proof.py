"""Finds the signs under which a PDF's rows lead from each stated balance to the next, to the cent."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import NamedTuple

from txscore_core.ingest.formats.pdf.lines import IN, OUT, Amount, Line
from txscore_core.ingest.formats.pdf.rows import Row, side_under

# More readings than this could add up by chance.
MAX_READINGS = 512
# Of the readings that add up, the one that goes least against what is printed wins, unless that is too much.
UNUSED_COLUMN, AGAINST_KIND_OF_ACCOUNT, AGAINST_SIGN, AGAINST_NAME = 1, 4, 8, 4
MAX_COST = 7
MARKS = {IN: 1, OUT: -1}


class Ends(NamedTuple):
    """The balances that may be the opening and the closing one, and whether one of each must be."""

    openings: Sequence[Amount]
    closings: Sequence[Amount]
    needs_opening: bool
    needs_closing: bool


@dataclass(frozen=True)
class SignedRows:
    """In cents, oldest row first. A row that moves no money has the amount 0."""

    amounts: tuple[int, ...]
    balances: tuple[int | None, ...]
    opening: int | None
    closing: int | None
    is_debt: bool
    # Whether more than signs says which way money moved.
    is_named: bool


class Group(NamedTuple):
    """Amounts that move money the same way."""

    column: int
    sign: str
    side: int
    part: Hashable = None


def prove(rows: Sequence[Row], ends: Ends, header: Line | None, is_card: bool) -> SignedRows | None:
    """The rows are oldest first."""
    columns = sorted({column for row in rows for column, _ in row.columns})
    for balance_column in [*columns[:0:-1][:2], None]:
        amounts = [[(at, one) for at, one in row.columns if at != balance_column and one.cents] for row in rows]
        balances = [dict(row.columns).get(balance_column) if balance_column else None for row in rows]
        sides = dict.fromkeys((at for row in amounts for at, _ in row), 0)
        on_its_page = (
            row for row, place in zip(amounts, rows, strict=True) if header and place.line.page == header.page
        )
        sides |= {at: side_under(header, one) for row in on_its_page for at, one in row}
        by_column = [[(Group(at, one.sign, sides[at]), one.cents) for at, one in row] for row in amounts]
        choices = [by_column]
        if len(sides) == 1:
            choices.append(
                [
                    [(group._replace(side=row.side, part=row.side or row.section), cents) for group, cents in terms]
                    for row, terms in zip(rows, by_column, strict=True)
                ]
            )
        for terms in choices:
            if reading := _best(_by_group(rows, terms, balances, ends, is_card, columns[-1])):
                return reading
        if len(sides) == 1 and balance_column and (reading := _best(_by_row(by_column, balances, ends, is_card))):
            return reading
    return None


Terms = Sequence[Sequence[tuple[Group, int]]]
Balances = Sequence[Amount | None]


def _best(readings: Iterator[tuple[int, SignedRows]]) -> SignedRows | None:
    found = [*readings]
    least = min((cost for cost, _ in found), default=0)
    best = {reading.amounts: reading for cost, reading in found if cost == least <= MAX_COST and any(reading.amounts)}
    return best.popitem()[1] if len(best) == 1 else None


def _by_group(
    rows: Sequence[Row], terms: Terms, balances: Balances, ends: Ends, is_card: bool, last_column: int
) -> Iterator[tuple[int, SignedRows]]:
    """Each group goes in or out. A column, such as amounts in another currency, may also be no movement at all."""
    groups = sorted({group for row in terms for group, _ in row}, key=str)
    needed = {row[0][0].column for row, place in zip(terms, rows, strict=True) if len(row) == 1 and place.line.date}
    needed |= set() if any(balances) else {last_column}
    options = [
        [*([MARKS[group.sign]] if group.sign in MARKS else [1, -1]), *([] if group.column in needed else [0])]
        for group in groups
    ]
    if not groups or prod(map(len, options)) > MAX_READINGS:
        return
    # With no label that says which balance is which, reversing them must not be an answer.
    polarities = (1, -1) if ends.needs_opening or ends.needs_closing or any(balances) else (-1 if is_card else 1,)
    for polarity, factors in product(polarities, product(*options)):
        factor = dict(zip(groups, factors, strict=True))
        moves = (sum(factor[group] * cents for group, cents in row) for row in terms)
        for reading in _chained(moves, balances, ends, polarity, any(g.side or g.sign in MARKS for g in groups)):
            # A note on an exchange rate may go unread, but not all that stands under a date.
            dated = {place.first for place, row in zip(rows, terms, strict=True) if row}
            if dated == {place.first for place, row in zip(rows, terms, strict=True) if any(factor[g] for g, _ in row)}:
                yield _cost(factor, polarity, is_card), reading


def _by_row(terms: Terms, balances: Balances, ends: Ends, is_card: bool) -> Iterator[tuple[int, SignedRows]]:
    """One column with no signs, so that each row's direction shows only in the balance."""
    if any(group.sign for row in terms for group, _ in row):
        return
    polarity = -1 if is_card else 1
    for opening in ends.openings:
        previous, moves, waiting = _value(opening, polarity), list[int](), list[int]()
        for row, balance in zip(terms, balances, strict=True):
            waiting.append(sum(cents for _, cents in row))
            if balance and 2 ** len(waiting) <= MAX_READINGS:
                change, previous = _value(balance, polarity) - previous, _value(balance, polarity)
                fits = {way for way in product(*((one, -one) for one in waiting)) if sum(way) == change}
                if len(fits) != 1:
                    break
                moves, waiting = [*moves, *fits.pop()], []
        if not waiting:
            yield from ((0, one) for one in _chained(iter(moves), balances, ends, polarity, is_named=False))


def _chained(
    moves: Iterator[int], balances: Balances, ends: Ends, polarity: int, is_named: bool
) -> Iterator[SignedRows]:
    """The reading, if these movements meet every balance."""
    amounts, total, start, is_covered = [], 0, None, False
    for move, balance in zip(moves, balances, strict=True):
        amounts.append(move)
        total, is_covered = total + move, balance is not None or (is_covered and not move)
        if balance:
            if start not in (None, _value(balance, polarity) - total):
                return
            start = _value(balance, polarity) - total
    values = tuple(balance and _value(balance, polarity) for balance in balances)
    closings = {_value(closing, polarity) for closing in ends.closings}
    openings = [one for one in ends.openings if start in (None, _value(one, polarity))]
    if start is None:
        for opening in openings:
            first = _value(opening, polarity)
            if first + total in closings and (total or len({*ends.openings, *ends.closings}) > 1):
                yield SignedRows(tuple(amounts), values, first, first + total, polarity < 0, is_named)
        return
    is_opened, is_closed = bool(openings), start + total in closings
    checks = sum(balance is not None for balance in balances) - 1 + is_opened + is_closed
    if (is_opened or not ends.needs_opening) and (is_closed or (is_covered and not ends.needs_closing)) and checks > 1:
        met = start if is_opened else None, start + total if is_closed else None
        yield SignedRows(tuple(amounts), values, *met, polarity < 0, is_named)


def _value(balance: Amount, polarity: int) -> int:
    """A polarity of -1 reads the balances as debts."""
    return balance.cents * MARKS.get(balance.sign, -polarity if balance.sign == "-" else polarity)


def _cost(factors: Mapping[Group, int], polarity: int, is_card: bool) -> int:
    cost = AGAINST_KIND_OF_ACCOUNT * ((polarity < 0) != is_card)
    for group, factor in factors.items():
        # Beside plain amounts, one with a minus is a reversal.
        is_reversal = group.sign == "-" and group._replace(sign="") in factors
        if not factor:
            cost += UNUSED_COLUMN
        elif group.side:
            cost += AGAINST_NAME * (factor != (-group.side if is_reversal else group.side))
        elif not is_card:
            cost += AGAINST_SIGN * (factor != (-1 if group.sign == "-" else 1) and group.sign in ("+", "-"))
    return cost

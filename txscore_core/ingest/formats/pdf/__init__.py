"""Reads PDF statements that hold text. Nothing is taken from one unless its balances prove the reading.

extraction (words) -> lines (dates and amounts) -> balances, rows -> proof -> statements -> entries.
"""

import json
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from txscore_core.errors import InputError
from txscore_core.ingest.formats import entries
from txscore_core.ingest.formats.entries import Entry, Stated
from txscore_core.ingest.formats.pdf import dates, extraction, phrases
from txscore_core.ingest.formats.pdf.balances import Role
from txscore_core.ingest.formats.pdf.descriptions import description, lines_by_row
from txscore_core.ingest.formats.pdf.extraction import Word
from txscore_core.ingest.formats.pdf.lines import OUT, lines_of
from txscore_core.ingest.formats.pdf.rows import MAX_WRAPPED_LINES
from txscore_core.ingest.formats.pdf.statements import NOT_PROVED, Document, Statement
from txscore_core.ingest.formats.table import RawTable
from txscore_core.ingest.layout.header import HeaderFinder, NotAStatementError
from txscore_core.ingest.values.dates import day_order
from txscore_core.ingest.values.parsing import SECOND

# A page with fewer words may be a picture of a statement.
MIN_PAGE_WORDS = 20
MAX_WORDS = 200_000
MIN_FIGURES = 3
FIGURE = re.compile(r"\d[.,]\d\d\d?\D{0,3}$")
FAILURES = {
    extraction.LOCKED: "it is protected by a password. Save it again without one.",
    extraction.BROKEN: "it is a broken PDF. Download it again.",
}
TOO_LARGE = (
    f"it passes a PDF's limits of {extraction.MAX_PAGES} pages, {extraction.MAX_SECONDS} seconds and "
    f"{extraction.MAX_MEMORY >> 20} MB of memory. Export shorter periods."
)


def read(file: int, source: bytes | Path, finder: HeaderFinder) -> Iterator[RawTable]:
    order = day_order(finder.settings.date_format)
    found = entries_in(_extract(entries.content(source)), order == SECOND if order else None)
    yield entries.as_table(file, found, "PDF")


def _extract(data: bytes) -> list[list[Word]]:
    ended = subprocess.run([sys.executable, "-P", extraction.__file__], input=data, capture_output=True, check=False)
    if b"ImportError" in ended.stderr or b"ModuleNotFoundError" in ended.stderr:
        raise ImportError(ended.stderr.decode(errors="replace").splitlines()[-1])
    if ended.returncode:
        raise InputError(FAILURES.get(ended.returncode, TOO_LARGE))
    return [[tuple(word) for word in page] for page in json.loads(ended.stdout)]


def entries_in(pages: Sequence[Sequence[Word]], month_first: bool | None = None) -> list[Entry]:
    figures = sum(bool(FIGURE.search(word[0])) for page in pages for word in page)
    if figures < MIN_FIGURES and all(len(page) >= MIN_PAGE_WORDS for page in pages):
        text = " ".join(word[0] for page in pages for word in page)
        if not phrases.BALANCE.search(text) and sum(map(str.isalpha, text)) > 0.7 * len(text.replace(" ", "")):
            raise NotAStatementError("it holds no amounts.")
    if sum(map(len, pages)) < MIN_PAGE_WORDS and not figures:
        raise InputError("it is a scan, with no text to read. Ask for the bank's own PDF, or for CSV or OFX.")
    entries.check_count(sum(map(len, pages)), MAX_WORDS, "words")
    document = Document(lines_of(pages))
    if not any(line.date and line.amounts for line in document.lines):
        if any(phrases.WHOLE_UNITS.search(line.text) for line in document.lines):
            document = Document(lines_of(pages, whole_units=True))
        elif quiet := _without_transactions(document):
            return quiet
    statements, found = document.statements(), list[list[Entry]]()
    for before, statement in zip([None, *statements], statements, strict=False):
        document.check_time()
        found.append(_entries(document, statement, before.rows[-1].line.number + 1 if before else 0, month_first))
    return [entry for one in _told_apart(found) for entry in one]


def _without_transactions(document: Document) -> list[Entry] | None:
    stated = [one for one in document.balances if one.role is not Role.OTHER]
    figures = {amount.cents for line in document.lines for amount in line.amounts if amount.is_alone and amount.cents}
    period = dates.stated_period([line.text for line in document.lines])
    if not period or len({one.role for one in stated}) < 2 or len(figures) > 1 or document.is_card:
        return None
    balance = stated[0].amount.cents / (-100 if stated[0].amount.sign in ("-", OUT) else 100)
    account = document.account_above(0, len(document.lines))
    return entries.statement([], Stated(period[0], balance), Stated(period[1], balance), account)


def _entries(document: Document, statement: Statement, start: int, month_first: bool | None) -> list[Entry]:
    """`start` is the first line after the rows of the statement before."""
    reading, lines, step = statement.reading, document.lines, -1 if statement.is_newest_first else 1
    rows = [row for row, amount in zip(statement.rows, reading.amounts[::step], strict=True) if amount]
    moves = [(amount, balance) for amount, balance in zip(reading.amounts, reading.balances, strict=True) if amount]
    owned = lines_by_row(rows, lines, document.balance_lines)
    in_table = {line for own in owned for line in own} | {line for line in lines if line.date and line.amounts}
    prose = [*dict.fromkeys(line.text for line in lines if line not in in_table or line in document.balance_lines)]
    end, rows, owned = rows[0].first.number, rows[::step], owned[::step]
    days, period = dates.resolve([row.date for row in rows], prose, month_first)
    account, currency = (
        document.account_above(start, end),
        _currency(document, max(start, end - MAX_WRAPPED_LINES), end),
    )
    found = [
        Entry(
            day,
            amount / 100,
            entries.described([description(row, own)]),
            account,
            currency or next((one.currency for _, one in reversed(row.columns) if one.currency), None),
            statement.is_card,
            balance=_units(balance),
        )
        for day, row, own, (amount, balance) in zip(days, rows, owned, moves, strict=True)
    ]
    first, last = period or (None, None)
    opening = Stated(first, _units(reading.opening)) if reading.opening is not None else Stated()
    closing = Stated(last, _units(reading.closing)) if reading.closing is not None else Stated()
    return entries.statement(found, opening, closing, account, statement.is_card)


def _units(cents: int | None) -> float | None:
    return None if cents is None else cents / 100


def _currency(document: Document, first: int, end: int) -> str | None:
    """The one code that the table's heading names."""
    named = (phrases.ACCOUNT_WORD, phrases.BALANCE, phrases.MONEY_OUT)
    heading = [line.text for line in document.lines[first:end] if any(words.search(line.text) for words in named)]
    codes = {code for text in heading for code in phrases.CURRENCY_CODE.findall(text)}
    return codes.pop() if len(codes) == 1 else None


def _told_apart(statements: list[list[Entry]]) -> list[list[Entry]]:
    """Statements whose balances do not meet are different accounts, or else something between them is missing."""
    accounts = [one[0].account for one in statements if one]
    if len(set(accounts)) == len(accounts) and (len(accounts) == 1 or None not in accounts):
        return statements
    spans = sorted(
        (min(days), max(days)) for one in statements if (days := [e.date for e in one if e.date and e.amount])
    )
    if any(earlier[1] <= later[0] for earlier, later in pairwise(spans)):
        raise InputError(NOT_PROVED)
    return [[entry._replace(account=f"table {n}") for entry in one] for n, one in enumerate(statements, start=1)]

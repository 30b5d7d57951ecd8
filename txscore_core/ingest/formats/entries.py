"""What the formats that name their own fields have in common: entries, statements, numbers and days."""

import io
import re
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import polars as pl

from txscore_core.errors import InputError, private
from txscore_core.ingest.formats.decoding import open_text
from txscore_core.ingest.formats.table import RawTable, typed_table

MAX_BYTES = 32 << 20
# Transactions or statements, and the tags, lines or values that they are made of.
MAX_RECORDS, MAX_PARTS = 250_000, 3_000_000
MAX_DESCRIPTION = 1_000
BOOKED, PENDING, FAILED = "booked", "pending", "failed"
OPENING, CLOSING = "opening", "closing"
# ISO 20022's codes, which the open-banking standards share.
STATUSES = {"BOOK": BOOKED, "PDNG": PENDING, "FUTR": PENDING, "INFO": PENDING, "RJCT": FAILED}
# A balance that was taken later than this after the last day covered may follow transactions that are not listed.
BALANCE_DELAY = timedelta(3)
NUMBER = re.compile(r"[-+]?(?:\d{1,15}[.,]?|\d{0,15}\.\d{1,20}|\d{0,15},(?!\d{3}$)\d{1,20})", re.ASCII)
THOUSANDS = re.compile(r"[-+]?\d{1,3}([.,])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+")
DAY = re.compile(r"(\d{4})(-?)(\d\d)\2(\d\d)")


class Entry(NamedTuple):
    """A transaction, with money in positive; or a balance that is `stated`. A debt is a negative balance."""

    date: date | None
    amount: float | None
    description: str | None = None
    account: str | None = None
    currency: str | None = None
    card: bool = False
    status: str = BOOKED
    balance: float | None = None
    category: str | None = None
    mcc: str | None = None
    stated: str | None = None


class Stated(NamedTuple):
    """The first or the last day of a statement, and its balance there."""

    day: date | None = None
    balance: float | None = None


ENTRIES = pl.Schema(
    dict.fromkeys(Entry._fields, pl.String())
    | {"date": pl.Date(), "amount": pl.Float64(), "balance": pl.Float64(), "card": pl.Boolean()}
)


def as_table(file: int, entries: Sequence[Entry], source: str) -> RawTable:
    columns = [*zip(*entries, strict=True)] or [()] * len(ENTRIES)
    return typed_table(file, pl.DataFrame(dict(zip(ENTRIES, columns, strict=True)), ENTRIES), source)


def statement(
    entries: Sequence[Entry], opening: Stated, closing: Stated, account: str | None, card: bool = False
) -> list[Entry]:
    """One account's entries between its stated balances, whose days are widened to take them all in."""
    days = [entry.date for entry in entries if entry.date and entry.status == BOOKED]
    first = min(filter(None, [opening.day, *days, closing.day]), default=None)
    last = max(filter(None, [opening.day, *days, closing.day]), default=None)
    start, end = (
        [Entry(day, None, account=account, card=card, balance=given.balance, stated=name)] if given != Stated() else []
        for name, day, given in [(OPENING, first, opening), (CLOSING, last, closing)]
    )
    return [*start, *entries, *end]


def day_after(previous: date | None, entries: Sequence[Entry], last: date | None) -> date | None:
    """A statement's first day, where banks date its opening balance at the close of the one before."""
    days = [entry.date for entry in entries if entry.date]
    return previous and min(filter(None, [previous + timedelta(1), *days, last]))


def is_timely(taken: date | None, entries: Sequence[Entry], last: date | None = None) -> bool:
    """Whether a balance that was taken on this day is the one after the last of these entries."""
    latest = max((entry.date for entry in entries if entry.date and entry.status == BOOKED), default=last)
    return taken is not None and latest is not None and latest <= taken <= max(latest, last or latest) + BALANCE_DELAY


def content(source: bytes | Path) -> bytes:
    if isinstance(source, bytes):
        return source
    if source.stat().st_size > MAX_BYTES:
        raise InputError(f"it is larger than this format's limit of {MAX_BYTES >> 20} MB. Export shorter periods.")
    return source.read_bytes()


def text_of(source: bytes | Path) -> str:
    return open_text(io.BytesIO(content(source))).read().removeprefix("\ufeff")


def check_count(count: int, limit: int, what: str) -> None:
    """A file of tiny parts takes many times its size in memory."""
    if count > limit:
        raise InputError(f"it has more than {limit:,} {what}, which is the limit. Export shorter periods.")


def number(text: str | None, place: str) -> float:
    """A point or a comma is the decimal mark. `1,234` could be either, and is refused."""
    plain = (text or "").replace(" ", "")
    if grouped := THOUSANDS.fullmatch(plain):
        plain = plain.replace(grouped[1], "")
    if not NUMBER.fullmatch(plain):
        raise damaged(place, f"{private(repr((text or '')[:40]))} for an amount")
    return float(plain.replace(",", "."))


def day(text: str | None, place: str) -> date:
    """The day at the start of `2024-01-31T23:00:00-05:00` or `20240131230000`. The offset never moves it."""
    if (found := optional_day(text)) is None:
        raise damaged(place, f"{private(repr((text or '')[:40]))} for a date")
    return found


def optional_day(text: str | None) -> date | None:
    return _day(text[:10]) if text else None


@lru_cache(maxsize=1 << 14)
def _day(text: str) -> date | None:
    try:
        found = DAY.match(text)
        return date(int(found[1]), int(found[3]), int(found[4])) if found and "1970" <= found[1] < "2070" else None
    except ValueError:
        return None


def currency_code(text: str | None) -> str | None:
    return text.upper() if text and len(text) == 3 and text.isalpha() and text != "XXX" else None


def merchant_code(text: str | None) -> str | None:
    return text.zfill(4) if text and re.fullmatch(r"0*[1-9][0-9]{2,3}", text) and len(text) <= 4 else None


def described(parts: Iterable[str | None]) -> str | None:
    """The parts as one text, less those that only repeat some of another."""
    kept: list[str] = []
    for part in parts:
        if (words := part and " ".join(part[:MAX_DESCRIPTION].split())) and sum(map(len, kept)) < MAX_DESCRIPTION:
            if any(words.lower() in other.lower() for other in kept):
                continue
            kept = [*(other for other in kept if other.lower() not in words.lower()), words]
    return " ".join(kept)[:MAX_DESCRIPTION] or None


def damaged(place: str, fault: str) -> InputError:
    return InputError(f"{place} has {fault}. Export the file again.")

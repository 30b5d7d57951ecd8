"""Reads SWIFT MT940 statements, with the German and Dutch conventions for their descriptions."""

import calendar
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path

from txscore_core.errors import InputError
from txscore_core.ingest.formats import entries
from txscore_core.ingest.formats.entries import Entry, Stated, damaged
from txscore_core.ingest.formats.table import RawTable
from txscore_core.ingest.layout.header import HeaderFinder

# Only known tags end a field, since a wrapped time, such as ":26:37", can look like one.
TAG = re.compile(r"(?:^|(?<=\{4:))[ \t]*:(20|21|25P?|28C?|13D?|34F|6[02][FM]|6[145]|86|90[CD]|NS):", re.MULTILINE)
END_OF_MESSAGE = re.compile(r"\n-(?:\}|XXX|[ \x03]*$).*", re.MULTILINE | re.DOTALL)
BALANCE = re.compile(r"([CD])(\d{6})([A-Z]{3})? ?(\d[\d,.]*|,\d+)\s*?(?:\n|$|-|\})")
# Value date, booking day, direction, the currency's last letter, amount, type and references.
LINE = re.compile(
    r"(\d{6})(\d{4}| {4})?([RE]?[CD])[A-Z]?\s?(\d+(?:[,.]\d*)?|,\d+)\s?(?:[A-Z][\w ]{3}|[NFS]?$)(.*)",
    re.DOTALL | re.ASCII,
)
LOST_LINE = re.compile(r"\d{6}R?[CD][A-Z]?\d+,\d*[NFS]\w{3}")
# A reversed credit takes money out. E marks a payment that is only expected.
SIGNS = {"C": 1, "D": -1, "RC": -1, "RD": 1, "EC": 1, "ED": -1}
WIDTH = 65
NUMBERED = re.compile(r"\d{3}\s?([?>~<^])\d\d")
SEPA_REFERENCE = re.compile(r"(?:EREF|KREF|MREF|CRED|DEBT|COAM|OAMT|IBAN|BIC)\+.*?(?=[A-Z]{4}\+|$)|[A-Z]{4}\+")
KEYWORD = re.compile(
    r"/(TRTP|IBAN|BIC|NAME|REMI|EREF|MARF|CSID|BENM|ORDP|ID|ADDR|ISDT|PREF|RTRN|CNTP|PURP|ULT[CDB]|SVCL|ACCW|IREF)/"
)

Field = tuple[str, str]


def read(file: int, source: bytes | Path, finder: HeaderFinder) -> Iterator[RawTable]:
    text = entries.text_of(source).replace("@@", "\n")  # An old German line end.
    entries.check_count(text.count("\n"), entries.MAX_PARTS // 4, "lines")
    entries.check_count(text.count(":61:") + text.count(":62"), entries.MAX_RECORDS, "transactions")
    _, *parts = TAG.split(text, entries.MAX_PARTS // 4)
    statements: list[list[Field]] = [[]]
    for tag, value in zip(parts[::2], parts[1::2], strict=True):
        # The next statement may start without a reference, or even without an account.
        if tag[:2] in ("20", "25", "60") and any(earlier[:2] == "62" for earlier, _ in statements[-1][-20:]):
            statements.append([field for field in statements[-1] if field[0][:2] == "25" and tag[:2] == "60"])
        statements[-1].append((tag, END_OF_MESSAGE.sub("", value).rstrip("\n")))
    found = [_statement(fields, f"statement {number:,}") for number, fields in enumerate(statements, start=1)]
    yield entries.as_table(file, [entry for one in found for entry in one], "MT940")


def _statement(fields: Sequence[Field], place: str) -> list[Entry]:
    tags = [tag[:2] for tag, _ in fields]
    if "34" in tags:
        raise InputError("it is an MT942 report of part of a day, not a statement. Export MT940.")
    if tags.count("60") != 1 or tags.count("62") != 1:
        raise damaged(place, "no opening or no closing balance, and may be cut short")
    (opening, currency), (closing, _) = (_balance(fields[tags.index(tag)][1], place) for tag in ("60", "62"))
    account = fields[tags.index("25")][1].strip().partition("\n")[0] if "25" in tags else None
    lines: list[tuple[str, list[str]]] = []
    for tag, value in fields[: tags.index("62")]:
        if tag == "61":
            lines.append((value.strip(), []))
        elif tag in ("86", "NS") and lines:
            lines[-1][1].append(value if tag == "86" else re.sub(r"(?m)^\d\d", "", value))
    if len(lines) != tags.count("61"):
        raise damaged(place, "a transaction after its closing balance")
    if any(LOST_LINE.search(value.partition("\n")[2]) for _, value in fields):
        raise damaged(place, "a transaction without its :61: tag")
    rows = [
        _transaction(line, notes, f"transaction {number:,} of {place}")._replace(account=account, currency=currency)
        for number, (line, notes) in enumerate(lines, start=1)
    ]
    first = entries.day_after(opening.day, rows, closing.day)
    return entries.statement(rows, opening._replace(day=first), closing, account)


def _balance(text: str, place: str) -> tuple[Stated, str | None]:
    if not (found := BALANCE.match(text.strip())):
        raise damaged(place, "a balance that cannot be read")
    return Stated(_day(found[2]), SIGNS[found[1]] * _amount(found[4], place) + 0.0), found[3]


def _transaction(line: str, notes: Sequence[str], place: str) -> Entry:
    found = LINE.fullmatch(line)
    if not found or not (day := _day(found[1])):
        raise damaged(place, "a :61: line that cannot be read")
    if found[2] and found[2].strip("0 "):  # The booking day has no year, and may lie in the next or the last.
        near = filter(None, (_day(f"{year % 100:02}{found[2]}") for year in range(day.year - 1, day.year + 2)))
        day = min(near, key=lambda booked, valued=day: abs(booked - valued), default=day)  # type: ignore[misc]
    reference, _, supplement = found[5].partition("\n")
    name = reference[16:].strip() if reference[:16].endswith(" ") and "//" not in reference else None  # Rabobank's.
    words = [name, *map(_description, notes)] if notes else [name, supplement]
    status = entries.PENDING if found[3][0] == "E" else entries.BOOKED
    return Entry(day, SIGNS[found[3]] * _amount(found[4], place) + 0.0, entries.described(words), status=status)


def _amount(text: str, place: str) -> float:
    return entries.number(text.replace(",", "."), place)


def _day(digits: str) -> date | None:
    """Interest is often valued on 30 February."""
    year, month = 1970 + (int(digits[:2]) - 1970) % 100, int(digits[2:4])
    with suppress(ValueError):
        return date(year, month, min(int(digits[4:]), calendar.monthrange(year, 2)[1] if month == 2 else 99))
    return None


def _description(note: str) -> str | None:
    """The other party's name, the payment's purpose and its kind, without references and account numbers."""
    unbroken = note[: 10 * entries.MAX_DESCRIPTION].replace("\n", "")
    if numbered := NUMBERED.match(unbroken):
        _, *parts = re.split(rf"{re.escape(numbered[1])}(\d\d)", unbroken)

        def joined(*ranges: range) -> str:
            pairs = zip(parts[::2], parts[1::2], strict=True)
            # A part of full length, 27 characters, may end in the middle of a word.
            return "".join(text.ljust(min(27, len(text) + 1)) for n, text in pairs if any(int(n) in r for r in ranges))

        purpose = SEPA_REFERENCE.sub(" ", joined(range(20, 30), range(60, 64)))
        return entries.described([joined(range(32, 34)), purpose, joined(range(1))])
    if KEYWORD.match(unbroken):
        _, *parts = KEYWORD.split(unbroken)
        values = dict(zip(parts[::2], parts[1::2], strict=True))
        name = values.get("NAME") or [*values.get("CNTP", "").split("/"), "", ""][2]
        purpose = re.sub(r"^(USTD//|STRD/\w*/)", "", values.get("REMI", ""))
        return entries.described([name.strip("/"), purpose.strip("/")]) or values.get("TRTP")
    return "".join(line if len(line) == WIDTH else f"{line} " for line in note.split("\n"))

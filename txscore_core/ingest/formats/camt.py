"""Reads ISO 20022 statements (camt.053) and account reports (camt.052), of any version."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from txscore_core.errors import InputError
from txscore_core.ingest.formats import entries
from txscore_core.ingest.formats.entries import Entry, Stated, damaged, optional_day
from txscore_core.ingest.formats.table import RawTable
from txscore_core.ingest.layout.header import HeaderFinder

BLOCK = 1 << 16
MAX_ENTRY_TAGS = 700_000
STATEMENTS = ("Stmt", "Rpt")
SIGNS = {"CRDT": 1, "DBIT": -1}
CARD_ACCOUNTS = ("CARD", "LOAN")


def read(file: int, source: bytes | Path, finder: HeaderFinder) -> Iterator[RawTable]:
    found, rows, statements = list[Entry](), list[Entry](), 0
    for element in _elements(entries.text_of(source)):
        if element.tag == "Ntry":
            rows.append(_transaction(element, f"entry {len(rows) + 1:,} of statement {statements + 1:,}"))
        else:
            statements += 1
            found += _statement(element, rows, f"statement {statements:,}")
            rows = []
    if rows or not statements:
        raise InputError("it is XML, but no camt.053 or camt.052 statement. Export one of those, or CSV.")
    yield entries.as_table(file, found, "camt")


def _elements(text: str) -> Iterator[Element]:
    """Each entry, and then its statement, without namespaces. They are emptied afterwards, to save memory."""
    if "<!DOCTYPE" in text:  # Without one, a document can declare no entities.
        raise InputError("it is XML with a DOCTYPE, which no bank statement has. Export it again.")
    entries.check_count(text.count("<"), entries.MAX_PARTS, "tags")
    entries.check_count(text.count("Stmt") + text.count("Rpt"), entries.MAX_RECORDS, "tags of statements")
    entries.check_count(text.count("="), MAX_ENTRY_TAGS, "attributes")
    parser: XMLPullParser[Element] = XMLPullParser(["end"])
    held = 0
    try:
        for start in range(0, len(text), BLOCK):
            parser.feed(block := text[start : start + BLOCK])
            entries.check_count(held := held + block.count("<"), MAX_ENTRY_TAGS, "tags in one entry")
            for *_, element in parser.read_events():
                assert isinstance(element, Element)
                element.tag = element.tag.rpartition("}")[2]
                if element.tag == "Ntry" or element.tag in STATEMENTS:
                    yield element
                    element.clear()
                    held = 0
        parser.close()
    except ParseError as error:
        raise damaged(f"line {error.position[0]:,}", "XML that is broken or cut short") from error


def _statement(element: Element, rows: list[Entry], place: str) -> list[Entry]:
    account = _text(element, "Acct/Id/IBAN", "Acct/Id/Othr/Id", "Acct/Id/PrtryAcct/Id", "Acct/Id/BBAN")
    card = _text(element, "Acct/Tp/Cd") in CARD_ACCOUNTS
    currency = _text(element, "Acct/Ccy") or (rows[0].currency if rows else None)
    balances: dict[str | None, list[Stated]] = {}
    for balance in element.findall("Bal"):
        amount, unit = _money(balance, f"a balance of {place}")
        if None in (unit, currency) or unit == currency:
            kind = _text(balance, "Tp/CdOrPrtry/Cd", "Tp/Cd")
            balances.setdefault(kind, []).append(Stated(_day(balance, "Dt"), amount))
    # Interim balances join the pages of a long statement.
    interim = balances.get("ITBD", [])
    closing = (balances.get("CLBD") or [interim.pop() if interim else Stated()])[-1]
    opening = (balances.get("OPBD") or balances.get("PRCD") or interim or [Stated()])[0]
    first = optional_day(_text(element, "FrToDt/FrDtTm")) or entries.day_after(opening.day, rows, closing.day)
    rows = [row._replace(account=account, card=card) for row in rows]
    return entries.statement(rows, opening._replace(day=first), closing, account, card)


def _transaction(entry: Element, place: str) -> Entry:
    """A batch is one row, as the account saw it. A reversal's indicator already gives its own direction."""
    amount, currency = _money(entry, place)
    code = _text(entry, "Sts", "Sts/Cd", "Sts/Prtry") or "BOOK"
    status = entries.STATUSES.get(code, code)
    booked = _day(entry, "BookgDt") or _day(entry, "ValDt")
    if booked is None and status == entries.BOOKED:
        raise damaged(place, "no valid date")
    details = entry.findall("NtryDtls/TxDtls") or entry.findall("TxDtls")
    # The parties of a reversal keep the roles that they had in the payment.
    is_paid = (amount < 0) != (_text(entry, "RvslInd") in ("true", "1"))
    words = _words(details[0], "Cdtr" if is_paid else "Dbtr") if len(details) == 1 else []
    text = entries.described([*words, _text(entry, "AddtlNtryInf")])
    mcc = entries.merchant_code(next((code.text for code in entry.iter("MrchntCtgyCd")), None))
    return Entry(booked, amount, text, currency=currency, status=status, mcc=mcc)


def _words(details: Element, party: str) -> list[str | None]:
    names = [f"RltdPties/{role}{party}/{inner}Nm" for role in ("Ultmt", "") for inner in ("", "Pty/")]
    lines = [line.text for line in details.iter("Ustrd")] or [line.text for line in details.iter("AddtlRmtInf")]
    return [_text(details, *names), " ".join(filter(None, lines)), _text(details, "AddtlTxInf")]


def _money(element: Element, place: str) -> tuple[float, str | None]:
    amount, sign = element.find("Amt"), SIGNS.get(_text(element, "CdtDbtInd") or "")
    if amount is None or sign is None:
        raise damaged(place, "no amount, or no mark of credit or debit")
    size = abs(entries.number((amount.text or "").strip(), place))
    return sign * size + 0.0, entries.currency_code(amount.get("Ccy"))


def _day(element: Element, name: str) -> date | None:
    return optional_day(_text(element, f"{name}/Dt", f"{name}/DtTm", name))


def _text(element: Element, *paths: str) -> str | None:
    """The first of the paths that holds text. A step at a time is several times quicker than a path."""
    for path in paths:
        found: Element | None = element
        for name in path.split("/"):
            found = None if found is None else found.find(name)
        if found is not None and found.text and (text := found.text.strip()):
            return text
    return None

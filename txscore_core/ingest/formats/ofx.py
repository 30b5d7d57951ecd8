"""Reads OFX and QFX. Version 1 is SGML, whose closing tags are optional, so both versions are read as a run of tags."""

import html
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from txscore_core.errors import InputError
from txscore_core.ingest.formats import entries
from txscore_core.ingest.formats.entries import Entry, Stated, damaged, optional_day
from txscore_core.ingest.formats.table import RawTable
from txscore_core.ingest.layout.header import HeaderFinder

# A bare "<" in a description, as in "I <3 TEA", starts no tag.
TAG = re.compile(r"<(/?[A-Za-z][\w.]*)(?: [^<>]*)?/?>((?:[^<]+|<(?![/A-Za-z][\w.]*(?: [^<>]*)?/?>))*+)")
CDATA = re.compile(r"<!\[CDATA\[(.{0,1000}?)\]\]>|<!--.{0,1000}?-->", re.DOTALL)
ENTITY = re.compile(r"&#?\w{1,8};")
MAX_FIELDS = 200
STATEMENTS = ("STMTRS", "CCSTMTRS", "INVSTMTRS")
TRANSACTIONS = ("STMTTRN", "STMTTRNP")
RECORD_ENDS = {"/STMTTRN", "/STMTTRNP", "/BANKTRANLIST", "/BANKTRANLISTP", "/LEDGERBAL", "AVAILBAL", "BALLIST"}
MONEY_OUT = ("DEBIT", "CHECK", "PAYMENT", "CASH", "DIRECTDEBIT", "REPEATPMT", "FEE", "SRVCHG", "POS", "ATM")
MONEY_IN = ("CREDIT", "DEP", "DIRECTDEP", "DIV", "INT")
# Brazilian banks list their balances among the transactions.
BALANCE_LINE = re.compile(r"(?i)saldo (anterior|do dia|final|inicial|total|em conta)|s a l d o")

Fields = dict[str, str]


@dataclass
class _Statement:
    kind: str
    fields: Fields = field(default_factory=dict)
    balance: Fields = field(default_factory=dict)
    transactions: list[Fields] = field(default_factory=list)


def read(file: int, source: bytes | Path, finder: HeaderFinder) -> Iterator[RawTable]:
    statements = _statements(entries.text_of(source))
    yield entries.as_table(file, [entry for one in statements for entry in _entries(one)], "OFX")


def _statements(text: str) -> list[_Statement]:
    entries.check_count(text.count("<"), entries.MAX_PARTS, "tags")
    entries.check_count(text.upper().count("STMT") // 2 + text.count("<!") // 2, entries.MAX_RECORDS, "transactions")
    statements, record, tag = list[_Statement](), Fields(), ""
    for found in TAG.finditer(CDATA.sub(lambda data: html.escape(data[1] or ""), text)):
        tag, value = found[1].upper(), found[2].strip()
        if tag in STATEMENTS:
            statements.append(_Statement(tag))
            record = statements[-1].fields
        elif tag == "INVTRAN":
            raise InputError("it is a statement of investments, whose trades are not read. Remove it.")
        elif tag == "SEVERITY" and value.upper() == "ERROR":
            raise InputError("it holds an error from the bank in place of a statement. Export it again.")
        elif tag == "TRNAMT" and ("OFX.TAG" not in record or tag in record):
            raise damaged("it", "an amount outside any transaction")
        elif statements and tag in TRANSACTIONS:
            statements[-1].transactions.append(record := {"OFX.TAG": tag})
        elif statements and tag == "LEDGERBAL":
            record = statements[-1].balance
        elif statements and tag in RECORD_ENDS:
            record = statements[-1].fields
        elif (value or tag == "CURRENCY") and len(record) < MAX_FIELDS:
            record.setdefault(tag, ENTITY.sub(lambda name: html.unescape(name[0]), value) if "&" in value else value)
    if tag != "/OFX":
        raise InputError("it is cut short, as it does not end with </OFX>. Export it again.")
    if not statements:
        raise InputError("it holds no bank or card statement. Export it again.")
    return statements


def _entries(statement: _Statement) -> list[Entry]:
    fields = statement.fields
    card = statement.kind == "CCSTMTRS" or fields.get("ACCTTYPE", "").upper() in ("CREDITLINE", "CREDITCARD")
    corrected = {record["CORRECTFITID"] for record in statement.transactions if "CORRECTFITID" in record}
    rows, types = [], []
    for number, record in enumerate(statement.transactions, start=1):
        text = entries.described([record.get("NAME"), record.get("EXTDNAME"), record.get("MEMO")])
        is_withdrawn = record.get("CORRECTACTION") == "DELETE" or record.get("FITID") in corrected
        if not is_withdrawn and not BALANCE_LINE.match(text or ""):
            rows.append(_transaction(record, fields, f"transaction {number:,}")._replace(description=text, card=card))
            types.append(record.get("TRNTYPE", "").upper())
    rows = _signed(rows, types)
    first, last = optional_day(fields.get("DTSTART")), optional_day(fields.get("DTEND"))
    balance = None
    if "BALAMT" in statement.balance and entries.is_timely(optional_day(statement.balance.get("DTASOF")), rows, last):
        balance = entries.number(statement.balance["BALAMT"], "the ledger balance")
    # Some issuers write a card's debt as positive, which cannot be told from a card in credit.
    closing = Stated(last, None if card and (balance or 0) > 0 else balance)
    return entries.statement(rows, Stated(first), closing, fields.get("ACCTID"), card)


def _transaction(record: Fields, statement: Fields, place: str) -> Entry:
    is_pending = record["OFX.TAG"] == "STMTTRNP" or record.get("TRNTYPE") == "HOLD"
    # CURRENCY gives the amount's own currency, whereas ORIGCURRENCY tells what it was converted from.
    is_foreign = "CURRENCY" in record and entries.number(record.get("CURRATE", "1"), place) != 1
    return Entry(
        entries.day(record.get("DTPOSTED") or record.get("DTTRAN") or record.get("DTUSER"), place),
        entries.number(record.get("TRNAMT"), place),
        account=statement.get("ACCTID"),
        currency=entries.currency_code(record.get("CURSYM") if is_foreign else statement.get("CURDEF")),
        status=entries.PENDING if is_pending else entries.BOOKED,
        mcc=entries.merchant_code(record.get("SIC")),
    )


def _signed(rows: list[Entry], types: Sequence[str]) -> list[Entry]:
    """Amounts carry their sign by the standard, but some banks leave it out, and some reverse it."""
    amounts = [row.amount or 0 for row in rows]
    count = Counter((kind, amount > 0) for kind, amount in zip(types, amounts, strict=True) if amount)
    if count["DEBIT", True] <= count["DEBIT", False]:
        return rows
    if min(amounts) < 0 and count["CREDIT", True] <= count["CREDIT", False]:
        signs = [-1] * len(rows)
    elif min(amounts) >= 0 and all(kind in MONEY_OUT + MONEY_IN for kind in types):
        signs = [-1 if kind in MONEY_OUT else 1 for kind in types]
    else:
        raise InputError("its debits are positive, and its types do not tell money in from money out. Export CSV.")
    return [row._replace(amount=sign * amount + 0.0) for row, amount, sign in zip(rows, amounts, signs, strict=True)]

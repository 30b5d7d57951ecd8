"""The Berlin Group's NextGenPSD2, as banks and GoCardless (formerly Nordigen) serve it."""

from collections import defaultdict
from collections.abc import Sequence

from txscore_core.errors import InputError
from txscore_core.ingest.formats import entries
from txscore_core.ingest.formats.entries import Entry, Stated
from txscore_core.ingest.formats.open_banking.records import JsonObject

NAME = "the Berlin Group"
DAYS = ("bookingdate", "bookingdatetime", "transactiondate", "valuedate", "valuedatetime")
ACCOUNTS = ("account.iban", "account.bban", "account.maskedpan", "cardaccount.maskedpan", "iban", "accountid")
PURPOSES = (
    *("remittanceinformationunstructured", "remittanceinformationunstructuredarray", "remittanceinformation"),
    *("transactiondetails", "additionalinformation", "remittanceinformationstructured"),
)
BOOKED_BALANCES = ("closingbooked", "interimbooked", "clbd", "itbd")
MIN_UNSIGNED, MAX_BALANCES = 4, 20


def is_transaction(record: JsonObject) -> bool:
    return isinstance(record.fields.get("transactionamount"), dict)


def read(transactions: Sequence[JsonObject], others: Sequence[JsonObject]) -> list[Entry]:
    by_list: dict[int, list[JsonObject]] = defaultdict(list)
    for record in transactions:
        by_list[id(record.siblings)].append(record)
    by_account: dict[str | None, list[Entry]] = defaultdict(list)
    has_booked = any(record.under == "booked" for record in transactions)
    for records in by_list.values():
        if has_booked and records[0].under == "all":  # Some clients repeat both lists there.
            continue
        account = records[0].parent.inherited(*ACCOUNTS) if records[0].parent else None
        rows = [_transaction(record, account) for record in records]
        _check_signs(records, rows)
        by_account[account] += rows
    found, balances = [], defaultdict(list)
    for record in others:
        if (record.text("balancetype") or "").lower() in BOOKED_BALANCES:
            balances[record.inherited(*ACCOUNTS)].append(record)
    for account, rows in by_account.items():
        found += entries.statement(
            rows, Stated(), _closing(rows, balances[account][:MAX_BALANCES]), account, rows[0].card
        )
    return found


def _transaction(record: JsonObject, account: str | None) -> Entry:
    code = record.text("status") or "BOOK"
    status = entries.PENDING if record.under in ("pending", "information") else entries.STATUSES.get(code, code)
    amount = _amount(record, "transactionamount.amount", "creditdebitindicator")
    party = ("ultimatecreditor", "creditorname", "creditor.name") if amount < 0 else ("debtorname", "debtor.name")
    return Entry(
        record.day(status, *DAYS),
        amount,
        entries.described([record.text(*party), record.text(*PURPOSES)]) or record.text("creditorname", "debtorname"),
        account,
        entries.currency_code(record.text("transactionamount.currency")),
        bool(record.parent and record.parent.under == "cardtransactions"),
        status,
        _balance_after(record),
        mcc=entries.merchant_code(record.text("merchantcategorycode")),
    )


def _amount(record: JsonObject, path: str, indicator: str) -> float:
    return record.directed(path, indicator) if record.text(indicator) else record.amount(path)


def _balance_after(record: JsonObject) -> float | None:
    kind = record.text("balanceaftertransaction.balancetype")
    for path in ("balanceaftertransaction.balanceamount.amount", "balanceaftertransaction.amount"):
        if record.text(path) and (kind is None or kind.lower() in BOOKED_BALANCES):
            return _amount(record, path, "balanceaftertransaction.creditdebitindicator")
    return None


def _check_signs(records: Sequence[JsonObject], rows: Sequence[Entry]) -> None:
    """A few banks write every amount as positive, or a card's purchases."""
    payments = [
        row.amount or 0
        for record, row in zip(records, rows, strict=True)
        if row.status == entries.BOOKED and _looks_like_a_payment(record)
    ]
    if len(payments) >= MIN_UNSIGNED and sum(amount > 0 for amount in payments) > 0.75 * len(payments):
        raise InputError("its payments to others are positive, so money in cannot be told from money out. Export CSV.")


def _looks_like_a_payment(record: JsonObject) -> bool:
    if record.text("creditdebitindicator", "debtorname"):
        return False
    is_purchase = record.text("proprietarybanktransactioncode") == "PURCHASE"
    return is_purchase or bool(record.text("creditorname", "merchantcategorycode", "cardacceptorid"))


def _closing(rows: Sequence[Entry], balances: Sequence[JsonObject]) -> Stated:
    for record in balances:
        if entries.is_timely(entries.optional_day(record.text("referencedate", "lastchangedatetime")), rows):
            return Stated(None, _amount(record, "balanceamount.amount", "creditdebitindicator"))
    return Stated()

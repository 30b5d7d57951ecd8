"""UK Open Banking's transactions, versions 3 and 4. Amounts have no sign, and an indicator beside them."""

from collections.abc import Sequence

from txscore_core.ingest.formats import entries
from txscore_core.ingest.formats.entries import Entry
from txscore_core.ingest.formats.open_banking.records import JsonObject, check_all_or_none

NAME = "UK Open Banking"
STATUSES = entries.STATUSES | {"BOOKED": entries.BOOKED, "PENDING": entries.PENDING, "REJECTED": entries.FAILED}
# Available and expected balances take in pending payments, or an overdraft limit.
BOOKED_BALANCES = ("interimbooked", "closingbooked", "interimcleared", "closingcleared", "itbd", "clbd")
DEBTS = ("CreditCard", "ChargeCard", "Loan", "Mortgage", "CARD", "LOAN", "MORT")


def is_transaction(record: JsonObject) -> bool:
    names = record.fields.keys()
    return isinstance(record.fields.get("amount"), dict) and ("bookingdatetime" in names or "valuedatetime" in names)


def read(transactions: Sequence[JsonObject], others: Sequence[JsonObject]) -> list[Entry]:
    check_all_or_none(transactions, "status")
    cards = {record.text("accountid") for record in others if record.text("accountsubtype", "accounttypecode") in DEBTS}
    return [_transaction(record, record.text("accountid") in cards) for record in transactions]


def _transaction(record: JsonObject, card: bool) -> Entry:
    code = record.text("status") or "BOOK"
    status = STATUSES.get(code.upper(), code)
    amount = record.directed("amount.amount", "creditdebitindicator")
    party = record.text("merchantdetails.merchantname", "creditoraccount.name" if amount < 0 else "debtoraccount.name")
    has_balance = (record.text("balance.type") or "").lower() in BOOKED_BALANCES
    return Entry(
        record.day(status, "bookingdatetime", "valuedatetime"),
        amount,
        entries.described([party, record.text("transactioninformation")]) or record.text("transactionreference"),
        record.text("accountid"),
        entries.currency_code(record.text("amount.currency")),
        card,
        status,
        record.directed("balance.amount.amount", "balance.creditdebitindicator") if has_balance else None,
        mcc=entries.merchant_code(record.text("merchantdetails.merchantcategorycode")),
    )

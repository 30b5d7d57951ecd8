"""TrueLayer's Data API. An account's debits are negative in it, and a card's are positive."""

from collections.abc import Sequence

from txscore_core.ingest.formats import entries
from txscore_core.ingest.formats.entries import Entry
from txscore_core.ingest.formats.open_banking.records import JsonObject

NAME = "TrueLayer"


def is_transaction(record: JsonObject) -> bool:
    return {"amount", "timestamp", "transactiontype"} <= record.fields.keys()


def read(transactions: Sequence[JsonObject], others: Sequence[JsonObject]) -> list[Entry]:
    """Each list of results is one account's, and only its signs show that it is a card."""
    leaning: dict[int, float] = {}
    amounts = [record.directed("amount", "transactiontype") for record in transactions]
    for record, amount in zip(transactions, amounts, strict=True):
        product = amount * record.amount("amount")
        leaning[id(record.siblings)] = leaning.get(id(record.siblings), 0) + (product > 0) - (product < 0)
    return [
        _transaction(record, amount, card=leaning[id(record.siblings)] < 0)
        for record, amount in zip(transactions, amounts, strict=True)
    ]


def _transaction(record: JsonObject, amount: float, card: bool) -> Entry:
    is_pending = "pending" in (record.under, (record.text("status") or "").lower())
    status = entries.PENDING if is_pending else entries.BOOKED
    balance = record.amount("runningbalance.amount") if record.text("runningbalance.amount") else None
    return Entry(
        record.day(status, "timestamp"),
        amount,
        entries.described([record.text("description", "merchantname")]),
        record.inherited("accountid"),
        entries.currency_code(record.text("currency")),
        card,
        status,
        0.0 - balance if card and balance else balance,
        category=record.text("transactionclassification"),
        mcc=entries.merchant_code(record.text("meta.providermerchantcategorycode", "meta.mcc")),
    )

"""Plaid's /transactions/sync, /transactions/get and asset reports. Money out is positive in them."""

from collections import defaultdict
from collections.abc import Sequence

from txscore_core.ingest.formats import entries
from txscore_core.ingest.formats.entries import Entry, Stated
from txscore_core.ingest.formats.open_banking.records import JsonObject, check_all_or_none

NAME = "Plaid"
DEBTS = ("credit", "loan")
OWN_FIELDS = {"isocurrencycode", "pendingtransactionid", "personalfinancecategory", "paymentchannel", "pending"}


def is_transaction(record: JsonObject) -> bool:
    names = record.fields.keys()
    has_id = "accountid" in names or "transactionid" in names
    return "amount" in names and "date" in names and has_id and "quantity" not in names and bool(OWN_FIELDS & names)


def read(transactions: Sequence[JsonObject], others: Sequence[JsonObject]) -> list[Entry]:
    check_all_or_none(transactions, "pending")
    accounts = {record.text("accountid"): record for record in others if "balances" in record.fields}
    by_account = defaultdict(list)
    for record in _current(transactions, others):
        account = accounts.get(record.text("accountid"))
        by_account[record.text("accountid")].append(_transaction(record, account is not None and _is_debt(account)))
    # Elsewhere the balance is that of the day of the request, which may be long after the last day asked for.
    is_up_to_date = [record.fields["hasmore"] for record in others if "hasmore" in record.fields][-1:] == [False]
    found = []
    for name, rows in by_account.items():
        closing = _closing(accounts[name], is_up_to_date) if name in accounts else Stated()
        found += entries.statement(rows, Stated(), closing, name, rows[0].card)
    return found


def _current(transactions: Sequence[JsonObject], others: Sequence[JsonObject]) -> list[JsonObject]:
    """The latest version of each. A change to a transaction of another file is left out, or it would count twice."""
    current: dict[str | int, JsonObject] = {}
    for number, record in enumerate(transactions):
        key = record.text("transactionid") or number
        if record.under != "modified" or key in current:
            current[key] = record
    removed = {record.text("transactionid") for record in others if record.under == "removed"}
    return [record for key, record in current.items() if key not in removed]


def _transaction(record: JsonObject, card: bool) -> Entry:
    status = entries.PENDING if record.get("pending") in (True, "true", "True") else entries.BOOKED
    category = record.text("personalfinancecategory.detailed", "personalfinancecategory.primary", "category")
    return Entry(
        record.day(status, "date"),
        0.0 - record.amount("amount"),
        entries.described([record.text("originaldescription", "name", "merchantname")]),
        record.text("accountid"),
        entries.currency_code(record.text("isocurrencycode", "unofficialcurrencycode")),
        card,
        status,
        category=category and category.replace("_", " "),
        mcc=entries.merchant_code(record.text("merchantcategorycode")),
    )


def _is_debt(account: JsonObject) -> bool:
    return account.text("type") in DEBTS


def _closing(account: JsonObject, is_up_to_date: bool) -> Stated:
    is_asset_report = "historicalbalances" in account.fields
    if not (is_up_to_date or is_asset_report) or not account.text("balances.current"):
        return Stated()
    return Stated(None, account.amount("balances.current") * (-1 if _is_debt(account) else 1) + 0.0)

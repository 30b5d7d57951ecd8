"""Reads the JSON of open-banking services. Their transactions are known by their fields, however they are wrapped."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from txscore_core.errors import InputError
from txscore_core.ingest.formats import entries
from txscore_core.ingest.formats.open_banking import berlin_group, plaid, truelayer, uk
from txscore_core.ingest.formats.open_banking.records import JsonObject, records_in
from txscore_core.ingest.formats.table import RawTable
from txscore_core.ingest.layout.header import HeaderFinder, NotAStatementError

# Each has NAME, `is_transaction(record)` and `read(transactions, other records)`.
SERVICES = (plaid, truelayer, berlin_group, uk)
MAX_CONTAINERS = 400_000
SPACE = re.compile(r"\s*")
DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[./-]\d\d?[./-]\d\d")
NUMBER = re.compile(r"[-+]?\d[\d,]*[.,]\d+")
ERRORS = ("error", "errors", "errorcode", "tppmessages", "statuscode")
# What the services list beside transactions, with dates and amounts of their own.
OTHER_LISTS = re.compile(r".*balance.*|accounts|cards|items|owners|all")
NAMES = "Plaid, TrueLayer, the Berlin Group or UK Open Banking"


def read(file: int, source: bytes | Path, finder: HeaderFinder) -> Iterator[RawTable]:
    by_service: dict[Any, list[JsonObject]] = defaultdict(list)
    for record in records_in(_documents(entries.text_of(source))):
        by_service[next((service for service in SERVICES if service.is_transaction(record)), None)].append(record)
    others = by_service.pop(None, [])
    if not by_service:
        raise _no_transactions(others)
    if len(by_service) > 1:
        raise InputError("it mixes the transactions of several services. Save each in a file of its own.")
    ((service, transactions),) = by_service.items()
    lists = {id(record.siblings) for record in transactions}
    if strays := [record for record in others if record.siblings and id(record.siblings) in lists]:
        raise entries.damaged(strays[0].place, f"not the fields of a transaction from {service.NAME}")
    yield entries.as_table(file, service.read(transactions, others), service.NAME)


def _documents(text: str) -> list[Any]:
    """A file may hold several responses, one after another or a line each."""
    entries.check_count(text.count("{") + text.count("["), MAX_CONTAINERS, "objects and lists")
    entries.check_count(text.count(","), entries.MAX_PARTS // 3, "values")
    decoder, documents, end = json.JSONDecoder(strict=False), list[Any](), len(text) - len(text.lstrip())
    try:
        while end < len(text):
            document, end = decoder.raw_decode(text, end)
            if not isinstance(document, dict | list):
                raise json.JSONDecodeError("", text, end)
            documents.append(document)
            end = space.end() if (space := SPACE.match(text, end)) else end
    except (ValueError, RecursionError) as error:
        place = f"line {error.lineno:,}" if isinstance(error, json.JSONDecodeError) else "it"
        raise entries.damaged(place, "JSON that is broken, cut short or nested too deeply") from error
    return documents


def _no_transactions(records: list[JsonObject]) -> InputError:
    """Lists of accounts, empty responses and notes are passed over."""
    if any(record.fields.get(name) for record in records[:1] for name in ERRORS):
        return InputError("it holds an error from the service in place of transactions. Fetch it again.")
    if any(map(_may_be_a_transaction, records)):
        return InputError(f"it is JSON, but not from {NAMES}. Export it as CSV, or remove it if it is no statement.")
    return NotAStatementError("it lists no transactions.")


def _may_be_a_transaction(record: JsonObject) -> bool:
    if OTHER_LISTS.fullmatch(record.under) or {"accounttype", "cardtype", "available"} & record.fields.keys():
        return False
    if any("amount" in name for name in record.fields):
        return True
    # A table may be written as a list of rows, or of columns.
    values = [value for field in record.fields.values() for value in _first_values(field)]
    has_number = any(isinstance(one, float) or (isinstance(one, str) and NUMBER.fullmatch(one)) for one in values)
    return has_number and any(isinstance(value, str) and DATE.match(value) for value in values)


def _first_values(field: Any) -> list[Any]:
    first = field[0] if isinstance(field, list) and field else field
    return first if isinstance(first, list) else [first]

"""Names the rows of a statement that are no transactions."""

import re
from collections.abc import Sequence

import polars as pl

from txscore_core.ingest.layout import MONEY, NUMBERS, words
from txscore_core.ingest.numbers import CODES
from txscore_core.ingest.table import OVERLONG, Table

# Whole cells only, give or take a date: "Balance transfer" and "Total fuel" are transactions.
ENDING = r"(?: as of| as at| on| at)?[ 0-9/.:-]*$"
LABELS = {
    "opening balance": r"(?:opening|starting|beginning|previous|initial) balance|"
    r"(?:balance )?brought forward|balance (?:b/f|forward)|saldo (?:anterior|inicial)",
    "closing balance": r"(?:closing|ending|final|new) balance|(?:balance )?carried forward|balance c/f|saldo final",
    "pending": r"pending|pending transactions?",
    "totals": r"totals|(?:sub|grand)[ -]?totals?|total (?:debits|credits|amount)|turnover",
}
ANY_LABEL = rf"(?i)^ *(?:{'|'.join(LABELS.values())}|total){ENDING}"
UNDATED_TOTAL = re.compile(r"(?:sub|grand )?(?:totals?|summe|sum|summary|gesamt|итого|balance)\b")
STATUSES = {
    **dict.fromkeys(["pending", "authorised", "authorized", "reserved", "on hold"], "pending"),
    **dict.fromkeys(["declined", "failed", "rejected", "reverted", "cancelled", "canceled"], "declined"),
}
NO_LABELS = ("client_id", "date", "mcc", "currency", "flag", *NUMBERS)


def set_aside(table: Table, rows: pl.DataFrame) -> pl.Series | None:
    """Each row's reason, or null for a transaction. None when every row is one."""
    roles = table.roles
    other = {roles[role] for role in NO_LABELS if role in roles}
    texts = [at for at, dtype in enumerate(table.cells.dtypes) if dtype == pl.String and at not in other]
    suspects = [pl.nth(at).str.contains(ANY_LABEL) for at in texts if at != roles.get("category")]
    if roles.get("status") in texts:
        suspects.append(pl.nth(roles["status"]).str.contains(f"(?i)^ *(?:{'|'.join(STATUSES)}) *$"))
    if "category" in rows and (labels := {*LABELS, "total"}.intersection(rows["category"].unique())):
        suspects.append(pl.lit(rows["category"].is_in(list(labels))))
    suspect = pl.any_horizontal(rows["date"].is_null(), rows["amount"].is_null(), *suspects)
    at = table.cells.lazy().select(suspect.arg_true()).collect(engine="in-memory").to_series()
    if at.is_empty():
        return None
    suspected = table.cells.drop(OVERLONG, strict=False)[at].select(pl.all().cast(pl.String, strict=False))
    amount = pl.col("amount")
    is_sum = (2 * amount - amount.sum().over("file")).abs() < 0.005
    facts = rows.select(table.places["row"], pl.col("date").is_null(), is_sum)
    reasons = []
    for written, (row, no_date, is_sum) in zip(suspected.fill_null("").rows(), facts[at].rows(), strict=True):
        cells = [" ".join(cell.lower().split()) for cell in written]
        status = STATUSES.get(cells[roles["status"]]) if "status" in roles else None
        named = _undated_reason(table, cells, row) if no_date else _dated_reason(table, cells, texts, is_sum)
        reasons.append(status or named)
    by_row = pl.repeat(None, rows.height, dtype=pl.String, eager=True)
    return by_row.scatter(at, pl.Series(reasons, dtype=pl.String))


def _label(cell: str) -> str | None:
    return next((reason for reason, label in LABELS.items() if re.match(f"(?:{label}){ENDING}", cell)), None)


def _dated_reason(table: Table, cells: Sequence[str], texts: Sequence[int], is_sum: bool) -> str | None:
    for at in texts:
        if cells[at].rstrip(":") == "total" and is_sum:  # Otherwise it is the fuel company.
            return "totals"
        # A category classifies real entries, such as a firm's turnover, unless it says otherwise outright.
        if (reason := _label(cells[at])) and (at != table.roles.get("category") or cells[at] in LABELS):
            return reason
    return None


def _undated_reason(table: Table, cells: Sequence[str], row: int) -> str | None:
    date = cells[table.roles["date"]]
    money = "".join(cells[table.roles[role]] for role in MONEY if role in table.roles)
    if not "".join(cells).strip("-=*_`\x1a"):
        return "blank"
    if _is_header(table, cells):
        return "repeated header"
    if reason := next(filter(None, map(_label, cells)), None):
        return reason
    has_words = bool(re.search(r"[^\W\d]{3}", date))
    is_total = UNDATED_TOTAL.match(next(filter(None, cells))) or "total" in cells
    if is_total and (has_words or not date):
        return "totals"
    has_no_money = not re.sub(rf"[\W_]|{CODES}", "", money.upper())
    is_unknown_header = row == 1 and not re.search(r"\d", date + money)
    return (
        "text without date or amount"
        if is_unknown_header or (has_no_money and (has_words or not date))
        else None
    )


def _is_header(table: Table, cells: Sequence[str]) -> bool:
    named = [(words(cells[at]), words(table.layout.names[at])) for at in table.roles.values()]
    return any(cell for cell, _ in named) and all(cell in (name, "") for cell, name in named)

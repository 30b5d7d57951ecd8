"""Names the rows of a statement that are no transactions."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import polars as pl

from txscore_core.ingest.formats.table import OVERLONG, RawTable
from txscore_core.ingest.layout.header import MONEY, NUMBERS, name_key
from txscore_core.ingest.values.amounts import CODES
from txscore_core.ingest.values.dates import MONTH_NAMES

# Whole cells only, give or take a date or a currency: "Balance transfer" and "Total fuel" are transactions.
ENDING = rf"(?:[\W\d]|\b(?:as of|as at|on|at|for|{MONTH_NAMES}|{CODES.lower()})\b)*"
OPENING, CLOSING, PENDING, TOTALS = "opening balance", "closing balance", "pending", "totals"
LABELS = {
    OPENING: r"(?:opening|starting|start|beginning|previous|initial) balance|"
    r"(?:balance )?brought forward|balance (?:b/f|forward)|saldo (?:anterior|inicial)",
    CLOSING: r"(?:closing|ending|end) balance|(?:balance )?carried forward|balance c/f|saldo final",
    PENDING: r"pending(?: transactions?)?(?: ?[:*].*| - .*)?",
    TOTALS: r"totals|(?:sub|grand) ?totals?|total (?:debits|credits)|turnover",
}
# A fuel company, a shoe shop and a last instalment go by these names too, so the amount must add up.
DOUBTFUL_LABELS = {TOTALS: "total|total amount", CLOSING: "(?:new|final) balance"}
ANY_LABEL = rf"(?i)^\W*(?:{'|'.join([*LABELS.values(), *DOUBTFUL_LABELS.values()]).replace(' ', '[ _-]')})"
# As categories these are entries: a firm's takings, or the debt with which a card's ledger starts.
ENTRIES = re.compile("turnover|forward")
UNDATED_TOTAL = re.compile(r"(?:sub|grand )?(?:totals?|summe|sum|summary|gesamt|итого|balance)\b")
# A lone "Pending" is no heading: it may be a description that ran over from the line above.
PENDING_HEADING = re.compile(r"\W*pending (?:card )?(?:transactions|payments|charges|items|activity)[\W\d]*")
STATUSES = {
    PENDING: "pending.*|authori[sz]ed|reserved|on hold",
    "declined": "declined|failed|rejected|reverted|cancell?ed",
}
NO_LABELS = ("client_id", "date", "mcc", "currency", "flag", *NUMBERS)


class RowLabel(NamedTuple):
    reason: str | None = None
    must_add_up: bool = False


def set_aside(table: RawTable, rows: pl.DataFrame) -> pl.Series | None:
    """Each row's reason, or null for a transaction. None when every row is one."""
    other = {table.roles[role] for role in NO_LABELS if role in table.roles}
    texts = [at for at, dtype in enumerate(table.cells.dtypes) if dtype == pl.String and at not in other]
    places = _suspects(table, rows, texts)
    if places.is_empty():
        return None
    written = table.cells.drop(OVERLONG, strict=False)[places].select(pl.all().cast(pl.String, strict=False))
    numbers, days = table.places["row"].gather(places), rows["date"].gather(places)
    row_labels, undated = [], {}
    for place, line, number, day in zip(places, written.fill_null("").rows(), numbers, days, strict=True):
        cells = [re.sub(r"(?<=[a-z])[_-](?=[a-z])", " ", " ".join(cell.lower().split())) for cell in line]
        if "status" in table.roles and (status := _label(cells[table.roles["status"]], STATUSES)):
            row_labels.append(RowLabel(status))
        else:
            row_labels.append(_dated(table, cells, texts) if day else _undated(table, cells, number))
        if not day:
            undated[place] = cells

    def by_row(values: Sequence[object], kind: type[pl.DataType]) -> pl.Series:
        return pl.repeat(None, rows.height, dtype=kind, eager=True).scatter(places, pl.Series(values, dtype=kind))

    named, doubts = zip(*row_labels, strict=True)
    reasons = by_row(named, pl.String)
    if pending := list(_under_pending_headings(table, rows, undated)):
        reasons = reasons.scatter(pending, reasons[pending].fill_null(PENDING))
    if not any(doubts):
        return reasons
    judged = rows.with_columns(reason=reasons, doubt=by_row(doubts, pl.Boolean).fill_null(False))
    amount = pl.col("amount")
    readings = [amount, *([pl.col("other_amount").fill_null(amount)] if rows["other_amount"].count() else [])]
    is_nobodys = pl.col("client_id").is_null() & pl.col("date").is_not_null()  # A grand total.
    holds = pl.any_horizontal(~pl.col("doubt"), is_nobodys, *map(_adds_up, readings))
    return judged.select(pl.when(holds).then("reason")).to_series()


def _suspects(table: RawTable, rows: pl.DataFrame, texts: Sequence[int]) -> pl.Series:
    """The places of the few rows that are worth a look in Python."""
    roles = table.roles
    tests = [pl.nth(at).str.contains(ANY_LABEL) for at in texts if at != roles.get("category")]
    if roles.get("status") in texts:
        tests.append(pl.nth(roles["status"]).str.contains(f"(?i)^ *(?:{'|'.join(STATUSES.values())})"))
    if "category" in rows:
        categories = rows["category"].unique().cast(pl.String)
        named = categories.str.contains(ANY_LABEL) & ~categories.str.contains(ENTRIES.pattern)
        if labels := categories.filter(named).to_list():
            tests.append(pl.lit(rows["category"].is_in(labels)))
    suspect = pl.any_horizontal(rows["date"].is_null(), rows["amount"].is_null(), *tests)
    return table.cells.lazy().select(suspect.arg_true()).collect(engine="in-memory").to_series()


def _under_pending_headings(table: RawTable, rows: pl.DataFrame, undated: Mapping[int, Sequence[str]]) -> Iterator[int]:
    """The places of one client's unbroken run of dated rows under each such heading."""
    files, clients = rows["file"], rows["client_id"]
    for heading, cells in undated.items():
        if not PENDING_HEADING.fullmatch("".join(cells)) or _has_money(table, cells):
            continue
        first = heading + 1
        while first in undated and (_is_blank(undated[first]) or _is_header(table, undated[first])):
            first += 1
        for place in range(first, rows.height):
            if place in undated or files[place] != files[heading] or clients[place] != clients[first]:
                break
            yield place


def _adds_up(amount: pl.Expr) -> pl.Expr:
    """Whether a row is the sum of two or more others in its statement, with or without the opening balance."""
    reason, statement = pl.col("reason"), ["file", "client_id"]

    def total(condition: pl.Expr) -> pl.Expr:
        return pl.when(condition).then(amount).sum().over(statement)

    plain, opening = total(reason.is_null()), total(reason == OPENING)
    with_namesakes = plain + total(pl.col("doubt")) - amount
    sums = [plain, with_namesakes, plain + opening, with_namesakes + opening]
    enough = (reason.is_null() | (reason == OPENING)).sum().over(statement) >= 2
    return enough & pl.any_horizontal((amount - one).abs() < 0.005 for one in sums)


def _label(cell: str, labels: Mapping[str, str]) -> str | None:
    return next((reason for reason, label in labels.items() if re.fullmatch(rf"\W*(?:{label}){ENDING}", cell)), None)


def _has_money(table: RawTable, cells: Sequence[str]) -> bool:
    money = "".join(cells[table.roles[role]] for role in MONEY if role in table.roles)
    return bool(re.sub(rf"[\W_]|{CODES}", "", money.upper()))


def _dated(table: RawTable, cells: Sequence[str], texts: Sequence[int]) -> RowLabel:
    for at in texts:
        if at == table.roles.get("category") and ENTRIES.search(cells[at]):
            continue
        if reason := _label(cells[at], LABELS):
            return RowLabel(reason)
        if reason := _label(cells[at], DOUBTFUL_LABELS):
            return RowLabel(reason, must_add_up=_has_money(table, cells))
    return RowLabel()


def _undated(table: RawTable, cells: Sequence[str], row: int) -> RowLabel:
    if _is_blank(cells):
        return RowLabel("blank")
    if _is_header(table, cells):
        return RowLabel("repeated header")
    date = cells[table.roles["date"]]
    may_be_mistyped = bool(date) and not re.search(r"[^\W\d]{3}", date)
    for labels in [LABELS] if may_be_mistyped else [LABELS, DOUBTFUL_LABELS]:
        if reason := next(filter(None, (_label(cell, labels) for cell in cells)), None):
            return RowLabel(reason)
    is_unknown_header = row == 1 and not any(re.search(r"\d", cells[at]) for at in table.roles.values())
    if may_be_mistyped and not is_unknown_header:
        return RowLabel()
    if UNDATED_TOTAL.match(next(filter(None, cells))):
        return RowLabel(TOTALS)
    if is_unknown_header or not _has_money(table, cells):
        return RowLabel("text without date or amount")
    return RowLabel(TOTALS, must_add_up=True)


def _is_blank(cells: Sequence[str]) -> bool:
    return not "".join(cells).strip("-=*_`\x1a")


def _is_header(table: RawTable, cells: Sequence[str]) -> bool:
    named = [(name_key(cells[at]), name_key(table.layout.names[at])) for at in table.roles.values()]
    return any(cell for cell, _ in named) and all(cell in (name, "") for cell, name in named)

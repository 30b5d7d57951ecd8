"""Names the rows of a statement that are no transactions."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import polars as pl

from txscore_core.ingest.formats.table import OVERLONG, RawTable
from txscore_core.ingest.layout.header import date_beside_number
from txscore_core.ingest.layout.layout import MONEY, NUMBERS
from txscore_core.ingest.layout.names import name_key
from txscore_core.ingest.layout.statuses import FAILED
from txscore_core.ingest.values.dates import MONTH_NAMES
from txscore_core.ingest.values.shapes import CODES
from txscore_core.ingest.vocabulary import keys, pattern, word_key

# Whole cells only, give or take a date or a currency: "Balance transfer" and "Total fuel" are transactions.
ENDING = rf"(?:[\W\d]|\b(?:as of|as at|on|at|for|vom|am|per|au|al|em|in|en|euros?|{MONTH_NAMES}|{CODES.lower()})\b)*"
OPENING, CLOSING, PENDING, TOTALS = "opening balance", "closing balance", "pending", "totals"
LABELS = {
    OPENING: pattern("labels", "opening"),
    CLOSING: pattern("labels", "closing"),
    "other balance": pattern("labels", "balance"),
    PENDING: r"pending(?: transactions?)?(?: ?[:*].*| - .*)?",
    TOTALS: pattern("labels", "totals"),
}
# A fuel company, a shoe shop and a last instalment go by these names too, so the amount must add up.
SUBTOTAL = (
    "(?:daily|day|monthly|month|period|statement) (?:sub)?totals?"
    "|total (?:money|paid|deposits|withdrawals|purchases|payments|income|expenses|spent|received|in|out)(?: .*)?"
)
DOUBTFUL_LABELS = {
    TOTALS: f"total|total amount|{SUBTOTAL}",
    CLOSING: "(?:new|final) balance",
    "other balance": "balance as (?:at|of)",
}
MAYBE_TOTAL = r"(?:totale?|totaal|summe|gesamt|sum of|net) "
STARTS = [*LABELS.values(), *DOUBTFUL_LABELS.values(), MAYBE_TOTAL]
ANY_LABEL = rf"(?i)^\W*(?:{'|'.join(STARTS).replace(' ', '[ _-]')})"
# As categories these are entries: a firm's takings, or the debt with which a card's ledger starts.
ENTRIES = re.compile("turnover|forward")
UNDATED_TOTAL = re.compile(r"(?:sub|grand )?(?:totals?|totale|totaal|summe|sum|summary|gesamt|balance|saldo|solde)\b")
# A lone "Pending" is a heading only above a header: it may be a description that ran over from the line above.
NOT_PAID = pattern("labels", "not_paid")
NOT_YET = rf"(?:{pattern('labels', 'not_yet')}|{NOT_PAID})\w{{0,3}}"
ROWS = f"(?:card )?(?:{pattern('labels', 'entries')})"
PENDING_HEADING = rf"\W*(?:{pattern('labels', 'pending_heading')}|{NOT_YET} {ROWS}|{ROWS} {NOT_YET})[\W\d]*"
NO_LABELS = ("client_id", "date", "second_date", "mcc", "currency", "flag", "status", *NUMBERS)
NUMBERS_IN, A_DATE = re.compile(r"\d[.,]\d|^[\d ]+$"), re.compile(r"\d[-/.]\d+[-/.]\d")
BLANK, TEXT, FOOTER = "blank", "text without date or amount", "summary below the table"
REPEATED_HEADER = "repeated header"


class RowLabel(NamedTuple):
    reason: str | None = None
    must_add_up: bool = False
    is_subtotal: bool = False


def set_aside(table: RawTable, rows: pl.DataFrame) -> pl.Series | None:
    """Each row's reason, or null for a transaction. None when every row is one."""
    other = {table.roles[role] for role in NO_LABELS if role in table.roles}
    texts = [at for at, dtype in enumerate(table.cells.dtypes) if dtype == pl.String and at not in other]
    places = _suspects(table, rows, texts)
    headings = dict(_pending_titles(table))
    if places.is_empty() and not headings:
        return None
    written = table.cells.drop(OVERLONG, strict=False)[places].select(pl.all().cast(pl.String, strict=False))
    numbers, days = table.places["row"].gather(places), rows["date"].gather(places)
    row_labels, undated = [], {}
    for place, line, number, day in zip(places, written.fill_null("").rows(), numbers, days, strict=True):
        cells = [re.sub(r"(?<=[a-z])[_-](?=[a-z])", " ", " ".join(cell.lower().split())) for cell in line]
        row_labels.append(_dated(table, cells, texts) if day else _undated(table, cells, number))
        if not day:
            undated[place] = cells

    def by_row(values: Sequence[object], kind: type[pl.DataType]) -> pl.Series:
        return pl.repeat(None, rows.height, dtype=kind, eager=True).scatter(places, pl.Series(values, dtype=kind))

    labelled = dict(zip(places, row_labels, strict=True))
    labelled |= _footers(table, undated, labelled)
    row_labels = list(labelled.values())
    reasons, doubts = by_row([one.reason for one in row_labels], pl.String), [one.must_add_up for one in row_labels]
    headers = {place for place, label in labelled.items() if label.reason == REPEATED_HEADER}
    headings |= {place + 1: line for place, line in undated.items() if _is_pending_heading(line, place + 1 in headers)}
    kinds = {
        first: FAILED if re.search(NOT_PAID, "".join(line).lower()) else PENDING for first, line in headings.items()
    }
    if under := {place: kind for first, kind in kinds.items() for place in _run_from(first, table, rows, undated)}:
        reasons = reasons.scatter(list(under), reasons[list(under)].fill_null(pl.Series(list(under.values()))))
    if not any(doubts):
        return reasons
    judged = rows.with_columns(
        reason=reasons,
        doubt=by_row(doubts, pl.Boolean).fill_null(False),
        is_subtotal=by_row([one.is_subtotal for one in row_labels], pl.Boolean),
    )
    amount = pl.col("amount")
    readings = [amount, *([pl.col("other_amount").fill_null(amount)] if rows["other_amount"].count() else [])]
    is_nobodys = pl.col("client_id").is_null() & pl.col("date").is_not_null()  # A grand total.
    holds = pl.any_horizontal(~pl.col("doubt"), is_nobodys, *map(_adds_up, readings))
    return judged.select(pl.when(holds).then("reason")).to_series()


def with_unlabelled_balances(rows: pl.DataFrame, texts: pl.Series) -> pl.DataFrame:
    """In any language, a file's first and last rows are balances if the rows between lead from one to the other."""
    amount, text = pl.col("amount"), pl.col("text")
    plain = rows.select("file", "reason", amount, text=texts).with_row_index("at")
    plain = plain.filter(pl.col("reason").is_null() | pl.col("reason").is_in([OPENING, CLOSING]))
    # An account that starts from nothing adds up too, so beside one labelled end the other must speak of a balance.
    is_named = pl.col("reason").is_not_null() | text.str.contains("(?i)balance|saldo|solde|kontostand")
    ends = plain.group_by("file").agg(
        top=pl.col("at").first(),
        bottom=pl.col("at").last(),
        rise=amount.last() - amount.first(),
        between=amount.sum() - amount.first() - amount.last(),
        is_told=(pl.col("reason").count() == 0) | (pl.col("reason").count() == 1) & is_named.first() & is_named.last(),
        is_long=pl.len() >= 6,
        is_uneven=(amount != amount.round()).any(),  # Round amounts add up by chance.
        is_apart=((text == text.first()).sum() <= 2) & ((text == text.last()).sum() <= 2),
    )
    rise, between = pl.col("rise"), pl.col("between")
    ends = ends.filter(
        "is_told", "is_long", "is_uneven", "is_apart", between.abs() > 1, (rise.abs() - between.abs()).abs() < 0.005
    )
    reasons = rows["reason"].clone()
    for top, bottom, is_oldest_first in ends.select("top", "bottom", rise * between > 0).rows():
        reasons[top], reasons[bottom] = (OPENING, CLOSING) if is_oldest_first else (CLOSING, OPENING)
    return rows.with_columns(reasons)


def _suspects(table: RawTable, rows: pl.DataFrame, texts: Sequence[int]) -> pl.Series:
    """The places of the few rows that are worth a look in Python."""
    roles = table.roles
    tests = [pl.nth(at).str.contains(ANY_LABEL) for at in texts if at != roles.get("category")]
    if "category" in rows:
        categories = rows["category"].unique().drop_nulls().to_list()
        if labels := [
            text for text in categories if word_key(text).startswith(_label_keys()) and not ENTRIES.search(text)
        ]:
            tests.append(pl.lit(rows["category"].is_in(labels)))
    suspect = pl.any_horizontal(rows["date"].is_null(), *tests)
    return table.cells.lazy().select(suspect.arg_true()).collect(engine="in-memory").to_series()


@cache
def _label_keys() -> tuple[str, ...]:
    usual = (key for entry in ("opening", "closing", "balance", "totals") for key in keys("labels", entry))
    return (*usual, "pending", "total", "newbalance", "finalbalance")


def _is_pending_heading(cells: Sequence[str], is_above_header: bool = True) -> bool:
    if is_above_header and word_key("".join(cells)) in keys("marks", "pending"):
        return True
    return bool(re.fullmatch(PENDING_HEADING, "".join(cells).lower())) and not any(
        map(re.compile(r"\d[.,]\d").search, cells)
    )


def _pending_titles(table: RawTable) -> Iterator[tuple[int, Sequence[str]]]:
    """The first place of each file whose header stands right under a pending heading, and that heading."""
    place = 0
    for run in table.runs:
        if run.titles and run.rows and _is_pending_heading(title := next(filter(any, reversed(run.titles)), ())):
            yield place, title
        place += run.rows


def _run_from(start: int, table: RawTable, rows: pl.DataFrame, undated: Mapping[int, Sequence[str]]) -> Iterator[int]:
    """The places of one client's next unbroken run of dated rows, in the file of the heading above `start`."""
    files, clients, first = rows["file"], rows["client_id"], start
    file = files[start - 1 if start - 1 in undated and _is_pending_heading(undated[start - 1]) else start]
    while first in undated and (_is_blank(undated[first]) or _is_header(table, undated[first])):
        first += 1
    for place in range(first, rows.height):
        if place in undated or files[place] != file or clients[place] != clients[first]:
            break
        yield place


def _footers(
    table: RawTable, undated: Mapping[int, Sequence[str]], known: Mapping[int, RowLabel]
) -> dict[int, RowLabel]:
    """After a file's last dated row, a blank line and then a line of words start a summary, or another table."""
    labels, end = dict[int, RowLabel](), 0
    for run in table.runs:
        start, end = end, end + run.rows
        first = end
        while first > start and first - 1 in undated:
            first -= 1
        tail = [place for place in range(first, end) if known[place].must_add_up or known[place].reason in (None, TEXT)]
        if len(misplaced := [place for place in tail if date_beside_number(tuple(undated[place])) is not None]) > 1:
            labels |= dict.fromkeys(misplaced, RowLabel())  # They are reported for their dates, not dropped.
            continue
        blank = next((place for place in range(first, end) if known[place].reason == BLANK), end)
        wordy = (
            place
            for place in range(blank, end)
            if known[place].reason != BLANK and not NUMBERS_IN.search(" ".join(undated[place]))
        )
        heading = next(wordy, end) if first > start else end
        date = table.roles["date"]
        labels |= {
            place: RowLabel(FOOTER) for place in tail if place >= heading and not A_DATE.search(undated[place][date])
        }
    return labels


def _adds_up(amount: pl.Expr) -> pl.Expr:
    """Whether a row is the sum of its statement, with or without the opening balance, or of a day, month or side."""
    reason, statement = pl.col("reason"), ["file", "client_id"]

    def total(condition: pl.Expr, *part: pl.Expr) -> pl.Expr:
        return pl.when(condition).then(amount).sum().over(*statement, *part)

    plain, opening = total(reason.is_null()), total(reason == OPENING)
    with_namesakes = plain + total(pl.col("doubt")) - amount
    sums = [plain, with_namesakes, plain + opening, with_namesakes + opening]
    day = pl.col("date")
    sums += [total(reason.is_null(), amount > 0)]
    # A shop's amount is often that of another row on its day.
    sums += [pl.when("is_subtotal").then(total(reason.is_null(), part)) for part in (day, day.dt.truncate("1mo"))]
    enough = (reason.is_null() | (reason == OPENING)).sum().over(statement) >= 2
    return enough & pl.any_horizontal((amount - one).abs() < 0.005 for one in sums)


def balance_label(text: str) -> str | None:
    """OPENING or CLOSING, for a text that names one."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()
    return _label(words, {reason: LABELS[reason] for reason in (OPENING, CLOSING)})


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
            is_extracts = {"client_id", "status"} <= table.roles.keys() and at not in table.roles.values()
            if reason == PENDING and is_extracts:  # Such as the status of the application.
                continue
            return RowLabel(reason)
        if reason := _label(cells[at], DOUBTFUL_LABELS):
            return RowLabel(reason, _has_money(table, cells), is_subtotal=bool(re.match(SUBTOTAL, cells[at])))
        if re.match(MAYBE_TOTAL, cells[at]) and _has_money(table, cells):
            return RowLabel(TOTALS, must_add_up=True)
    return RowLabel()


def _undated(table: RawTable, cells: Sequence[str], row: int) -> RowLabel:
    if _is_blank(cells):
        return RowLabel(BLANK)
    if _is_header(table, cells):
        return RowLabel(REPEATED_HEADER)
    date = cells[table.roles["date"]]
    if word_key(date) in keys("statuses", "pending"):
        return RowLabel(PENDING)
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
        return RowLabel(TEXT)
    return RowLabel(TOTALS, must_add_up=True)


def _is_blank(cells: Sequence[str]) -> bool:
    return not "".join(cells).strip("-=*_` \x1a")


def _is_header(table: RawTable, cells: Sequence[str]) -> bool:
    named = [(name_key(cells[at]), name_key(table.layout.names[at])) for at in table.roles.values()]
    return any(cell for cell, _ in named) and all(cell in (name, "") for cell, name in named)

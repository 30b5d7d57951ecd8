"""Rows that read cleanly and may still mean something else, in files that no balance proves."""

import re
from collections.abc import Iterator

import polars as pl

from txscore_core.errors import setting
from txscore_core.ingest.layout.cells import ParsedCells
from txscore_core.ingest.layout.inference import Spare
from txscore_core.ingest.layout.names import has_hint, has_part, is_no_amount, money_role
from txscore_core.ingest.layout.non_transactions import REPEATED_HEADER, SUBTOTAL, TOTALS
from txscore_core.ingest.layout.proof import ProvedReading
from txscore_core.ingest.layout.sign_evidence import CLEAR_SHARE, STATEMENT
from txscore_core.ingest.values.parsing import as_text
from txscore_core.ingest.vocabulary import pattern

OPEN_FEE = (
    "is a fee, and no balance shows whether the amount holds it. If it comes on top, name its column as "
    f"{setting('input.columns.fee')}; if not, set {setting('input.columns.fee', '')}."
)
RIVAL_AMOUNT = (
    "differs from the amount, which this column repeats on other rows, as with a fee or another currency. "
    f"Name the column that the account was charged as {setting('input.columns.amount')}."
)
STATED_BALANCE = (
    "is on the first or last line, and may state a balance. If it does, delete the line; if not, reword it."
)
ODD_TOTAL = "is not the sum of its rows, as the file's other totals are. Rows may be missing: export the file again."
BOTH_LEGS = "has a twin with the opposite amount, like every row, as in double entry. Export the bank account alone."
MIXED_SIGNS = (
    "repays a card whose purchases are positive, but another account in the file has negative ones. "
    "Save each account as a file of its own."
)
# Names such as is_fee, fee_count, avg_amount and feed_version only look like those of a row's money.
NO_MONEY = re.compile(
    r"(?i)^(?:is|has|n|num|prev|previous|next|avg|mean|median|min|max)[_ ]|(?<![a-z])(?:flag|count|code|id|type|ind)$"
    r"|feed|coffee|chargeback|charged?.?off"
)
USED = (*STATEMENT, "account", "date", "amount", "description", "directed", "reason")
AMOUNT, TEXT = pl.col("amount"), pl.col("description")


def open_questions(reading: ProvedReading, spare: Spare, rows: pl.DataFrame) -> Iterator[tuple[int, pl.Series, str]]:
    """A column's position, the rows in doubt, and why."""
    cells, roles = reading.cells, reading.cells.roles
    if cells.layout.source or cells.settings.trust_names or cells.file_numbers <= set(reading.proved_files):
        return
    rows = rows.select(name for name in USED if name in rows)
    rows = rows.with_row_index("at").with_columns(section=pl.col("reason").eq_missing(REPEATED_HEADER).cum_sum())
    plain = rows.filter(pl.col("reason").is_null(), AMOUNT != 0, ~pl.col("file").is_in(reading.proved_files))

    def among_rows(found: pl.DataFrame) -> pl.Series:
        return pl.repeat(False, rows.height, eager=True).scatter(found["at"], True)

    for at in _unused_numbers(cells, spare):
        is_fee = has_part(cells.layout.names[at], "fee") and cells.settings.columns.fee is None
        if is_fee or _may_be_the_amount(cells, at):
            size = cells.numbers(at)["value"].gather(plain["at"]).abs()
            sizes = plain.with_columns(same=size == plain["amount"].abs()).filter(size > 0)
            odd = sizes.filter(~pl.col("same"), is_fee | (pl.col("same").mean().over("file") >= 1 / 3))
            yield at, among_rows(odd), OPEN_FEE if is_fee else RIVAL_AMOUNT
    if "description" not in rows or (text := roles.get("description", roles.get("payee"))) is None:
        return
    if cells.settings.sign == "auto" and ("account" in roles or rows["section"].max()):
        yield text, among_rows(_card_among_accounts(plain)), MIXED_SIGNS
    if len(totalled := rows.filter(reason=TOTALS)["file"].unique()):
        odd = plain.filter(pl.col("file").is_in(totalled.implode()), TEXT.str.contains(f"(?i)^(?:{SUBTOTAL})$"))
        yield text, among_rows(odd), ODD_TOTAL
    if "client_id" not in roles:
        yield text, among_rows(_balances_at_ends(plain)), STATED_BALANCE
        yield text, among_rows(_both_legs(plain)), BOTH_LEGS


def _unused_numbers(cells: ParsedCells, spare: Spare) -> list[int]:
    """None if the amount's own name says that it is what the account was charged."""
    names, roles = cells.layout.names, cells.roles
    if "amount" in roles and has_part(names[roles["amount"]], "billed"):
        return []
    unused = [at for at in spare.numbers if at not in roles.values()]
    return [at for at in unused if not is_no_amount(names[at]) and not NO_MONEY.search(names[at])]


def _may_be_the_amount(cells: ParsedCells, at: int) -> bool:
    """By its name, or by its decimals. The usual names are ranked already."""
    name = cells.layout.names[at]
    if "amount" not in cells.roles or cells.settings.columns.amount:
        return False
    if money_role(name) or has_hint([name], "foreign_amount"):
        return False
    return has_part(name, "amount") or as_text(cells.table.cells.to_series(at)).str.contains(r"[.,]\d\d$").any()


def _card_among_accounts(rows: pl.DataFrame) -> pl.DataFrame:
    """The repayments in an account or section that is mostly positive, beside one that is mostly negative."""
    part = [*STATEMENT, "section", *(["account"] if "account" in rows else [])]
    share, is_long = (AMOUNT > 0).mean().over(part), pl.len().over(part) >= 3
    rows = rows.filter(~pl.col("directed")).with_columns(
        is_card=is_long & (share >= CLEAR_SHARE), is_account=is_long & (share < 0.5)
    )
    rows = rows.filter("is_card", AMOUNT < 0, pl.col("is_account").any().over(STATEMENT))
    return rows.filter(TEXT.str.contains(f"(?i){pattern('signs', 'repayments')}")) if rows.height else rows


def _balances_at_ends(rows: pl.DataFrame) -> pl.DataFrame:
    file = pl.col("file")
    ends = rows.filter(file.ne_missing(file.shift()) | file.ne_missing(file.shift(-1)))
    text = TEXT.str.to_lowercase()
    return ends.filter(
        text.str.contains(rf"(?:^| )(?:{pattern('labels', 'balance_words').lower()})(?:$|[ :])"),
        ~text.str.contains(pattern("labels", "balance_entries")),
    )


def _both_legs(rows: pl.DataFrame) -> pl.DataFrame:
    """The first row of each file in which the rows of each day and description cancel out."""
    rows = rows.filter(AMOUNT.sum().over("file").abs() < 0.005)
    if rows.is_empty():
        return rows
    rows = rows.with_columns(cancels=AMOUNT.sum().over("file", "date", TEXT).abs() < 0.005)
    return rows.filter((pl.col("cancels").all() & (TEXT.n_unique() >= 3)).over("file")).unique("file", keep="first")

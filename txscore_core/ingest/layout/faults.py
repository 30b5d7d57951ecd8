"""Finds the values of transactions that cannot be read, and those whose meaning nothing proves."""

import polars as pl

from txscore_core.errors import setting
from txscore_core.ingest import notes
from txscore_core.ingest.layout.direction import flag_role
from txscore_core.ingest.layout.inference import Spare
from txscore_core.ingest.layout.layout import NUMBERS
from txscore_core.ingest.layout.names import has_hint
from txscore_core.ingest.layout.open_questions import OPEN_FEE, open_questions
from txscore_core.ingest.layout.proof import ProvedReading
from txscore_core.ingest.layout.statuses import UNKNOWN
from txscore_core.ingest.values import codes
from txscore_core.ingest.values.amounts import UNREADABLE_NUMBER
from txscore_core.ingest.values.dates import UNREADABLE_DATE
from txscore_core.ingest.values.parsing import as_text

NO_CLIENT = "is in a file whose path does not fit id_pattern."
NO_AMOUNT = "is not an amount below a trillion. Correct it, or delete the row."
NO_MCC = "is not a merchant category code of up to four digits. Correct or clear it."
NO_FLAG = f"means neither debit nor credit. Correct it, or list it in {setting('input.debit_flags')} or credit_flags."
MAYBE_FLAG = (
    f"may mean debit or credit, as no amount has a sign. Name its column as {setting('input.columns.flag')} and "
    f"list its words in debit_flags and credit_flags, or else set {setting('input.sign')}."
)
NO_SIGN = "has no sign, and no earlier balance shows which way it went. Add the opening balance, or a flag column."
NO_STATUS = (
    "is an unknown status, and no balance shows whether the money moved. "
    f"List it in {setting('input.booked_statuses')}, pending_statuses or failed_statuses."
)
MAYBE_BALANCE = "is on a line unlike the others, and may be a balance. If it is, delete the line."


def without_faults(reading: ProvedReading, spare: Spare, rows: pl.DataFrame) -> tuple[pl.DataFrame, list[pl.DataFrame]]:
    """Notes each fault of a transaction, and clears its row's amount."""
    table = reading.cells.table
    faults = [(at, faulty, message) for at, faulty, message in _faults(reading, spare, rows) if faulty.any()]
    if not faults and not table.overlong.any():
        return rows, []
    counts = rows["reason"].is_null()
    found = notes.note_overlong(table, counts)
    usable = counts & ~table.overlong
    if table.roles.get("client_id", 0) > 0:  # The id may have slipped into another column.
        rows = rows.with_columns(client_id=pl.when(~table.overlong).then("client_id"))
    for at, faulty, message in faults:
        found += notes.note_faults(table, faulty & usable, at, message)
    unusable = counts & pl.select(pl.any_horizontal(table.overlong, *(faulty for _, faulty, _ in faults))).to_series()
    return rows.with_columns(amount=pl.when(~unusable.fill_null(False)).then("amount")), found


def _faults(reading: ProvedReading, spare: Spare, rows: pl.DataFrame) -> list[tuple[int, pl.Series, str]]:
    """A column's position, the rows that are at fault in it, and why."""
    cells, roles = reading.cells, reading.cells.roles
    has_money = ~rows["failed"].fill_null(False) if "failed" in rows else True
    amount = roles["amount" if "amount" in roles else "debit"]
    faults = [
        (
            roles.get("client_id", 0),
            rows["client_id"].is_null(),
            codes.UNREADABLE_ID if "client_id" in roles else NO_CLIENT,
        ),
        (roles["date"], rows["date"].is_null(), UNREADABLE_DATE),
        (amount, rows["blank"] & has_money, NO_AMOUNT),
    ]
    numbers = {roles[role] for role in NUMBERS if role in roles and role != "fee"} | {at for at, _ in cells.layout.fees}
    for at in sorted(numbers):
        unreadable = cells.numbers(at)["value"].is_null() & ~cells.numbers(at)["blank"] & has_money
        faults.append((at, unreadable, UNREADABLE_NUMBER if at == roles.get("balance") else NO_AMOUNT))
    if role := flag_role(cells):
        faults.append((roles[role], rows["unflagged"] & has_money, NO_FLAG))
    if cells.settings.sign == "auto" and not has_hint(cells.layout.names, "card"):
        faults += [(at, _may_be_flags(reading, rows, at), MAYBE_FLAG) for at in spare.words]
    if "unsigned" in rows:
        faults.append((amount, rows["unsigned"], NO_SIGN))
    if not any(cells.layout.names) and "date" in cells.layout.by_content:
        faults.append((amount, _odd_ends(reading, rows), MAYBE_BALANCE))
    if "category" in roles:
        too_many = codes.too_many_categories(cells.table.column("category"), rows["client_id"])
        faults.append((roles["category"], too_many, codes.TOO_MANY_CATEGORIES))
    if "mcc" in roles:
        faults.append((roles["mcc"], rows["bad_mcc"], NO_MCC))
    if "status" in roles and not cells.settings.trust_names:
        faults.append((roles["status"], rows["status"].eq_missing(UNKNOWN), NO_STATUS))
    if "fee" in roles and not cells.layout.fees and not cells.settings.trust_names:
        is_open = ~rows["file"].is_in(reading.proved_files) & (cells.numbers(roles["fee"])["value"] != 0)
        faults.append((roles["fee"], is_open.fill_null(False) & has_money, OPEN_FEE))
    return [*faults, *open_questions(reading, spare, rows)]


def _may_be_flags(reading: ProvedReading, rows: pl.DataFrame, at: int) -> pl.Series:
    """In files with no signs and no proof: the first row with each word of a column that has two, or of a type."""
    is_signed = ((pl.col("amount") < 0) | pl.col("directed")).any().over("file")
    is_open = ~is_signed & ~pl.col("file").is_in(reading.proved_files) & pl.col("reason").is_null()
    if not (open_rows := rows.select(is_open).to_series()).any():
        return open_rows
    word = pl.col("word")
    words = word.drop_nulls().n_unique()
    is_flag = words > 1 if at == reading.cells.roles.get("type") else (words == 2) & (word.count() >= 4)
    texts = rows.select("file", word=as_text(reading.cells.table.cells.to_series(at)).set(~open_rows, None))
    return texts.select((is_flag & word.is_first_distinct() & word.is_not_null()).over("file")).to_series()


def _odd_ends(reading: ProvedReading, rows: pl.DataFrame) -> pl.Series:
    """A file's first or last row, if it leaves two columns empty that all others fill, and no balance proves it."""
    counts = pl.col("counts")
    empty = reading.cells.table.cells.select(pl.all().is_null()).with_columns(
        rows["file"], counts=rows["reason"].is_null()
    )
    lone_gaps = pl.sum_horizontal(
        (pl.col(name) & ((pl.col(name) & counts).sum() == 1)).over("file") for name in empty.columns[:-2]
    )
    number, total = counts.cum_sum().over("file"), counts.sum().over("file")
    is_end = (total >= 5) & ((number == 1) | (number == total)) & ~pl.col("file").is_in(reading.proved_files)
    return empty.select(is_end & (lone_gaps >= 2)).to_series()

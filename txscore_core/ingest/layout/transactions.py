"""Turns tables of cells into rows and notes. Whatever is still ambiguous keeps both readings."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from txscore_core.errors import setting
from txscore_core.ingest import notes
from txscore_core.ingest.files import Read, read_up_to
from txscore_core.ingest.formats.reader import read_tables
from txscore_core.ingest.formats.table import RawTable, RefusedFile
from txscore_core.ingest.layout.card_signs import count_signs
from txscore_core.ingest.layout.direction import signed_amounts
from txscore_core.ingest.layout.header import MONEY, NUMBERS, NotAStatementError, transactions_finder
from txscore_core.ingest.layout.non_transactions import set_aside
from txscore_core.ingest.ledger.clients import client_in_name
from txscore_core.ingest.ledger.rows import ROWS
from txscore_core.ingest.notes import FileNotes, note, note_faults
from txscore_core.ingest.values import codes
from txscore_core.ingest.values.amounts import UNREADABLE_NUMBER, parse_numbers
from txscore_core.ingest.values.currencies import row_currencies
from txscore_core.ingest.values.dates import UNREADABLE_DATE, note_dates, parse_dates
from txscore_core.ingest.values.parsing import as_text
from txscore_core.settings.input import InputSettings

Parsed = tuple[pl.DataFrame, FileNotes]
FAULTS = {
    "client_id": codes.UNREADABLE_ID,
    "category": codes.TOO_MANY_CATEGORIES,
    "date": UNREADABLE_DATE,
    "mcc": "is not a merchant category code of up to four digits. Correct or clear it.",
    "balance": UNREADABLE_NUMBER,
    **dict.fromkeys(MONEY, "is not an amount below a trillion. Correct it, or delete the row."),
    **dict.fromkeys(
        ["flag", "type"],
        f"means neither debit nor credit. Correct it, or list it in {setting('input.debit_flags')} or credit_flags.",
    ),
}


def parse_files(paths: Sequence[str], settings: InputSettings, read: Read = read_up_to) -> Iterator[Parsed]:
    """ROWS, less the empty columns, and notes, table by table. A file's number is its place in `paths`."""
    for table in read_tables(paths, transactions_finder(settings), read):
        if isinstance(table, RefusedFile):
            topic = notes.PASSED_OVER if isinstance(table.error, NotAStatementError) else notes.REFUSED
            yield _compact(ROWS.to_frame()), FileNotes.of_whole_file(table.file, topic, table.error.text)
        else:
            yield from _parse_apart(table, paths, settings)


def _parse_apart(table: RawTable, paths: Sequence[str], settings: InputSettings) -> Iterator[Parsed]:
    """Halves the files until one that parsing fails on stands alone, so that it costs only its own clients."""
    try:
        yield _parse_table(table, paths, settings)
    except (ArithmeticError, LookupError, ValueError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        if half := len(table.runs) // 2:
            rows = sum(run.rows for run in table.runs[:half])
            yield from _parse_apart(RawTable(table.layout, table.cells[:rows], table.runs[:half]), paths, settings)
            yield from _parse_apart(RawTable(table.layout, table.cells[rows:], table.runs[half:]), paths, settings)
        else:
            message = f"reading it failed ({type(error).__name__}). Export it again, or in another format."
            yield _compact(ROWS.to_frame()), FileNotes.of_whole_file(table.runs[0].file, notes.REFUSED, message)


def _parse_table(table: RawTable, paths: Sequence[str], settings: InputSettings) -> Parsed:
    rows, faults, evidence = _parse_columns(table, paths, settings)
    reasons = set_aside(table, rows)
    rows, found = _without_bad_values(table, rows, faults, reasons)
    if "currency" in rows:
        used = rows["currency"] if reasons is None else rows["currency"].set(reasons.is_not_null(), None)
        shown = next(table.roles[role] for role in ("currency", *MONEY) if role in table.roles)
        found += note(table, notes.CURRENCY, used, shown)
    if reasons is not None:
        found += note(table, notes.SET_ASIDE, reasons, 0)
        rows = rows.filter(reasons.is_null())
    layout = table.layout.model_dump_json()
    runs = [(run.file, layout, run.rows) for run in table.runs]
    pieces = pl.DataFrame(runs, notes.PIECES, orient="row")
    file_notes = FileNotes(pieces, count_signs(rows), pl.concat([notes.NOTES.to_frame(), *evidence, *found]))
    return _compact(rows), file_notes


def _parse_columns(
    table: RawTable, paths: Sequence[str], settings: InputSettings
) -> tuple[pl.DataFrame, dict[str, pl.Series], list[pl.DataFrame]]:
    """The values; by role, which are unreadable; and NOTES on the day order and the decimal mark."""
    roles = table.roles
    dates = parse_dates(table.column("date"), settings.date_format)
    numbers = {role: parse_numbers(table.column(role)) for role in NUMBERS if role in roles}
    amounts = signed_amounts(table, numbers, settings)
    columns = {"file": table.places["file"], "client_id": _clients(table, paths, settings.id_pattern)}
    columns |= {"date": dates["value"], "other_date": dates["other"], **amounts.to_dict()}
    faults = {"client_id": columns["client_id"].is_null(), "date": dates["value"].is_null()}
    faults |= _money_faults(table, numbers, amounts["amount"])
    if "balance" in roles:
        columns |= _balances(numbers["balance"])
    if "category" in roles:
        columns["category"] = codes.parse_categories(table.column("category"))
        faults["category"] = codes.too_many_categories(table.column("category"), columns["client_id"])
    if "account" in roles:
        columns["account"] = codes.parse_accounts(table.column("account"))
    if "description" in roles and "category" not in roles:
        columns["description"] = as_text(table.column("description"))
    if "mcc" in roles:
        mccs = codes.parse_mccs(table.column("mcc"))
        columns["mcc"], faults["mcc"] = mccs["value"], mccs["value"].is_null() & ~mccs["blank"]
    if (currencies := row_currencies(table, numbers)) is not None:
        columns["currency"] = currencies
    evidence = note_dates(table, dates, roles["date"])
    for role, parsed in numbers.items():
        evidence += note(table, notes.DECIMAL, parsed["answer"], roles[role])
    return pl.DataFrame(columns), faults, evidence


def _compact(rows: pl.DataFrame) -> pl.DataFrame:
    filled = {column.name for column in rows if column.null_count() < rows.height} | {"file", "client_id"}
    return rows.select(pl.col(name).cast(kind) for name, kind in ROWS.items() if name in filled)


def _clients(table: RawTable, paths: Sequence[str], pattern: str | None) -> pl.Series:
    if "client_id" in table.roles:
        return codes.parse_ids(table.column("client_id"))
    names = pl.Series([client_in_name(paths[run.file], pattern) for run in table.runs], dtype=pl.String)
    by_file = pl.repeat(None, len(paths), dtype=pl.String, eager=True)
    return by_file.scatter([run.file for run in table.runs], names).gather(table.places["file"])


def _money_faults(table: RawTable, numbers: Mapping[str, pl.DataFrame], amounts: pl.Series) -> dict[str, pl.Series]:
    faults = {role: parsed["value"].is_null() & ~parsed["blank"] for role, parsed in numbers.items()}
    if "amount" not in numbers:
        return faults | {"debit": faults["debit"] | (numbers["debit"]["blank"] & numbers["credit"]["blank"])}
    faults["amount"] = numbers["amount"]["value"].is_null()
    flag = next((role for role in ("flag", "type") if role in table.roles), "amount")
    return faults | {flag: amounts.is_null() & (~faults["amount"] if flag != "amount" else True)}


def _balances(numbers: pl.DataFrame) -> dict[str, pl.Series]:
    sign = numbers["mark"].fill_null(1) if "mark" in numbers.columns else 1
    return {"balance": numbers["value"] * sign, "other_balance": numbers["other"] * sign}


def _without_bad_values(
    table: RawTable, rows: pl.DataFrame, faults: Mapping[str, pl.Series], reasons: pl.Series | None
) -> tuple[pl.DataFrame, list[pl.DataFrame]]:
    """Notes each unreadable value of a transaction, and clears its row's amount."""
    faults = {role: faulty for role, faulty in faults.items() if faulty.any()}
    if not faults and not table.overlong.any():
        return rows, []
    counts = pl.repeat(True, rows.height, eager=True) if reasons is None else reasons.is_null()
    found = notes.note_overlong(table, counts)
    counts &= ~table.overlong
    if table.roles.get("client_id", 0) > 0:  # The id may have slipped into another column.
        rows = rows.with_columns(client_id=pl.when(~table.overlong).then("client_id"))
    for role, faulty in faults.items():
        message = FAULTS[role] if role in table.roles else "is in a file whose path does not fit id_pattern."
        found += note_faults(table, faulty & counts, table.roles.get(role, 0), message)
    unusable = pl.any_horizontal(~counts, *faults.values())
    return rows.with_columns(amount=pl.when(~unusable).then("amount")), found

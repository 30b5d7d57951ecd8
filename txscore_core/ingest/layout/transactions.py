"""Turns tables of cells into rows and notes: names, then content, then the balances decide what each column is.

What a file alone leaves open, such as the order of day and month, keeps both readings.
"""

from collections.abc import Iterator, Sequence

import polars as pl

from txscore_core.ingest import notes
from txscore_core.ingest.files import Read, read_up_to
from txscore_core.ingest.formats.reader import read_tables
from txscore_core.ingest.formats.table import RefusedFile
from txscore_core.ingest.layout.booking import with_bookings
from txscore_core.ingest.layout.cells import ParsedCells
from txscore_core.ingest.layout.evidence import day_order_notes, decimal_notes, proof_notes
from txscore_core.ingest.layout.faults import without_faults
from txscore_core.ingest.layout.header import NotAStatementError, lacking, transactions_finder
from txscore_core.ingest.layout.inference import Spare, infer_layouts
from txscore_core.ingest.layout.layout import MONEY
from txscore_core.ingest.layout.proof import ProvedReading, choose_readings
from txscore_core.ingest.layout.statuses import FAILED, NOT_BOOKED
from txscore_core.ingest.layout.texts import descriptions
from txscore_core.ingest.layout.titles import files_with_title_balances, with_title_balances
from txscore_core.ingest.ledger.rows import ROWS, compact
from txscore_core.ingest.notes import FileNotes, note
from txscore_core.ingest.values.codes import parse_mccs
from txscore_core.ingest.values.currencies import row_currencies
from txscore_core.settings.input import InputSettings

Parsed = tuple[pl.DataFrame, FileNotes]

DAY, STATUS, REASON = pl.col("date"), pl.col("status"), pl.col("reason")


def parse_files(
    paths: Sequence[str], clients: Sequence[str | None], settings: InputSettings, read: Read = read_up_to
) -> Iterator[Parsed]:
    """ROWS, less the empty columns, and notes, table by table. A file's number is its place in `paths`.

    `clients` has each path's client, for the files that have no column for it.
    """
    for table in read_tables(paths, transactions_finder(settings), read):
        if isinstance(table, RefusedFile):
            topic = notes.PASSED_OVER if isinstance(table.error, NotAStatementError) else notes.REFUSED
            yield _whole_file(table.file, topic, table.error.text)
        else:
            yield from _parse_apart(ParsedCells(table, settings.for_layout(table.layout.settings), clients))


def _parse_apart(cells: ParsedCells) -> list[Parsed]:
    """Halves the files until one that parsing fails on stands alone, so that it costs only its own clients."""
    try:
        return list(_parse(cells))
    except (ArithmeticError, LookupError, ValueError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        files = sorted(cells.file_numbers)
        if half := len(files) // 2:
            return _parse_apart(cells.only(set(files[:half]))) + _parse_apart(cells.only(set(files[half:])))
        message = f"reading it failed ({type(error).__name__}). Export it again, or in another format."
        return [_whole_file(files[0], notes.REFUSED, message)]


def _parse(cells: ParsedCells) -> Iterator[Parsed]:
    for alike, spare in infer_layouts(cells):
        if lacking(alike.roles):
            yield from (_whole_file(file, notes.REFUSED, spare.doubt or "") for file in alike.file_numbers)
            continue
        for reading in _readings(alike, spare):
            files = reading.cells.file_numbers
            sound = set(reading.proved_files) if spare.doubt else files
            yield from (_whole_file(file, notes.REFUSED, spare.doubt or "") for file in files - sound)
            if sound:
                yield _finish(reading if sound == files else reading.only(sound), spare)


def _readings(cells: ParsedCells, spare: Spare) -> Iterator[ProvedReading]:
    """Files with no balances among their rows may have some in their titles."""
    for reading in choose_readings(cells, spare):
        table = reading.cells.table
        if titled := files_with_title_balances(table) - reading.scores.keys():
            yield from choose_readings(
                ParsedCells(with_title_balances(table.only(titled)), cells.settings, cells.owners), spare
            )
        if rest := reading.cells.file_numbers - titled:
            yield reading.only(rest) if titled else reading


def _whole_file(file: int, topic: str, message: str) -> Parsed:
    return compact(ROWS.to_frame()), FileNotes.of_whole_file(file, topic, message)


def _finish(reading: ProvedReading, spare: Spare) -> Parsed:
    cells, table = reading.cells, reading.cells.table
    rows = _with_details(cells, _with_statuses(cells, with_bookings(reading, spare)))
    rows, found = without_faults(reading, spare, _without_snapshots(reading, rows))
    counts = rows["reason"].is_null()
    found += (
        day_order_notes(reading, counts) + decimal_notes(reading, counts, rows["balance"]) + proof_notes(reading, rows)
    )
    if (currencies := row_currencies(table, cells.numbers, _breaks_in_one_balance(reading))) is not None:
        rows = rows.with_columns(currency=pl.when(counts).then(currencies))
        shown = next(table.roles[role] for role in ("currency", *MONEY) if role in table.roles)
        found += note(table, notes.CURRENCY, rows["currency"], shown)
    if not counts.all():
        found += note(table, notes.SET_ASIDE, rows["reason"], 0)
        rows = _with_stated_balances(rows)
    layout = table.layout.model_dump_json()
    pieces = pl.DataFrame([(run.file, layout, run.rows) for run in table.runs], notes.PIECES, orient="row")
    return compact(rows), FileNotes(pieces, pl.concat([notes.NOTES.to_frame(), *found]))


def _breaks_in_one_balance(reading: ProvedReading) -> dict[int, int]:
    """For the files in which one running balance takes in every row."""
    if reading.cells.layout.balance_per_account or "client_id" in reading.cells.roles:
        return {}
    return {file: reading.scores[file].breaks for file in reading.proved_files}


def _without_snapshots(reading: ProvedReading, rows: pl.DataFrame) -> pl.DataFrame:
    """One balance on every row of a statement is that of the day of the export, and says nothing of the past."""
    files = [file for file, score in reading.scores.items() if score.breaks > 1 and not score.links]
    if not files or "client_id" in reading.cells.roles:
        return rows
    balance = pl.col("balance")
    is_snapshot = pl.col("file").is_in(files) & (balance.min() == balance.max()).over("file")
    is_snapshot &= (DAY.filter(balance.is_not_null()).n_unique() > 1).over("file")
    return rows.with_columns(pl.when(~is_snapshot).then(pl.col("balance", "other_balance")).name.keep())


def _with_statuses(cells: ParsedCells, rows: pl.DataFrame) -> pl.DataFrame:
    """A failed payment stays, with no money. The other rows that are not booked are set aside."""
    if not rows["status"].is_in(NOT_BOOKED).any():
        return rows
    if "second_date" in cells.roles:  # What never completed has only the day on which it started.
        other, is_undated = cells.dates(cells.roles["second_date"]), (STATUS == FAILED) & DAY.is_null()
        rows = rows.with_columns(
            date=pl.when(is_undated).then(other["value"]).otherwise(DAY),
            other_date=pl.when(is_undated).then(other["other"]).otherwise("other_date"),
        )
    failed = (STATUS == FAILED) & DAY.is_not_null() & REASON.is_null()
    return rows.with_columns(
        pl.when(failed).then(None).otherwise(pl.col("other_amount", "balance", "other_balance")).name.keep(),
        failed=pl.when(failed).then(True),
        amount=pl.when(failed).then(0.0).otherwise("amount"),
        reason=pl.when(STATUS.is_in(NOT_BOOKED) & ~failed & pl.col("stated").is_null())
        .then(STATUS.cast(pl.String))
        .otherwise(REASON),
    )


def _with_details(cells: ParsedCells, rows: pl.DataFrame) -> pl.DataFrame:
    table, roles = cells.table, cells.roles
    if (description := descriptions(table, rows)) is not None:
        rows = rows.with_columns(description=description)
    if "mcc" in roles:
        mccs = parse_mccs(table.column("mcc"))
        rows = rows.with_columns(mcc=mccs["value"], bad_mcc=mccs["value"].is_null() & ~mccs["blank"])
    return rows.with_columns(card=table.column("card").cast(pl.Boolean)) if "card" in roles else rows


def _with_stated_balances(rows: pl.DataFrame) -> pl.DataFrame:
    """The transactions and the stated balances. One with no date takes that of its statement's first or last row."""
    stated, client = pl.col("stated"), pl.col("client_id")
    rows = rows.filter(REASON.is_null() | (stated.is_not_null() & client.is_not_null()))
    if not rows["stated"].count():
        return rows
    statement = ["file", "client_id"]
    if "account" in rows:
        rows = rows.with_columns(
            account=pl.when(stated.is_not_null()).then(_only(pl.col("account"))).fill_null(pl.col("account"))
        )
        statement.append("account")

    def end(day: pl.Expr) -> pl.Expr:
        return pl.when(stated == "opening").then(day.min().over(statement)).otherwise(day.max().over(statement))

    other, is_undated = pl.col("other_date"), stated.is_not_null() & DAY.is_null()
    rows = rows.with_columns(
        date=pl.when(is_undated).then(end(DAY)).otherwise(DAY),
        other_date=pl.when(is_undated).then(end(other.fill_null(DAY))).otherwise(other),
    )
    return rows.filter(~is_undated)


def _only(value: pl.Expr) -> pl.Expr:
    return pl.when(value.min() == value.max()).then(value.min()).over("file", "client_id")

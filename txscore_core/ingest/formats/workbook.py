"""Reads Excel workbooks, keeping number and date cells as such."""

import logging
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from pathlib import Path

import fastexcel
import polars as pl

from txscore_core.errors import InputError, private, setting
from txscore_core.ingest.formats.table import NUMBER_CELL, RawTable, RowRun, positions
from txscore_core.ingest.formats.workbook_parts import check_size, counts_from_1904, uncalculated_rows
from txscore_core.ingest.layout.header import HEADER_SEARCH_ROWS, HeaderFinder, first_transaction, lacking
from txscore_core.ingest.layout.layout import MONEY, NUMBERS, Layout

DAYS_FROM_1900_TO_1904 = 1_462
UNCALCULATED = "a formula never calculated"
# Lets the reader's own names for blank and repeated header cells be undone.
OWN_NAME = "\x1f"
# The cell in the reader's report: "Expected float but got 'Error(Ref)'".
LOST_VALUE = re.compile(r".*'(?:String\(.(.*).\)|(.*))'$")
READER_ERRORS = (
    fastexcel.FastExcelError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    NotImplementedError,
    UnicodeError,
)

# They warn of every empty column and damaged theme.
for library in ("fastexcel", "calamine"):
    logging.getLogger(library).setLevel(logging.ERROR)


def read(file: int, source: bytes | Path, finder: HeaderFinder) -> Iterator[RawTable]:
    data = source if isinstance(source, bytes) else source.read_bytes()
    try:
        check_size(data)
        book = fastexcel.read_excel(data)
        found = _find_table(book, finder)
        found.cells.columns = positions(found.cells.width)
        cells = _shift_serials(data, found.layout, _mark_numbers(book, found))
        cells = _restore_truths(book, found, _restore_errors(book, found, cells))
        cells = _restore_formulas(data, found, cells) if data.startswith(b"PK") else cells
        yield RawTable(found.layout, cells, [RowRun(file, found.first_row, cells.height, found.titles)])
    except BaseException as error:
        # Damaged content can also make the reader's Rust code panic, which has no class to import.
        if not isinstance(error, READER_ERRORS) and type(error).__name__ != "PanicException":
            raise
        raise InputError(
            "it is a broken or password-protected workbook, or an archive. "
            "Unpack it, or save it again without a password."
        ) from error


@dataclass(frozen=True)
class _SheetTable:
    sheet: str
    layout: Layout
    first_row: int
    cells: pl.DataFrame
    visible: bool = True
    titles: Sequence[Sequence[str]] = ()


def _find_table(book: fastexcel.ExcelReader, finder: HeaderFinder) -> _SheetTable:
    names = (
        [finder.settings.sheet]
        if finder.settings.sheet and finder.settings.sheet in book.sheet_names
        else book.sheet_names
    )
    found, tops = [], {}
    for name in names:
        table = _under_header(book, name, 2, finder)
        if table is None:
            sheet = book.load_sheet(name, header_row=None, skip_rows=0, n_rows=HEADER_SEARCH_ROWS, dtypes="string")
            top = tops[name] = sheet.to_polars().fill_null("").rows()
            above = next((number for number, row in enumerate(top, 1) if finder.header(row)), None)
            table = _under_header(book, name, above + 1, finder) if above else None
            table = replace(table, titles=top[: above - 1]) if table and above else None
        found += [table] if table else []
    # A sheet with no known header still counts if it is as wide as one that has: it may be the next page.
    widths, known = {table.cells.width for table in found}, {table.sheet for table in found}
    firsts = {name: first_transaction(top) for name, top in tops.items() if name not in known}
    dated = [name for name, first in firsts.items() if first and (not found or first[1] in widths)]
    if found and finder.section != "columns":
        dated = []
    for name in dated or ([] if found else [max(tops, key=lambda name: len(tops[name]), default="")]):
        layout, above = finder.locate(top := tops.get(name, []))
        sheet = _load(book, name, above + 1)
        titles = top[: max(above - 1, 0)]
        found.append(_SheetTable(name, layout, above + 1, sheet.to_polars(), sheet.visible == "visible", titles))
    found = [table for table in found if table.visible] or found
    found = [table for table in found if table.cells.height] or found[:1]
    if len(found) > 1:
        raise InputError(
            f"the sheets {private(' and '.join(repr(table.sheet) for table in found))} each hold such a table. "
            f"Choose one with {setting('input.sheet')}, or save each as a file of its own."
        )
    return found[0]


def _under_header(book: fastexcel.ExcelReader, name: str, first_row: int, finder: HeaderFinder) -> _SheetTable | None:
    sheet = _load(book, name, first_row)
    layout = finder.header([column.name.partition(OWN_NAME)[0] for column in sheet.selected_columns])
    if layout is None:
        return None
    return _SheetTable(name, layout, first_row, sheet.to_polars(), sheet.visible == "visible")


def _load(
    book: fastexcel.ExcelReader, sheet: str, first_row: int, dtypes: fastexcel.DType | None = None
) -> fastexcel.ExcelSheet:
    try:
        return book.load_sheet(
            sheet,
            header_row=first_row - 2 if first_row > 1 else None,
            skip_rows=0 if first_row <= 2 else None,  # Keeps blank top rows, so that row numbers are right.
            schema_sample_rows=None,  # A sample of whole numbers would cut 19.99 to 19.
            dtypes=dtypes,
            duplicate_column_separator=OWN_NAME,
            unnamed_column_prefix=OWN_NAME,
        )
    except fastexcel.UnsupportedColumnTypeCombinationError:  # Such as dates beside durations.
        return _load(book, sheet, first_row, "string")


def _mark_numbers(book: fastexcel.ExcelReader, found: _SheetTable) -> pl.DataFrame:
    """Where text and number cells share a column, all arrive as text, and the numbers get a mark."""
    cells, roles = found.cells, dict(found.layout.roles)
    places = [roles[role] for role in NUMBERS if role in roles]
    if lacking(roles):  # Any other column may hold numbers too, as in a targets or vectors file.
        places += [at for at in range(cells.width) if at not in roles.values()]
    texts = [column for at in places if (column := cells.to_series(at)).dtype == pl.String]
    if mixed := [column for column in texts if column.str.contains(r"^-?\d+\.\d+$").any()]:
        # Read as booleans, number cells have a value and text cells have none.
        truths = _load(book, found.sheet, found.first_row, "boolean").to_polars()
        for column in mixed:
            is_number = truths.to_series(int(column.name)).is_not_null() & column.str.contains(r"\.")
            marked = pl.when(is_number).then(NUMBER_CELL + pl.col(column.name)).otherwise(column.name)
            cells = cells.with_columns(marked.alias(column.name))
    return cells


def _restore_errors(book: fastexcel.ExcelReader, found: _SheetTable, cells: pl.DataFrame) -> pl.DataFrame:
    """The reader empties #REF! and "n/a" among numbers. Where that leaves a row no money, they return."""
    money = [cells.to_series(at) for role, at in found.layout.roles if role in MONEY]
    if not any(column.has_nulls() for column in money) or _has_money(money).all():
        return cells
    report = _load(book, found.sheet, found.first_row).to_arrow_with_errors()[1]
    errors = {error.offset_position: error.detail for error in report.errors} if report else {}
    for column in money:
        if lost := {row: detail for (row, at), detail in errors.items() if str(at) == column.name}:
            values = [LOST_VALUE.sub(r"\1\2", detail) for detail in lost.values()]
            cells = cells.with_columns(_with_text(column, list(lost), values))
    return cells


def _restore_truths(book: fastexcel.ExcelReader, found: _SheetTable, cells: pl.DataFrame) -> pl.DataFrame:
    """The reader takes TRUE and FALSE among numbers for 1 and 0. Only a second reading tells them apart."""
    money = [found.cells.to_series(at) for role, at in found.layout.roles if role in MONEY]
    suspects = [column for column in money if column.dtype.is_numeric() and _holds(column, 0, 1)]
    # FALSE beside a row's real amount does no harm, and many banks fill the unused column with zeros.
    if any(_holds(column, 1) for column in suspects) or (suspects and not _has_money(money).all()):
        texts = _load(book, found.sheet, found.first_row, "string").to_polars()
        for column in suspects:
            written = texts.to_series(int(column.name)).str.to_uppercase()
            if rows := written.is_in(["TRUE", "FALSE"]).arg_true().to_list():
                cells = cells.with_columns(_with_text(cells[column.name], rows, written[rows].to_list()))
    return cells


def _restore_formulas(data: bytes, found: _SheetTable, cells: pl.DataFrame) -> pl.DataFrame:
    """A script stores 0, or nothing, as the result of its formulas."""
    roles = dict(found.layout.roles)
    money = [cells.to_series(roles[role]) for role in MONEY if role in roles]
    balance = [cells.to_series(roles["balance"])] if "balance" in roles else []
    for columns in (money, balance):
        if (
            columns
            and all(_holds(column, None, 0, "0") for column in columns)
            and not (filled := _has_money(columns)).all()
        ):
            rows = [row - found.first_row for row in uncalculated_rows(data)]
            rows = [row for row in rows if 0 <= row < cells.height and not filled[row]]
            cells = cells.with_columns(_with_text(columns[0], rows, [UNCALCULATED] * len(rows))) if rows else cells
    return cells


def _holds(column: pl.Series, *values: object) -> bool:
    return not set(values).isdisjoint(column.to_list())


def _has_money(money: list[pl.Series]) -> pl.Series:
    return reduce(or_, ((column.cast(pl.Float64, strict=False) != 0).fill_null(False) for column in money))


def _with_text(column: pl.Series, rows: list[int], values: list[str]) -> pl.Series:
    text = ("" if column.dtype == pl.String else NUMBER_CELL) + column.cast(pl.String)
    return text.scatter(rows, values).alias(column.name)


def _shift_serials(data: bytes, layout: Layout, cells: pl.DataFrame) -> pl.DataFrame:
    """The reader converts the 1904 system's date cells, but not its bare serial numbers."""
    for role, at in layout.roles:
        if role in ("date", "as_of") and not cells.dtypes[at].is_temporal() and counts_from_1904(data):
            text = pl.nth(at).cast(pl.String)
            serial = text.str.extract(r"^(\d{5})(\.\d+)?$").cast(pl.Int32) + DAYS_FROM_1900_TO_1904
            cells = cells.with_columns(serial.cast(pl.String).fill_null(text))
    return cells

"""Reads Excel workbooks, keeping number and date cells as such."""

import io
import logging
import re
import zipfile
import zlib

import fastexcel
import polars as pl

from txscore_core.errors import InputError
from txscore_core.ingest.layout import HEADER_SEARCH_ROWS, Layout, Wanted
from txscore_core.ingest.table import NUMBER_CELL, Span, Table, positions

MAX_UNPACKED_BYTES = 1 << 30
MAX_CELLS = 50_000_000
DAYS_FROM_1900_TO_1904 = 1_462
# The record by which an .xls file declares the 1904 system.
XLS_1904 = b"\x22\x00\x02\x00\x01\x00"
# Lets the reader's own names for blank and repeated header cells be undone.
OWN_NAME = "\0"

# It warns of every empty column.
logging.getLogger("fastexcel").setLevel(logging.ERROR)


def read_workbook(file: int, data: bytes, wanted: Wanted) -> Table:
    try:
        if data.startswith(b"PK"):
            _check_size(data)
        book = fastexcel.read_excel(data)
        sheet, layout, first_row, cells = _find_table(book, wanted)
        cells.columns = positions(cells.width)
        cells = _mark_numbers(book, sheet, layout, first_row, cells)
        return Table(layout, _shift_serials(data, layout, cells), [Span(file, first_row, cells.height)])
    except BaseException as error:
        # Damaged content can also make the reader's Rust code panic, which has no class to import.
        damage = (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error)
        if not isinstance(error, damage) and type(error).__name__ != "PanicException":
            raise
        raise InputError(
            "it is a broken or password-protected workbook, or an archive. "
            "Unpack it, or save it again without a password."
        ) from error


def _check_size(data: bytes) -> None:
    """The reader holds every cell between a sheet's corners, even the empty ones."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if (size := sum(part.file_size for part in archive.filelist)) > MAX_UNPACKED_BYTES:
            raise InputError(f"it unpacks to {size / 2**30:.1f} GB, and the limit is 1 GB. Save it as CSV.")
        for part in archive.filelist:
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", part.filename) and not part.flag_bits & 1:
                with archive.open(part) as xml:
                    corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', xml.read(2_000))
                if corner and _column_number(corner[1]) * int(corner[2]) > MAX_CELLS:
                    raise InputError(
                        f"a sheet reaches to cell {(corner[1] + corner[2]).decode()}, and the limit is "
                        f"{MAX_CELLS:,} cells. Delete the stray cells, or save it as CSV."
                    )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))


def _find_table(book: fastexcel.ExcelReader, wanted: Wanted) -> tuple[str, Layout, int, pl.DataFrame]:
    """The sheet, its layout, the number of its first row of data, and its cells."""
    names = [wanted.sheet] if wanted.sheet and wanted.sheet in book.sheet_names else book.sheet_names
    found, tops = [], []
    for name in names:
        sheet = _load(book, name, 2)
        cells = sheet.to_polars()
        header = [column.partition(OWN_NAME)[0] for column in cells.columns]
        if layout := wanted.header(header):
            found.append((sheet.visible, (name, layout, 2, cells)))
            continue
        top = book.load_sheet(name, header_row=None, skip_rows=0, n_rows=HEADER_SEARCH_ROWS, dtypes="string")
        rows = top.to_polars().fill_null("").rows()
        tops.append((name, rows))
        for number, row in enumerate(rows, 2):
            if layout := wanted.header(row):
                found.append((sheet.visible, (name, layout, number, _load(book, name, number).to_polars())))
                break
    if not found:
        name, rows = max(tops, key=lambda top: len(top[1]), default=("", []))
        return name, wanted.headerless(rows), 1, _load(book, name, 1).to_polars()
    tables = [table for visible, table in found if visible == "visible"] or [table for _, table in found]
    tables = [table for table in tables if table[3].height] or tables[:1]
    if len(tables) > 1:
        raise InputError(
            f"the sheets {' and '.join(repr(table[0]) for table in tables)} each hold such a table. "
            f'Choose one with sheet = "{tables[0][0]}" under [input], or save each as a file of its own.'
        )
    return tables[0]


def _load(
    book: fastexcel.ExcelReader, sheet: str, first_row: int, dtypes: fastexcel.DType | None = None
) -> fastexcel.ExcelSheet:
    return book.load_sheet(
        sheet,
        header_row=first_row - 2 if first_row > 1 else None,
        skip_rows=0 if first_row <= 2 else None,  # Keeps blank top rows, so that row numbers are right.
        schema_sample_rows=None,  # A sample of whole numbers would cut 19.99 to 19.
        dtypes=dtypes,
        duplicate_column_separator=OWN_NAME,
        unnamed_column_prefix=OWN_NAME,
    )


def _mark_numbers(
    book: fastexcel.ExcelReader, sheet: str, layout: Layout, first_row: int, cells: pl.DataFrame
) -> pl.DataFrame:
    """Where text and number cells share a column, all arrive as text, and the numbers get a mark."""
    plain = {at for role, at in layout.roles if role in ("client_id", "category", "date", "as_of")}
    texts = [column for at, column in enumerate(cells) if at not in plain and column.dtype == pl.String]
    if mixed := [column for column in texts if column.str.contains(r"^-?\d+\.\d+$").any()]:
        # Read as booleans, number cells have a value and text cells have none.
        truths = _load(book, sheet, first_row, "boolean").to_polars()
        for column in mixed:
            is_number = truths.to_series(int(column.name)).is_not_null() & column.str.contains(r"\.")
            marked = pl.when(is_number).then(NUMBER_CELL + pl.col(column.name)).otherwise(column.name)
            cells = cells.with_columns(marked.alias(column.name))
    return cells


def _shift_serials(data: bytes, layout: Layout, cells: pl.DataFrame) -> pl.DataFrame:
    """The reader converts the 1904 system's date cells, but not its bare serial numbers."""
    for role, at in layout.roles:
        if role in ("date", "as_of") and not cells.dtypes[at].is_temporal() and _counts_from_1904(data):
            text = pl.nth(at).cast(pl.String)
            serial = text.str.extract(r"^(\d{5})(\.\d+)?$").cast(pl.Int32) + DAYS_FROM_1900_TO_1904
            cells = cells.with_columns(serial.cast(pl.String).fill_null(text))
    return cells


def _counts_from_1904(data: bytes) -> bool:
    if not data.startswith(b"PK"):
        return XLS_1904 in data[:8_192]
    workbook = zipfile.Path(io.BytesIO(data), "xl/workbook.xml")
    return workbook.exists() and bool(re.search(rb'date1904="(1|true)"', workbook.read_bytes()))

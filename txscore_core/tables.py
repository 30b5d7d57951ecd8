"""Tables that users open: CSV, Excel and Parquet, in which their text stays text."""

import io
from pathlib import Path

import polars as pl

from txscore_core.errors import InputError, writing

TABLE_SUFFIXES = (".csv", ".xlsx", ".parquet")
EXCEL_ROWS = 1_048_575
# A spreadsheet runs a CSV cell that starts like this as a formula, unless an apostrophe comes first.
FORMULA_START = r"^(\s*[=+\-@]|[\t\r])"


def check_table_name(path: Path) -> None:
    if path.suffix.lower() not in TABLE_SUFFIXES:
        raise InputError(f"{path}: the name must end in one of {', '.join(TABLE_SUFFIXES)}.")


def write_table(table: pl.DataFrame | pl.LazyFrame, path: Path) -> None:
    """Write in the format that the name's ending asks for. A lazy frame is streamed."""
    check_table_name(path)
    with writing(path):
        match path.suffix.lower():
            case ".parquet":
                table.lazy().sink_parquet(path)
            case ".csv":
                _defused(table).sink_csv(path)
            case _:
                _write_workbook(table.lazy().head(EXCEL_ROWS + 1).collect(), path)


def csv_text(table: pl.DataFrame) -> str:
    return _defused(table).collect().write_csv()


def _defused(table: pl.DataFrame | pl.LazyFrame) -> pl.LazyFrame:
    return table.lazy().with_columns(pl.col(pl.String).str.replace(FORMULA_START, "'${1}"))


def _write_workbook(table: pl.DataFrame, path: Path) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.worksheet import Worksheet

    if table.height > EXCEL_ROWS:
        raise InputError(f"{path.name}: a sheet holds {EXCEL_ROWS:,} rows at most. Write .csv or .parquet instead.")
    packed = io.BytesIO()  # Writing to a file itself, XlsxWriter would disguise a full disk.
    with Workbook(packed, {"constant_memory": True, "default_date_format": "yyyy-mm-dd"}) as workbook:
        sheet = workbook.add_worksheet()
        # XlsxWriter's own switches still let `{=...}` through as an array formula.
        sheet.add_write_handler(str, Worksheet.write_string)
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, table.width - 1, 16)
        sheet.write_row(0, 0, table.columns, workbook.add_format({"bold": True}))
        for number, row in enumerate(table.fill_nan(None).iter_rows(), start=1):
            sheet.write_row(number, 0, row)
    path.write_bytes(packed.getbuffer())

"""Tables that users open: CSV, Excel and Parquet, in which their text stays text."""

import io
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import pairwise, starmap
from pathlib import Path
from typing import Any

import polars as pl
from polars.io.plugins import register_io_source

from txscore_core.errors import InputError, writing

TABLE_SUFFIXES = (".csv", ".xlsx", ".parquet")
EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CELL = 1_048_575, 16_384, 32_767
SORTED_ROWS = 200_000
# A spreadsheet runs a CSV cell that starts like this as a formula, unless an apostrophe comes first.
FORMULA_START = r"^(\s*[=+\-@]|[\t\r])"


def check_table_name(path: Path, suffixes: Collection[str] = TABLE_SUFFIXES) -> None:
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: the name must end in one of {', '.join(suffixes)}.")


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


def streamed(parts: Callable[[], Iterable[pl.DataFrame]], schema: pl.Schema) -> pl.LazyFrame:
    """A table that is made a part at a time, as it is written."""

    def source(columns: list[str] | None, keep: pl.Expr | None, *_: int | None) -> Iterator[pl.DataFrame]:
        for rows in parts():
            yield (rows if keep is None else rows.filter(keep)).select(columns or pl.all())

    return register_io_source(source, schema=schema)


def by_client(table: pl.LazyFrame) -> pl.LazyFrame:
    """In order of `client_id` and `as_of`. A range of clients is sorted at a time, so that memory stays small."""
    client = pl.col("client_id")
    limits = table.select(client).collect().to_series().sort().gather_every(SORTED_ROWS, SORTED_ROWS)

    def between(first: str | None, stop: str | None) -> pl.LazyFrame:
        rows = table.filter(client >= first) if first else table
        rows = rows.filter(client < stop) if stop else rows
        return rows.sort("client_id", "as_of", maintain_order=True)

    first, *others = starmap(between, pairwise([None, *limits, None]))
    return streamed(lambda: (part.collect() for part in (first, *others)), table.collect_schema()) if others else first


def csv_text(table: pl.DataFrame) -> str:
    return _defused(table).collect().write_csv()


def _defused(table: pl.DataFrame | pl.LazyFrame) -> pl.LazyFrame:
    return table.lazy().with_columns(pl.col(pl.String).str.replace(FORMULA_START, "'${1}"))


def _write_workbook(table: pl.DataFrame, path: Path) -> None:
    from xlsxwriter import Workbook

    if table.height > EXCEL_ROWS or table.width > EXCEL_COLUMNS:
        limit = f"{EXCEL_ROWS:,} rows and {EXCEL_COLUMNS:,} columns"
        raise InputError(f"{path.name}: a sheet holds {limit} at most. Write .csv or .parquet instead.")
    packed = io.BytesIO()  # Writing to a file itself, XlsxWriter would disguise a full disk.
    options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd", "nan_inf_to_errors": True}
    with Workbook(packed, options) as workbook:
        sheet = workbook.add_worksheet()
        sheet.add_write_handler(str, _write_text)
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, table.width - 1, 16)
        sheet.write_row(0, 0, table.columns, workbook.add_format({"bold": True}))
        for number, row in enumerate(table.fill_nan(None).iter_rows(), start=1):
            sheet.write_row(number, 0, row)
    path.write_bytes(packed.getbuffer())


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> Any:
    """Left to itself, XlsxWriter takes `{=...}` for a formula and `<r>` for markup, and ends a row at a long cell."""
    if len(text) > EXCEL_CELL // 2 and len(units := text.encode("utf-16-le")) > 2 * EXCEL_CELL:
        text = units[: 2 * (EXCEL_CELL - 1)].decode("utf-16-le", errors="ignore") + "…"
    if text.startswith("<r>") and text.endswith("</r>"):
        return sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    return sheet.write_string(row, column, text, *style)

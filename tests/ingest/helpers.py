"""Writes small files in each format, and reads them back."""

from datetime import date

import polars as pl
import pytest
import xlsxwriter
import xlwt

from txscore_core.errors import InputError
from txscore_core.ingest import read_ledger
from txscore_core.ingest.pipeline import ingest
from txscore_core.runner import in_threads
from txscore_core.settings import InputSettings
from txscore_core.store import DiskStore

MAIN_COLUMNS = ["client_id", "date", "amount", "category", "mcc", "balance"]


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def write_workbook(path, sheets, system_1904=False):
    """`sheets` is a list of rows, or a mapping from names to such lists. Cells keep their types."""
    path.parent.mkdir(parents=True, exist_ok=True)
    sheets = sheets if isinstance(sheets, dict) else {"Sheet1": sheets}
    if path.suffix == ".xls":
        book, dated = xlwt.Workbook(), xlwt.easyxf(num_format_str="yyyy-mm-dd")
        book.dates_1904, add_sheet = system_1904, book.add_sheet
    else:
        book = xlsxwriter.Workbook(path, {"date_1904": system_1904, "in_memory": True})
        dated, add_sheet = book.add_format({"num_format": "yyyy-mm-dd"}), book.add_worksheet
    for name, rows in sheets.items():
        sheet = add_sheet(name)
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                if cell == "=1/0":
                    sheet.write_formula(row, column, cell, None, "#DIV/0!")
                elif cell is not None:
                    sheet.write(row, column, cell, *([dated] if isinstance(cell, date) else []))
    book.save(path) if path.suffix == ".xls" else book.close()
    return path


def statement(path, dates, amounts):
    lines = [f"{day};{amount}\n" for day, amount in zip(dates, amounts, strict=True)]
    return write(path, "date;amount\n" + "".join(lines))


def read(path, conventions=None, **settings):
    return read_ledger(path, InputSettings(**settings), conventions).select(MAIN_COLUMNS)


def refusal(path, conventions=None, **settings):
    with pytest.raises(InputError) as caught:
        read(path, conventions, **settings)
    return str(caught.value)


def ingested(store, *arguments):
    with in_threads(store) as run:
        return ingest(run, *arguments).result()


def stored(path, conventions=None, **settings):
    store = DiskStore((path if path.is_dir() else path.parent) / ".store")
    return ingested(store, path, InputSettings(**settings), conventions)


def rows_of(ledger):
    return pl.concat(shard.read() for shard in ledger.shards).select(MAIN_COLUMNS).sort(pl.all())

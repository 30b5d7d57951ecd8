"""Synthetic benchmark inputs, written once and kept between runs."""

import os
import shutil
from pathlib import Path

import polars as pl
import xlwt

from txscore_core.synthetic import SyntheticPortfolio
from txscore_core.tables import write_table

DATA = Path(os.environ.get("TXSCORE_BENCH_DATA", "build/benchmark-inputs")).absolute()
XLS_ROWS = 65_536


def portfolio_folder(clients, rows, file_format, *, kind="category", per_client=True, seed=1) -> Path:
    """A folder with `transactions/` and `targets.<format>`. The format may also be the old `xls`."""
    folder = DATA / f"{clients}x{rows}-{kind}-{file_format}-{'clients' if per_client else 'bulk'}-{seed}"
    if not folder.exists():
        draft = folder.with_name(f"{folder.name}.{os.getpid()}")
        written_as = "parquet" if file_format == "xls" else file_format
        SyntheticPortfolio(clients, rows, kind, seed).write(draft, written_as, per_client=per_client)
        if file_format == "xls":
            for path in list(draft.rglob("*.parquet")):
                table = pl.read_parquet(path)
                if table.height < XLS_ROWS:
                    write_xls(table, path.with_suffix(".xls"))
                else:
                    write_table(table, path.with_suffix(".xlsx"))
                path.unlink()
        shutil.move(draft, folder)
    return folder


def write_xls(table: pl.DataFrame, path: Path) -> None:
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet1")
    date_style, plain_style = xlwt.easyxf(num_format_str="yyyy-mm-dd"), xlwt.easyxf()
    for place, column in enumerate(table):
        sheet.write(0, place, column.name)
        style = date_style if column.dtype == pl.Date else plain_style
        for row, value in enumerate(column.to_list(), start=1):
            sheet.write(row, place, value, style)
    book.save(path)

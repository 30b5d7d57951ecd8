import re
from datetime import date

from tests.ingest.helpers import read, write
from txscore_core.ingest.formats.registry import FORMATS, Format

TOY_FORMAT = """
import polars as pl
from txscore_core.ingest.formats.table import RawTable, RowRun

def read(file, source, finder):
    rows = [entry.split("=") for entry in source.decode().split()[1:]]
    cells = pl.DataFrame(rows, ["0", "1"], orient="row")
    yield RawTable(finder.header(["date", "amount"]), cells, [RowRun(file, 1, len(rows))])
"""


def test_a_new_format_takes_one_file_and_one_line(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(write(tmp_path / "code" / "toy_format.py", TOY_FORMAT).parent)
    write(tmp_path / "in" / "7.toy", "TOY 2024-01-31=-4.5 2024-02-01=9")
    FORMATS.append(Format("toy_format", ".toy", re.compile(b"TOY ")))
    try:
        ledger = read(tmp_path / "in").select("client_id", "date", "amount")
    finally:
        FORMATS.pop()
    assert ledger.rows() == [("7", date(2024, 1, 31), -4.5), ("7", date(2024, 2, 1), 9.0)]

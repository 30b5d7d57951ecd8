import csv
import errno
from datetime import date, datetime
from pathlib import Path

import openpyxl
import polars as pl
import pytest

from txscore_core import tables
from txscore_core.errors import InputError
from txscore_core.tables import write_table

FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t1"]
PLAIN = ["007", "a=b", "{=1+1}", "https://example.org", "<r><t>a</t></r>", "<r>&</r>"]
TABLE = pl.DataFrame({"id": FORMULAS + PLAIN}).with_columns(amount=-1.5, day=date(2024, 1, 31), pd=None)


def test_csv_defuses_formulas_and_nothing_else(tmp_path):
    write_table(TABLE, tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(newline="") as file:
        rows = list(csv.reader(file))[1:]
    assert rows == [[text, "-1.5", "2024-01-31", ""] for text in [*(f"'{text}" for text in FORMULAS), *PLAIN]]


def test_excel_cells_are_text_numbers_and_dates(tmp_path):
    write_table(TABLE, tmp_path / "t.XLSX")
    rows = list(openpyxl.load_workbook(tmp_path / "t.XLSX").active.iter_rows(min_row=2))
    assert [(row[0].value, row[0].data_type, row[0].hyperlink) for row in rows] == [
        (text, "s", None) for text in FORMULAS + PLAIN
    ]
    assert [cell.value for cell in rows[0][1:]] == [-1.5, datetime(2024, 1, 31), None]


@pytest.mark.parametrize(("letter", "kept"), [("x", 32_766), ("\U0001f600", 16_383)])
def test_a_cell_too_long_for_excel_loses_only_its_own_end(tmp_path, letter, kept):
    write_table(pl.DataFrame({"id": [letter * 40_000], "ratio": [float("inf")], "pd": [0.25]}), tmp_path / "t.xlsx")
    text, _, pd = openpyxl.load_workbook(tmp_path / "t.xlsx").active[2]
    assert (text.value, pd.value) == (letter * kept + "…", 0.25)


def test_parquet_is_exact(tmp_path):
    write_table(TABLE.lazy(), tmp_path / "t.parquet")
    assert pl.read_parquet(tmp_path / "t.parquet").equals(TABLE)


def test_too_many_rows_for_a_sheet_are_refused(tmp_path):
    with pytest.raises(InputError, match="1,048,575 rows"):
        write_table(pl.DataFrame({"a": range(1_048_576)}), tmp_path / "t.xlsx")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's always-full device")
@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_a_full_disk_is_the_systems_own_error(tmp_path, suffix):
    (path := tmp_path / f"scores{suffix}").symlink_to("/dev/full")
    with pytest.raises(OSError, match=path.name) as caught:
        write_table(pl.DataFrame({"a": [1]}), path)
    assert caught.value.errno == errno.ENOSPC


@pytest.mark.parametrize("at_once", [1, 3, 100])
def test_a_table_is_put_in_order_a_range_of_clients_at_a_time(monkeypatch, at_once):
    monkeypatch.setattr(tables, "SORTED_ROWS", at_once)
    rows = [(client, as_of, place) for place, (client, as_of) in enumerate(zip("cbbéabbB", "12112113", strict=True))]
    table = pl.LazyFrame(rows, ["client_id", "as_of", "place"], orient="row")
    assert tables.by_client(table).collect().rows() == sorted(rows)

from datetime import date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import polars as pl
import pytest

from tests.ingest.helpers import read, refusal, statement, write, write_workbook
from txscore_core.ingest.values import codes

AMOUNTS = {
    "-1.299,99": -1299.99,
    "1,299.99": 1299.99,
    "1 299,99": 1299.99,
    "1\u202f299,99": 1299.99,
    "11'373.94": 11373.94,
    "11\u2019373.94": 11373.94,
    "1,23,456.50": 123456.5,
    "1.234.567": 1234567,
    "0.125": 0.125,
    "1234,567": 1234.567,
    "(85.00)": -85,
    "($85.00)": -85,
    "$(85.00)": -85,
    "5.00-": -5,
    "\u22125.10": -5.1,
    "$.23": 0.23,
    "-$4.50": -4.5,
    "£-4.50": -4.5,
    "+ £1,100.00": 1100,
    "12,50 €": 12.5,
    "EUR 12,50": 12.5,
    "Rs.100": 100,
    "Rp 1.500.000": 1500000,
    "-R 12.50": -12.5,
    "45,- Kč": 45,
    "1.5E+03": 1500,
    " 7 ": 7,
    "\uff11\uff12.5": 12.5,
}
DATES = {
    "2024-01-31": date(2024, 1, 31),
    "2024-01-31 23:59:59.5": date(2024, 1, 31),
    "2024-01-31T23:30:00-08:00": date(2024, 1, 31),
    "2024-01-31T00:30:00Z": date(2024, 1, 31),
    "2024/1/5": date(2024, 1, 5),
    "20240131": date(2024, 1, 31),
    "13.03.21": date(2021, 3, 13),
    "13.03.97": date(1997, 3, 13),
    "31/01/2024": date(2024, 1, 31),
    "01/31/2024": date(2024, 1, 31),
    "1/31/2024 1:05 PM": date(2024, 1, 31),
    "05/05/2024": date(2024, 5, 5),
    "30 Jun 2023": date(2023, 6, 30),
    "12-DEC-19": date(2019, 12, 12),
    "Friday, June 30th, 2023": date(2023, 6, 30),
    "31. März 2024": date(2024, 3, 31),
    "5 de diciembre de 2024": date(2024, 12, 5),
    "14 juil. 2024": date(2024, 7, 14),
    "2024. 01. 31.": date(2024, 1, 31),
    "2024年1月31日": date(2024, 1, 31),
    "20240131120000[0:GMT]": date(2024, 1, 31),
    "45322": date(2024, 1, 31),
    "45322.99": date(2024, 1, 31),
}


@pytest.mark.parametrize(("text", "amount"), AMOUNTS.items())
def test_amounts(tmp_path, text, amount):
    assert read(statement(tmp_path / "1.csv", ["2024-01-31"] * 2, [text, 3]))["amount"].to_list() == [
        amount,
        3,
    ]


@pytest.mark.parametrize(
    "text",
    [
        "nan",
        "inf",
        "",
        "n/a",
        "1,2,3",
        "12 34",
        "1.2.3",
        "(5",
        "--5",
        "-5-",
        "approx 5",
        "5k",
        "1e30",
        "#REF!",
    ],
)
def test_unreadable_amounts_are_named(tmp_path, text):
    message = refusal(statement(tmp_path / "1.csv", ["2024-01-31"] * 2, [3, text]))
    assert f"1.csv, row 3, column 'amount': {repr(text) if text else 'an empty cell'} is not an amount" in message


@pytest.mark.parametrize(("text", "day"), DATES.items())
def test_dates(tmp_path, text, day):
    assert read(statement(tmp_path / "1.csv", [text], [1]))["date"].to_list() == [day]


@pytest.mark.parametrize(
    "text", ["2024-02-30", "0023-01-02", "9999-12-31", "1900-01-01", "13/13/2024", "13/02/68", "soon", "7", ""]
)
def test_unreadable_dates_are_named(tmp_path, text):
    message = refusal(statement(tmp_path / "1.csv", ["2024-01-31", text], [1, 2]))
    assert f"row 3, column 'date': {repr(text) if text else 'an empty cell'} is not a date" in message


@pytest.mark.parametrize(("text", "date_format"), [("930102", "%y%m%d"), ("93/01/02", "%y/%m/%d")])
def test_a_date_format_adds_a_form(tmp_path, text, date_format):
    assert read(statement(tmp_path / "1.csv", [text], [1]), date_format=date_format)["date"][0] == date(1993, 1, 2)


@pytest.mark.parametrize("suffix", [".xls", ".xlsx"])
class TestWorkbookCells:
    def test_cents_after_a_thousand_whole_numbers(self, tmp_path, suffix):
        rows = [["date", "amount"], *([date(2024, 1, 31), n] for n in [*range(1_100), 19.99])]
        assert read(write_workbook(tmp_path / f"1{suffix}", rows))["amount"][-1] == 19.99

    def test_number_cells_keep_their_point_among_text_with_a_comma(self, tmp_path, suffix):
        rows = [["date", "amount"], *([date(2024, 1, 31), cell] for cell in [1.234, "1.234", "-5,10", 19.99])]
        assert read(write_workbook(tmp_path / f"1{suffix}", rows))["amount"].to_list() == [
            1.234,
            1234,
            -5.1,
            19.99,
        ]

    @pytest.mark.parametrize(("system_1904", "serial"), [(False, 45322), (True, 43860)])
    def test_dates_serials_and_text_in_both_systems(self, tmp_path, suffix, system_1904, serial):
        for cells in [[datetime(2024, 1, 31, 23, 59)], [serial], [date(2024, 1, 31), serial, "31/01/2024"]]:
            path = write_workbook(tmp_path / f"1{suffix}", [["date", "amount"], *([c, 1] for c in cells)], system_1904)
            assert read(path)["date"].to_list() == [date(2024, 1, 31)] * len(cells)

    def test_numeric_ids_and_codes(self, tmp_path, suffix):
        rows = [["Customer ID", "date", "amount", "MCC code"], [123.0, date(2024, 1, 31), 1, 742]]
        assert read(write_workbook(tmp_path / f"a{suffix}", rows)).select("client_id", "mcc").row(0) == (
            "123",
            "0742",
        )
        rows[1][0] = 12345678901234567
        assert "rounded" in refusal(write_workbook(tmp_path / f"a{suffix}", rows))


def test_parquet_types(tmp_path):
    late = datetime(2024, 1, 31, 23, 30, tzinfo=ZoneInfo("America/New_York"))
    columns = {
        "client_id": [7],
        "date": [late],
        "amount": pl.Series([19.99], dtype=pl.Float32),
        "category": pl.Series(["Rent"], dtype=pl.Categorical),
        "mcc": [742],
        "balance": [Decimal("1.234")],
        "tags": [["a"]],
    }
    pl.DataFrame(columns).write_parquet(tmp_path / "a.parquet")
    assert read(tmp_path).row(0) == ("7", date(2024, 1, 31), 19.99, "rent", "0742", 1.234)


def test_ids_categories_and_codes_in_text(tmp_path):
    lines = ["007;Groceries ;742", "7;groceries;0742", " 123.0;Cafe\u0301;5411.0", "A.0;CAFÉ;", "NA;;n/a"]
    text = "client;category;mcc;date;amount\n" + "".join(f"{line};2024-01-31;1\n" for line in lines)
    assert read(write(tmp_path / "a.csv", text)).select("client_id", "category", "mcc").rows() == [
        ("007", "groceries", "0742"),
        ("7", "groceries", "0742"),
        ("123", "café", "5411"),
        ("A.0", "café", None),
        ("NA", None, None),
    ]


def test_too_many_categories(tmp_path, monkeypatch):
    monkeypatch.setattr(codes, "MAX_CATEGORIES", 2)
    path = write(tmp_path / "1.csv", "date,amount,category\n" + "".join(f"2024-01-31,1,{c}\n" for c in "abc"))
    assert "row 4, column 'category': 'c' takes one client past the limit" in refusal(path)
    assert read(path, columns={"category": ""})["category"].null_count() == 3


def test_dates_that_may_start_with_their_year(tmp_path):
    path = statement(tmp_path / "1.csv", ["24-01-05", "24-01-31", "24-02-14"], [1, 2, 3])
    assert "'24-01-05' may start with its year" in refusal(path)
    assert read(path, date_format="%y-%m-%d")["date"][1] == date(2024, 1, 31)


@pytest.mark.parametrize("top", [[], [["Title"], []]])
def test_a_spreadsheet_error_is_no_empty_debit(tmp_path, top):
    day = date(2024, 1, 31)
    rows = [*top, ["date", "debit", "credit"], [day, 1.234, 0], [day, "=1/0", 0], [day, None, 5]]
    path = write_workbook(tmp_path / "1.xlsx", rows)
    assert refusal(path).startswith(f"{path}, row {len(top) + 3}, column 'debit': 'Error(Div0)' is not an amount")


@pytest.mark.parametrize("suffix", [".xls", ".xlsx"])
@pytest.mark.parametrize("truth", [True, False])
def test_true_or_false_is_no_amount(tmp_path, suffix, truth):
    rows = [["date", "amount"], *([date(2024, 1, 31), cell] for cell in [-1.234, 1, 0, truth])]
    assert read(write_workbook(tmp_path / f"1{suffix}", rows[:-1]))["amount"].to_list() == [-1.234, 1, 0]
    path = write_workbook(tmp_path / f"2{suffix}", [*rows[:2], rows[-1]])
    assert refusal(path).startswith(f"{path}, row 3, column 'amount': '{str(truth).upper()}' is not an amount")

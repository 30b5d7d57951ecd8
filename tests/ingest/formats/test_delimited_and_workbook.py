import re
import zipfile
from datetime import date

import pytest
import xlsxwriter

from tests.ingest.helpers import read, refusal, write, write_workbook
from txscore_core.ingest import read_ledger
from txscore_core.ingest.formats import delimited as text
from txscore_core.ingest.formats import reader, workbook_parts

CLEAN = 'date,amount,category\n2024-01-31,-12.50,"café, crème brûlée"\n2024-02-01,1000,salary\n'
CELLS = [
    ["date", "amount", "category"],
    [date(2024, 1, 31), -12.5, "café, crème brûlée"],
    [date(2024, 2, 1), 1000, "salary"],
]
EXPECTED = [("1", day, amount, category, None, None) for day, amount, category in CELLS[1:]]
HEADER, FIRST, LAST = CLEAN.splitlines(keepends=True)


def separated(separator):
    return CLEAN.replace(",", separator).replace(f"café{separator}", "café,")


FORMS = {
    "semicolons": separated(";"),
    "tabs": separated("\t"),
    "bars": separated("|"),
    "padded": separated(", "),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "quoted line break": CLEAN.replace("é, ", "é,\r\n"),
    "line break in the header": CLEAN.replace("date", '"Booking\ndate"'),
    "titles": 'sep=,\nStatement of "J. Doe"\nDate: 2024-03-01\nBalance,"1,000.00"\n\n' + CLEAN,
    "a title that names the columns": "Date,01/03/2024,Amount,987.50\n" + CLEAN,
    "blank rows": HEADER + "\n" + FIRST + "  \n,,\n" + LAST + "\n\n",
    "repeated header": HEADER + FIRST + HEADER + LAST,
    "units row": HEADER + ",EUR,\n" + FIRST + LAST,
    "totals": CLEAN + "Total,987.50,\n",
    "dated totals": CLEAN + "2024-02-01,987.50,Total\n",
    "totals with no label": CLEAN + ",987.50,\n",
    "a nameless column of numbers": f"{HEADER[:-1]},\n{FIRST[:-1]},1\n{LAST[:-1]},2\n",
    "footer": CLEAN + "Generated on 1 March 2024\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators under the header": HEADER + (FIRST + LAST).replace("\n", ",,\n"),
    "other names": CLEAN.replace(HEADER, " Transaction_DATE ,Sum (EUR),CATEGORY\n"),
    "stray quote": HEADER.replace("\n", ",note\n") + FIRST.replace("\n", ',5" nail\n') + LAST,
}


@pytest.mark.parametrize("form", FORMS)
def test_text_forms(tmp_path, form):
    assert read(write(tmp_path / "1.csv", FORMS[form])).rows() == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings_beside_a_utf8_file(tmp_path, encoding):
    write(tmp_path / "1.csv", CLEAN, encoding)
    write(tmp_path / "2.csv", CLEAN)
    assert read(tmp_path)["category"].sort().to_list() == ["café, crème brûlée"] * 2 + ["salary"] * 2


def test_a_cyrillic_code_page_with_named_columns(tmp_path):
    content = "Дата;Сумма;Категория\n31.01.2024;-12,50;Продукты и напитки\n"
    columns = {"date": "Дата", "amount": "Сумма", "category": "Категория"}
    ledger = read(write(tmp_path / "1.csv", content, "cp1251"), columns=columns)
    assert ledger.row(0)[1:4] == (date(2024, 1, 31), -12.5, "продукты и напитки")


@pytest.mark.parametrize("suffix", [".xls", ".xlsx"])
@pytest.mark.parametrize(
    "sheets",
    [
        CELLS,
        [[], ["Statement"], [], *([None, *row] for row in CELLS), [None, "Total", 987.5]],
        [*CELLS[:2], [], CELLS[0], CELLS[2]],
        {"Empty": [], "Cover": [["Bank", 5]], "Data": CELLS},
    ],
)
def test_workbook_forms(tmp_path, suffix, sheets):
    assert read(write_workbook(tmp_path / f"1{suffix}", sheets)).rows() == EXPECTED


def test_content_tells_the_format(tmp_path):
    assert read(write(tmp_path / "1.xls", CLEAN)).rows() == EXPECTED
    assert read(write_workbook(tmp_path / "1.xlsx", CELLS).rename(tmp_path / "1.csv")).rows() == EXPECTED


def test_two_sheets_of_transactions_need_a_choice(tmp_path):
    path = write_workbook(tmp_path / "1.xlsx", {"Jan": CELLS[:2], "Feb": CELLS[::2]})
    assert "'Jan' and 'Feb' each hold" in refusal(path)
    assert read(path, sheet="Feb").rows() == EXPECTED[1:]


@pytest.mark.parametrize("top", [[], [[], []], [["Title"]]])
def test_workbook_problems_give_the_row_that_excel_shows(tmp_path, top):
    path = write_workbook(tmp_path / "1.xlsx", [*top, *CELLS, [date(2024, 2, 2), "ten"]])
    assert f"row {len(top) + 4}, column 'amount': 'ten'" in refusal(path)


def test_positions_stand_in_for_a_header(tmp_path):
    columns = {"date": 1, "amount": 2, "category": 3}
    for path in [write(tmp_path / "1.csv", FIRST + LAST), write_workbook(tmp_path / "1.xlsx", CELLS[1:])]:
        assert read(path, columns=columns).rows() == EXPECTED
    assert read(write(tmp_path / "1.csv", "Tag,Betrag,Art\n" + FIRST + LAST), columns=columns).rows() == EXPECTED


def test_rival_columns_need_a_choice(tmp_path):
    path = write(tmp_path / "1.csv", "date,Amount (EUR),Amount (USD)\n2024-01-31,1,2\n")
    assert "could each be the amount" in refusal(path)
    assert read(path, columns={"amount": "Amount (USD)"})["amount"][0] == 2


def test_a_misspelt_column_setting_is_refused(tmp_path):
    assert "no file has the column 'Kunde'" in refusal(write(tmp_path / "1.csv", CLEAN), columns={"client_id": "Kunde"})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"<html><table><tr><td>date</td></tr></table></html>", "HTML"),
        (b"PK\x03\x04 and no more", "broken or password-protected"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(2_000), "broken or password-protected"),
        (CLEAN.encode("utf-16-le"), "not text"),
        (b"PAR1 and no more", "broken Parquet"),
        (b"date,category\n2024-01-31,rent\n", "found no amount column among 'date', 'category'"),
        (b"date,amount,category\n2024-01-31,5,a\n2024-01-31,1,234.5,\n2024-01-31,6,b\n", "row 3"),
        (b"date,note,amount,\n2024-01-31,a, 12,-5.00\n2024-01-31,b,6,\n", "more cells than the header"),
        (b"date,amount\n2024-01-31,1,234.5\n", "more cells than the header"),
        (b'date,amount,note\n2024-01-31,5,"open\n2024-02-01,6,b\n', "row 2 has a quotation mark"),
        (b'date,note,amount\n2024-01-31,"12", "a" nail",5\n', "row 2 has a quotation mark"),
        (b'date,note,amount\n2024-01-31,"a,5\n2024-02-01,b",6\n', "row 2 has a quotation mark"),
        (b"date,amount" + b",x" * 5_000 + b"\n", "limit is 5,000"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_bad_files_name_their_cause(tmp_path, content, cause):
    (tmp_path / "1.xls").write_bytes(content)
    assert cause in refusal(tmp_path)


def test_a_cut_off_workbook(tmp_path):
    path = write_workbook(tmp_path / "1.xls", CELLS * 200)
    path.write_bytes(path.read_bytes()[:9_000])
    assert "broken" in refusal(path)


def test_workbook_limits(tmp_path, monkeypatch):
    path = tmp_path / "1.xlsx"
    monkeypatch.setattr(workbook_parts, "MAX_UNPACKED_BYTES", 10_000)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(10_001))
    assert "unpacks to" in refusal(path)


def test_irregular_files_do_not_disturb_their_neighbours(tmp_path):
    forms = [CLEAN, FORMS["quoted line break"], CLEAN, FORMS["trailing separators under the header"], CLEAN]
    for number, content in enumerate(forms):
        write(tmp_path / f"{number}.csv", content)
    assert read(tmp_path).sort("client_id", "date").rows() == [(n, *row[1:]) for n in "01234" for row in EXPECTED]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_large_file_is_read_in_pieces_and_settled_as_a_whole(tmp_path, monkeypatch, encoding):
    monkeypatch.setattr(reader, "PIECE_BYTES", 300)
    monkeypatch.setattr(text, "PIECE_BYTES", 300)
    content = "date;amount;category\r\n" + '04/05/2024;1.234;"two\r\nlines"\r\n' * 30
    content += "04/13/2024;5,50;café, crème brûlée\r\n"
    ledger = read(write(tmp_path / "1.csv", content, encoding))
    expected = [(date(2024, 4, 5), 1234, "two lines")] * 30 + [(date(2024, 4, 13), 5.5, "café, crème brûlée")]
    assert ledger.select("date", "amount", "category").rows() == expected
    assert "row 33" in refusal(write(tmp_path / "1.csv", content + "04/14/2024;nan;x", encoding))


@pytest.mark.parametrize(
    ("encoding", "word"),
    [("cp1252", "€ fee"), ("cp1252", "crème"), ("cp1250", "výběr"), ("cp1251", "зарплата")],
)
def test_one_word_among_many_numbers_tells_the_code_page(tmp_path, encoding, word):
    content = HEADER + LAST * 300 + f"2024-02-02,5,{word}\n"
    assert read(write(tmp_path / "1.csv", content, encoding))["category"][-1] == word


@pytest.mark.parametrize("rows", [0, 300])
@pytest.mark.parametrize("amount", ["-£1299.99", "-1299,99 €", "-€1.299,99", "-1\xa0299,99", "\u20131299.99"])
def test_a_sign_is_all_that_tells_a_western_code_page(tmp_path, amount, rows):
    content = "date;amount\n" + "2024-01-31;5\n" * rows + f"2024-01-31;{amount}"
    assert read(write(tmp_path / "1.csv", content, "cp1252"))["amount"][-1] == -1299.99


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
@pytest.mark.parametrize("place", [40, 4_094, 4_095, 4_096, 8_191])
def test_an_accent_at_the_end_of_a_file_or_block(tmp_path, encoding, place):
    content = "date,amount,category\n2024-01-31,5,".ljust(place - 3) + "café"
    assert read(write(tmp_path / "1.csv", content, encoding))["category"][0] == "café"


def test_a_workbook_whose_spreadsheet_swapped_day_and_month(tmp_path):
    swapped = [[date(2024, month, 1), 5] for month in range(2, 9)]
    rows = [["date", "amount"], *swapped, ["13/01/2024", 5]]
    assert "row 9, column 'date': '13/01/2024' is text among" in refusal(write_workbook(tmp_path / "1.xlsx", rows))
    assert read(write_workbook(tmp_path / "1.xlsx", [*rows, [date(2024, 1, 20), 5]])).height == 9


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ('2024-01-31,"Zelle for "rent, water"; Conf# 1","-875.00"', 'Zelle for "rent, water"; Conf# 1'),
        ('2024-01-31,"Cash" X100,-875.00', '"Cash" X100'),
        ('="20240131",="007",-875.00', "007"),
    ],
)
def test_quotes_as_banks_misplace_them(tmp_path, line, text):
    ledger = read_ledger(write(tmp_path / "1.csv", f'date,description,amount\n{line}\n2024-02-01,"b",5\n'))
    assert ledger["amount", "description"].rows() == [(-875, text), (5, "b")]


def test_a_pending_heading_above_the_first_header(tmp_path):
    pending = f"Pending transactions\n{HEADER}2024-02-02,-60,x\n\nPosted transactions\n"
    assert read(write(tmp_path / "1.csv", pending + CLEAN)).rows() == EXPECTED


def test_a_summary_block_below_the_table(tmp_path):
    block = [[], ["SUMMARY"], ["Opening", "Debits", "Credits"], [310, 12.5, 1000], [None, "Dr Count"], [None, 1]]
    assert read(write_workbook(tmp_path / "1.xls", [*CELLS, *block])).rows() == EXPECTED
    assert "'31/02/2024'" in refusal(write_workbook(tmp_path / "1.xls", [*CELLS, *block, ["31/02/2024", -5]]))


def rewritten(path, old, new):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, re.sub(old, new, content))
    return path


@pytest.mark.parametrize("dimension", [rb"\g<0>", b"", b'<dimension ref="A1:C3"/>'])
def test_one_far_cell_is_refused_whatever_the_sheet_says_of_its_size(tmp_path, dimension):
    path = write_workbook(tmp_path / "1.xlsx", [*CELLS, *[[]] * 9_000, [None] * 4_000 + ["stray"]])
    assert "row 9,004 and column 4,001" in refusal(rewritten(path, rb"<dimension[^>]*>", dimension))


def test_one_far_cell_in_an_old_workbook(tmp_path):
    path = write_workbook(tmp_path / "1.xls", [*CELLS, *[[]] * 60_000, [None] * 250 + ["stray"]])
    assert "row 60,004 and column 251" in refusal(path)


def test_a_formula_that_was_never_calculated_is_no_zero(tmp_path):
    path = write_workbook(tmp_path / "1.xlsx", [*CELLS, [date(2024, 2, 2), "=-20-0.25"]])
    assert "row 4, column 'amount': 'a formula never calculated'" in refusal(path)
    assert (
        read(rewritten(path, b"<v>0</v></c></row></sheetData>", b"<v>-20.25</v></c></row></sheetData>"))["amount"][-1]
        == -20.25
    )
    assert read(write_workbook(tmp_path / "1.xlsx", [*CELLS, ["Total", "=SUM(B2:B3)"]])).rows() == EXPECTED


def test_a_column_that_mixes_dates_and_durations_is_not_needed(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "1.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["date", "amount", "note"])
        for row, form in enumerate(["yyyy-mm-dd", "[h]:mm"], 1):
            sheet.write_row(row, 0, ["2024-01-31", -1.234])
            sheet.write(row, 2, 45_000.5, book.add_format({"num_format": form}))
    assert read(tmp_path)["amount"].to_list() == [-1.234] * 2

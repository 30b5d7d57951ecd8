import io
import random
import zlib
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest
from reportlab.pdfgen.canvas import Canvas

from tests.ingest.formats.pdf_writer import Style, pdf, random_style, typed_pages
from tests.ingest.formats.reading import booked, refused
from tests.ingest.formats.writers import random_account
from txscore_core.errors import InputError
from txscore_core.ingest.formats.pdf import entries_in
from txscore_core.ingest.formats.pdf.extraction import pages_of
from txscore_core.ingest.layout.header import NotAStatementError

BANKS = dict(part.split("\n", 1) for part in Path(__file__).with_name("pdf_banks.txt").read_text().split("\n=== ")[1:])
MARCH = [(3, -45.1, "tesco"), (3, -12, "cafe"), (14, 2100, "salary"), (20, -650, "rent"), (28, -8.5, "fee")]


def rows_in(pages):
    return [entry for entry in entries_in(pages) if not entry.stated]


def typed(text):
    return [(str(entry.date), entry.amount) for entry in rows_in(typed_pages(text))]


@pytest.mark.parametrize("name", BANKS)
def test_layouts_that_banks_use(name):
    rows = sorted(rows_in(typed_pages(BANKS[name])), key=lambda row: (row.date, row.amount))
    assert [(row.date, row.amount) for row in rows] == [(date(2025, 3, day), amount) for day, amount, _ in MARCH]
    assert all(word in row.description.lower() for row, (*_, word) in zip(rows, MARCH, strict=True))
    assert {row.card for row in rows} == {name.endswith("card")}


@pytest.mark.parametrize("name", BANKS)
def test_an_altered_amount_is_refused_in_every_layout(name):
    altered = BANKS[name].replace("650.00", "150.00").replace("650,00", "150,00")
    with pytest.raises(InputError, match="do not add up"):
        rows_in(typed_pages(altered))


@pytest.mark.parametrize("seed", range(40))
def test_random_layouts_give_back_every_row_and_miss_none(seed):
    generator = random.Random(seed)
    style, card = random_style(generator), seed % 5 == 0
    accounts = [random_account(generator, generator.choice([10, 45]), card)]
    accounts += [random_account(generator, 12, first=accounts[0].first)] * (seed % 5 == 1)
    found = [
        (row.account, row.date, round(row.amount * 100), row.description)
        for row in rows_in(pages_of(pdf(accounts, style)))
    ]
    assert sorted(found) == sorted((account.number, *row) for account in accounts for row in account.rows)
    with pytest.raises(InputError, match="do not add up"):
        rows_in(pages_of(pdf(accounts, style, skip=[generator.randrange(10)])))


@pytest.mark.parametrize("page", [1, 2, 3])
@pytest.mark.parametrize("style", [Style(carries=True), Style(carries=True, balances="none"), Style(ends="box")])
def test_a_missing_page_is_refused_unless_the_rest_is_a_whole_run_of_days(style, page):
    account = random_account(random.Random(1), 85)
    pages = pages_of(pdf([account], style))
    assert len(pages) == 3
    try:
        found = [round(row.amount * 100) for row in rows_in(pages[: page - 1] + pages[page:])]
    except InputError:
        return
    assert page == 1
    assert found == [cents for _, cents, _ in account.rows][-len(found) :]


@pytest.mark.parametrize("balances", ["each row", "none"])
def test_months_that_follow_each_other_are_one_statement_unless_one_is_missing(balances):
    months, generator = [], random.Random(2)
    for first in [date(2023, 11, 15), date(2023, 12, 15), date(2024, 1, 15)]:
        month = random_account(generator, 12, first=first, days=29)
        months.append(replace(month, number=months[0].number, opening=months[-1].closing) if months else month)
    style = Style(dates="%d %b", balances=balances)
    found = [(row.date, round(row.amount * 100)) for row in rows_in(pages_of(pdf(months, style)))]
    assert found == [row[:2] for month in months for row in month.rows]
    with pytest.raises(InputError, match="do not add up"):
        rows_in(pages_of(pdf(months[::2], style)))


def test_an_account_of_the_summary_whose_table_is_missing_is_refused():
    summary = "Savings    Opening balance   70.00    Closing balance   20.00\n"
    with pytest.raises(InputError, match="do not add up"):
        typed(summary + BANKS["plain lines with no columns"])


def test_daily_balances_never_stand_in_for_rows_that_do_not_add_up():
    text = """
    Opening balance   100.00      Closing balance   60.00      1 March 2025 to 31 March 2025
    Withdrawals
    03/14   Rent
            paid                                10.00
    Daily ending balance
    03/13   100.00      03/14   60.00"""
    with pytest.raises(InputError, match="do not add up"):
        typed(text)


def test_a_card_that_does_not_say_so_is_never_read_as_income():
    with pytest.raises(InputError, match="income or a card's purchases"):
        typed(
            BANKS["us, starred dates, card"]
            .replace("Minimum Payment Due", "Pay")
            .replace("-$2,100.00", "$2,100.00")
            .replace("1,115.60", "5,315.60")
        )
    marked = BANKS["uk card"].replace("Minimum payment", "Pay")
    assert sorted(amount for _, amount in typed(marked)) == sorted(amount for _, amount, _ in MARCH)


def test_an_overdraft_that_only_its_column_shows():
    text = """
    Date      Libellé         Débit     Crédit
              Ancien solde    10,00
    13.03.25  Pain             2,00
    14.03.25  Paie                       50,00
              Nouveau solde              38,00"""
    assert [entry.balance for entry in entries_in(typed_pages(text)) if entry.stated] == [-10, 38]


def test_currencies_with_no_cents():
    text = """Account statement, amounts in JPY, for the holder of this account at the branch named above
    2025/03/03   Rent       50,000                  150,000
    2025/03/04   Pay                   200,000      350,000
    2025/03/05   Tea           500                  349,500
    2025/03/06   Bus           220                  349,280"""
    assert [amount for _, amount in typed(text)] == [-50_000, 200_000, -500, -220]


def test_a_statement_with_no_transactions_gives_its_period():
    text = "Statement for 1 March 2025 to 31 March 2025\nOpening balance  5.00\nClosing balance  5.00"
    assert [(entry.date.day, entry.balance) for entry in entries_in(typed_pages(text))] == [(1, 5), (31, 5)]


def test_a_year_or_a_day_order_that_nothing_tells_is_not_guessed():
    rows = "Opening balance  9.00\n01/02{0}  Tea  -1.00  8.00\n01/03{0}  Tea  -2.00  6.00"
    for text in [rows.format("/2025"), rows.format("").replace("01/", "13/")]:
        with pytest.raises(InputError, match="nothing in it tells"):
            typed(text)
    assert entries_in(typed_pages(rows.format("/2025")), month_first=True)[1].date == date(2025, 1, 2)


def page_of(text, **options):
    canvas = Canvas(buffer := io.BytesIO(), **options)
    canvas.drawString(20, 700, text)
    canvas.showPage()
    canvas.save()
    return buffer.getvalue()


def test_a_letter_is_passed_over_but_a_scan_is_refused():
    with pytest.raises(NotAStatementError):
        booked(page_of("Dear Sir, " + "please find my papers enclosed " * 5))
    assert "a scan" in refused(page_of("Scanned"))


def test_locked_and_broken_files_say_so():
    assert "password" in refused(page_of("a", encrypt="secret"))
    assert "broken PDF" in refused(b"%PDF-1.7\nnothing")


@pytest.mark.skipif(not Path("/proc").exists(), reason="only Linux limits a process's memory")
def test_a_small_file_that_unpacks_to_a_huge_page_is_refused():
    packer = zlib.compressobj(1)
    block = packer.compress(b" " * (1 << 24)) + packer.flush(zlib.Z_FULL_FLUSH)
    stream = block + (packer.compress(b" " * (1 << 24)) + packer.flush(zlib.Z_FULL_FLUSH)) * 40
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 9 9]/Contents 4 0 R>>",
        b"<</Filter/FlateDecode/Length %d>>stream\n%b\nendstream" % (len(stream), stream),
    ]
    body = b"".join(b"%d 0 obj\n%b\nendobj\n" % numbered for numbered in enumerate(objects, start=1))
    assert "limits" in refused(b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R>>")

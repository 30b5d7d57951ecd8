"""Traps in statements that have no balance to prove their reading."""

from datetime import date

import pytest

from tests.ingest.helpers import read, refusal, write, write_workbook
from txscore_core.ingest import read_ledger

HEADER = "Date,Description,Amount"
ROWS = ["2025-03-10,ORBIT PAYROLL,2150.00", "2025-03-11,FERN FLORIST,-60.10", "2025-03-11,BEAN CART,-4.75"]
AMOUNTS = [-60.1, -4.75, 2150]
CARD = ["2025-03-10,DA GINO,31.20", "2025-03-11,BAR ROMA,4.10", "2025-03-12,ESSELUNGA,52.75"]


def file(tmp_path, *lines):
    return write(tmp_path / "101.csv", "\n".join(lines) + "\n")


def amounts(path, **settings):
    return sorted(read(path, **settings)["amount"])


@pytest.mark.parametrize(
    "text",
    ["KITE (Pending)", "KITE *PENDING*", "PENDING KITE", "KITE - pending", "[vorgemerkt] KITE", "En attente: KITE"],
)
def test_a_description_may_mark_a_pending_row(tmp_path, text):
    assert amounts(file(tmp_path, HEADER, *ROWS, f"2025-03-12,{text},-9.00")) == AMOUNTS


@pytest.mark.parametrize(
    "text", ["DECLINED - FEE", "PATENT PENDING", "TOTAL PAID PARKING", "NEW BALANCE", "BALANCE TRANSFER"]
)
def test_a_transaction_may_have_such_words(tmp_path, text):
    assert amounts(file(tmp_path, HEADER, *ROWS, f"2025-03-12,{text},-99.00")) == [-99, *AMOUNTS]


@pytest.mark.parametrize(
    ("name", "usual", "odd"),
    [("settled", "true", "false"), ("Balance Impact", "Debit", "Memo"), ("Type", "Payment", "General Authorization")],
)
def test_another_column_may_mark_a_hold(tmp_path, name, usual, odd):
    rows = [f"{row},{usual}" for row in ROWS]
    assert amounts(file(tmp_path, f"{HEADER},{name}", *rows, f"2025-03-12,KITE,-9.00,{odd}")) == AMOUNTS


@pytest.mark.parametrize(
    ("name", "usual", "text", "odd"),
    [("success", "1", "KITE", "0"), ("decline_reason", "", "KITE", "NO_FUNDS"), ("x", "", "DECLINED: KITE", "")],
)
def test_a_failed_payment_without_a_status_stays_with_no_money(tmp_path, name, usual, text, odd):
    rows = [f"{row},{usual}" for row in ROWS]
    ledger = read_ledger(file(tmp_path, f"{HEADER},{name}", *rows, f"2025-03-12,{text},-9.00,{odd}"))
    assert ledger.filter("failed")["amount"].to_list() == [0]
    assert sorted(ledger.filter(~ledger["failed"].fill_null(False))["amount"]) == AMOUNTS


@pytest.mark.parametrize(
    "heading", ["Outstanding authorisations", "Movimientos retenidos", "Offene Buchungen", "Pending"]
)
def test_rows_under_a_pending_heading(tmp_path, heading):
    assert amounts(file(tmp_path, heading, HEADER, "2025-03-12,KITE,-9.00", "", HEADER, *ROWS)) == AMOUNTS


@pytest.mark.parametrize(
    "lines",
    [
        ["2025-03-11,Daily total,-64.85"],
        ["2025-03-31,Total Deposits and Additions,2150.00", "2025-03-31,Total money out,-64.85"],
        ["2025-03-31,Minimum payment due,25.00"],
    ],
)
def test_dated_summaries_are_set_aside(tmp_path, lines):
    assert amounts(file(tmp_path, HEADER, *ROWS, *lines)) == AMOUNTS


@pytest.mark.parametrize("text", ["DEVREDEN BAKİYE", "Available balance including pending"])
def test_a_first_line_that_may_be_a_balance_is_refused(tmp_path, text):
    assert "may state a balance" in refusal(file(tmp_path, HEADER, f"2025-03-10,{text},310.00", *ROWS))


def with_second_amount(tmp_path, name):
    rows = [f"{row},{other}" for row, other in zip(ROWS, ["2150.00", "-50.08", "-4.75"], strict=True)]
    return file(tmp_path, f"{HEADER},{name}", *rows)


def test_the_amount_charged_beats_the_foreign_one(tmp_path):
    assert amounts(with_second_amount(tmp_path, "Charged amount")) == [-50.08, -4.75, 2150]
    assert amounts(with_second_amount(tmp_path, "Local amount")) == AMOUNTS


@pytest.mark.parametrize("name", ["Total", "Amount in local currency", "EUR equivalent"])
def test_a_second_amount_that_differs_at_times_must_be_chosen(tmp_path, name):
    assert "differs from the amount" in refusal(path := with_second_amount(tmp_path, name))
    assert amounts(path, columns={"amount": name}) == [-50.08, -4.75, 2150]
    assert amounts(path, columns={"amount": "Amount"}) == AMOUNTS


def test_a_transaction_cost_is_a_fee(tmp_path):
    assert "is a fee" in refusal(file(tmp_path, f"{HEADER},Transaction Cost", *(f"{row},0.50" for row in ROWS)))


@pytest.mark.parametrize("last", [[], ["2025-03-13,RID 0042,-300.00"]])
def test_a_short_card_is_not_taken_for_income(tmp_path, last):
    assert "most amounts are positive" in refusal(file(tmp_path, HEADER, *CARD, *last))


def test_a_card_and_an_account_with_opposite_signs_in_one_file(tmp_path):
    card = [*CARD, "2025-03-13,PAYMENT RECEIVED,-300.00"]
    assert "a file of its own" in refusal(file(tmp_path, HEADER, *ROWS, "", HEADER, *card))
    rows = [*(f"{row},Checking" for row in ROWS), *(f"{row},Visa" for row in card)]
    assert "a file of its own" in refusal(file(tmp_path, f"{HEADER},Account", *rows))


def test_both_legs_of_double_entry_are_refused(tmp_path):
    twins = [f"{row.rpartition(',')[0]},{-float(row.rpartition(',')[2])}" for row in ROWS]
    assert "double entry" in refusal(file(tmp_path, HEADER, *ROWS, *twins))


def test_the_date_of_the_statement_is_not_that_of_its_rows(tmp_path):
    rows = [f"2025-03-31,2025-03-1{day},SHOP,-{day}.50" for day in range(3)]
    ledger = read(file(tmp_path, "Billed on,Bought on,Description,Amount", *rows))
    assert sorted(ledger["date"]) == [date(2025, 3, day) for day in (10, 11, 12)]


def test_a_second_sheet_without_the_header_is_not_lost(tmp_path):
    rows = [row.split(",") for row in ROWS]
    path = write_workbook(tmp_path / "101.xlsx", {"Page 1": [HEADER.split(","), *rows], "Page 2": rows})
    assert "each hold such a table" in refusal(path)


def test_a_subtotal_that_does_not_add_up_is_no_transaction(tmp_path):
    totals = ["2025-03-10,Daily total,2150.00", "2025-03-11,Daily total,-164.85"]
    assert "not the sum of its rows" in refusal(file(tmp_path, HEADER, *ROWS, *totals))


@pytest.mark.parametrize(
    ("names", "usual", "odd"),
    [
        ("Notes", "lunch", "Pending"),
        ("Type", "Card payment", "Declined card payment"),
        ("Status,Payment state", "Posted,Completed", "Posted,Failed"),
        ("is_deleted", "false", "true"),
    ],
)
def test_any_column_may_say_that_no_money_moved(tmp_path, names, usual, odd):
    path = file(tmp_path, f"{HEADER},{names}", *(f"{row},{usual}" for row in ROWS), f"2025-03-12,KITE,-9.00,{odd}")
    assert list(filter(None, amounts(path))) == AMOUNTS


def test_an_extracts_other_statuses_are_not_those_of_its_rows(tmp_path):
    rows = [f"7,{row},posted,{loan}" for row, loan in zip(ROWS, ["declined", "pending", "pending"], strict=True)]
    assert amounts(file(tmp_path, f"client_id,{HEADER},status,loan status", *rows)) == AMOUNTS


def test_unknown_words_under_any_name_for_a_status_are_refused(tmp_path):
    path = file(tmp_path, f"{HEADER},Posting Status", *(f"{row},B" for row in ROWS), "2025-03-12,KITE,-9.00,P")
    assert "unknown status" in refusal(path)
    assert amounts(path, booked_statuses=["B"], pending_statuses=["P"]) == AMOUNTS


@pytest.mark.parametrize("name", ["Network Fee", "Charges", "Komisyon"])
def test_a_fee_under_any_name_must_be_settled(tmp_path, name):
    assert "is a fee" in refusal(path := file(tmp_path, f"{HEADER},{name}", *(f"{row},0.25" for row in ROWS)))
    assert amounts(path, columns={"fee": ""}) == AMOUNTS
    assert amounts(path, columns={"fee": name}) == [-60.35, -5, 2149.75]


def test_a_total_in_other_words_is_no_closing_balance(tmp_path):
    more = ["2025-03-12,KITE,-9.00", "2025-03-13,VOLT,-99.00", "2025-03-31,Net movement for the period,1977.15"]
    assert amounts(file(tmp_path, HEADER, *ROWS, *more)) == sorted([*AMOUNTS, -9, -99])


def test_a_shop_called_total_may_cost_as_much_as_the_rest_of_its_day(tmp_path):
    more = ["2025-03-12,KITE,-20.00", "2025-03-12,TOTAL,-20.00"]
    assert amounts(file(tmp_path, HEADER, *ROWS, *more)) == sorted([*AMOUNTS, -20, -20])


def test_a_cards_stated_balances_turn_round_with_its_amounts(tmp_path):
    ends = "2025-03-10,Previous balance,310.00", "2025-03-13,Closing balance,98.05"
    ledger = read_ledger(file(tmp_path, HEADER, ends[0], *CARD, "2025-03-13,PAYMENT RECEIVED,-300.00", ends[1]))
    assert (ledger["amount"].sum(), ledger["unreconciled"].count()) == (pytest.approx(211.95), 0)


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        ("decision", "approved", "declined"),
        ("kyc_status", "verified", "pending"),
        ("success", "1", "0"),
        ("settled", "1", "0"),
        ("pending", "0", "1"),
        ("state", "OK", "TX"),
        ("chargeback", "0", "1"),
        ("avg_amount", "2150.00", "4.75"),
        ("is_fee", "0", "1"),
        ("fee_count", "0", "2"),
        ("merchant_currency", "GBP", "EUR"),
    ],
)
def test_an_extracts_further_columns_change_no_amount(tmp_path, name, first, second):
    rows = [f"{client},{row},{cell}" for client, cell in [(7, first), (8, second)] for row in ROWS]
    assert amounts(file(tmp_path, f"client_id,{HEADER},{name}", *rows)) == sorted(AMOUNTS * 2)


def test_an_extracts_column_that_changes_within_a_client_is_a_status(tmp_path):
    rows = [*(f"7,{row},approved" for row in ROWS), *["7,2025-03-12,KITE,-9.00,declined"] * 2]
    assert amounts(file(tmp_path, f"client_id,{HEADER},decision", *rows)) == sorted([*AMOUNTS, 0, 0])


@pytest.mark.parametrize(("name", "out", "into"), [("is_debit", "true", "false"), ("IsCredit", "0", "1")])
@pytest.mark.parametrize("minus", ["", "-"])
def test_a_column_of_yes_and_no_gives_the_direction(tmp_path, name, out, into, minus):
    rows = [f"{row.replace(',-', ',' + minus)},{out if ',-' in row else into}" for row in ROWS]
    assert amounts(file(tmp_path, f"{HEADER},{name}", *rows)) == AMOUNTS


def test_a_plus_marks_the_credits_where_nothing_has_a_minus(tmp_path):
    assert amounts(file(tmp_path, HEADER, *CARD, "2025-03-13,KITE,+80.00")) == [-52.75, -31.2, -4.1, 80]
    assert amounts(file(tmp_path, HEADER, *ROWS, "2025-03-13,KITE,+80.00")) == sorted([*AMOUNTS, 80])


@pytest.mark.parametrize("is_first", [False, True])
def test_rows_under_a_declined_heading_are_failed_payments(tmp_path, is_first):
    parts = [["Posted transactions", HEADER, *ROWS, ""], ["Declined transactions", HEADER, "2025-03-12,KITE,-9.00", ""]]
    ledger = read_ledger(file(tmp_path, *parts[is_first], *parts[not is_first]))
    assert ledger.filter("failed")["description"].to_list() == ["KITE"]
    assert sorted(ledger["amount"]) == sorted([*AMOUNTS, 0])


def test_an_aggregators_account_is_no_client_and_its_duplicates_are_left_out(tmp_path):
    rows = [*(f"777,{row},false" for row in ROWS), f"777,{ROWS[1]},true"]
    ledger = read(file(tmp_path, "account_id,made_on,description,amount,duplicated", *rows))
    assert set(ledger["client_id"]) == {"101"}
    assert sorted(ledger["amount"]) == AMOUNTS


def test_a_dated_balance_line_without_an_amount_is_set_aside(tmp_path):
    rows = [*(f"{row}," for row in ROWS), "2025-03-12,Balance as at 12 Mar 2025,,412.00"]
    assert amounts(file(tmp_path, f"{HEADER},Balance", *rows)) == AMOUNTS


@pytest.mark.parametrize(("name", "kept"), [("payment_date", [-9]), ("created", [-9]), ("posted_date", [])])
def test_in_an_extract_only_a_missing_booking_date_marks_a_hold(tmp_path, name, kept):
    rows = [*(f"7,{row},{row[:10]}" for row in ROWS), "7,2025-03-12,KITE,-9.00,"]
    assert amounts(file(tmp_path, f"client_id,{HEADER},{name}", *rows)) == sorted([*AMOUNTS, *kept])

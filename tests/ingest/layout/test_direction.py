import pytest

from tests.ingest.helpers import read, refusal, stored, write


def table(tmp_path, header, *lines):
    return write(tmp_path / "1.csv", f"date;{header}\n" + "".join(f"2024-01-31;{line}\n" for line in lines))


@pytest.mark.parametrize(
    ("header", "lines"),
    [
        ("Debit;Credit", ["10;", "20;0", "-;5"]),
        ("Money out;Money in", ["-10;", "-20;", ";5"]),
        ("Debit;Credit", ["10;", "20;", "-5;"]),
        ("Debit;Credit", ["10;", "20;", ";-5"]),
        ("amount;Debit;Credit", ["10;10;", "20;20;", "5;;5"]),
        ("amount;Debit/Credit", ["10;D", "20;Debit", "5;cr"]),
        ("amount;Dr/Cr", ["-10;DR", "-20;DR", "5;CR"]),
        ("amount;type", ["10;debit", "20;debit", "5;credit"]),
        ("amount;type", ["-10;debit", "-20;credit", "5;cheque"]),
        ("amount;type", ["10;debit", "20;debit", "-5;debit"]),
        ("amount;CdtDbtInd", ["10;DBIT", "20;DBIT", "5;CRDT"]),
        ("Amount(in Rs);BillingAmountSign", ["10;", "20;", "5;CR"]),
        ("Ledger (in);Ledger (out)", [";10", ";20", "5;"]),
        ("amount;借贷", ["10;借 Dr", "20;借 Dr", "5;贷 Cr"]),
        ("amount;S/H", ["10;S", "20;S", "5;H"]),
        ("amount;", ["10;", "20;", "5;CR"]),
        ("amount", ["10", "20", "5.00 CR"]),
        ("amount", ["10 Dr", "20 Dr", "5"]),
    ],
)
def test_money_out_is_negative(tmp_path, header, lines):
    assert read(table(tmp_path, header, *lines))["amount"].to_list() == [-10, -20, 5]


def test_an_open_decimal_mark_in_debit_and_credit_columns(tmp_path):
    assert read(table(tmp_path, "Debit;Credit", "1.234;", ";2,50"))["amount"].to_list() == [-1234, 2.5]


def test_an_unknown_flag_is_refused_until_it_is_listed(tmp_path):
    path = table(tmp_path, "amount;D/C", "10;A", "5;B")
    assert "row 2, column 'D/C': 'A' means neither" in refusal(path)
    assert read(path, debit_flags=["A"], credit_flags=["B"])["amount"].to_list() == [-10, 5]


def test_a_row_with_neither_debit_nor_credit(tmp_path):
    assert "row 3, column 'Debit'" in refusal(table(tmp_path, "Debit;Credit", "10;", ";"))


def test_a_card_check_of_zero_has_neither(tmp_path):
    assert read(table(tmp_path, "Amount;Money Out;Money In", "-10;-10;", "0.00;;"))["amount"].to_list() == [-10, 0]


def test_an_overdrawn_balance(tmp_path):
    assert read(table(tmp_path, "amount;balance", "-5;5.00 CR", "-10;5.00 DR"))["balance"].to_list() == [
        5,
        -5,
    ]


def test_lines_that_are_no_transactions_are_set_aside_by_name(tmp_path):
    lines = [
        "100;Opening balance;",
        "-40;TOTAL;",
        "-5;Balance transfer;",
        "-7;Shop;Pending",
        "-9;Shop;DECLINED",
    ]
    ledger = stored(table(tmp_path, "amount;details;status", *lines, "55;Closing Balance 31/01/2024;"))
    assert ledger.shards[0].read()["amount"].to_list() == [-40, -5, 0]
    assert ledger.summary.set_aside == {
        "closing balance": 1,
        "opening balance": 1,
        "pending": 1,
    }
    assert "Rows:     6 read = 3 used + 3 set aside" in ledger.summary.lines()


@pytest.mark.parametrize(
    "lines",
    [
        ["-40;Total", "-40;TOTAL"],
        ["-40;Shop", "-40;Total"],
        ["-1;Shop", "-2;Shop", "-90;New Balance", "-9;Final balance", "-7;Total amount"],
        ["-1;Pending Ltd", "-2;Closing Balance Gym", "-3;Rent brought forward", "-4;Turnover tax"],
    ],
)
def test_payees_named_like_summary_lines_count(tmp_path, lines):
    assert read(table(tmp_path, "amount;details", *lines)).height == len(lines)


@pytest.mark.parametrize(
    "lines",
    [
        ["100;Opening balance as at 1 Jan 2024", "70;CLOSING-BALANCE (GBP)"],
        ["100;Previous balance", "-30;Total", "70;New balance"],
        ["-5;PENDING - Tesco", "-6;Pending: Aldi", ";New balance"],
    ],
)
def test_summary_lines_in_other_words(tmp_path, lines):
    path = table(tmp_path, "amount;details", "-10;Shop", "-20;Shop", *lines)
    assert read(path)["amount"].to_list() == [-10, -20]


def test_a_mistyped_date_is_no_total(tmp_path):
    assert "'31/02/2024'" in refusal(write(tmp_path / "1.csv", "date,amount,details\n31/02/2024,-40,Total\n"))


def test_each_clients_total_in_one_file_whatever_the_decimal_mark(tmp_path):
    lines = [
        "1;-1.000;a",
        "1;-5,50;b",
        "1;-1.005,50;Total",
        "2;-1;a",
        "2;-2;b",
        "2;-3;Total",
        ";-1.008,50;Total",
    ]
    assert read(table(tmp_path, "client;amount;details", *lines))["amount"].to_list() == [-1000, -5.5, -1, -2]


def test_a_category_may_name_a_summary_line(tmp_path):
    lines = [
        "100;Starting Balance",
        "100;opening_balance",
        "9;Turnover",
        "-5;Total",
        "-7;Balance brought forward",
    ]
    assert read(table(tmp_path, "amount;category", *lines))["amount"].to_list() == [9, -5, -7]


@pytest.mark.parametrize(
    ("lines", "amounts"),
    [
        ("-1|Pending transactions,,|-2|-3", [-1]),
        (",,Pending transactions (2)||date,amount,details|-2|-3|Posted transactions,,|-4", [-4]),
        ("-1|PENDING PAYMENTS:,,|-2||-4", [-1, -4]),
        ("Pending transactions,,|None,,|-4", [-4]),
        ("-1|,,Pending|-4", [-1, -4]),
        ("-1|Pending transactions,,", [-1]),
    ],
)
def test_rows_under_a_pending_heading_are_set_aside(tmp_path, lines, amounts):
    rows = [f"2024-01-31,{line},Shop" if line.startswith("-") else line for line in lines.split("|")]
    write(tmp_path / "1.csv", "\n".join(["date,amount,details", *rows, ""]))
    write(tmp_path / "2.csv", "date,amount,details\n2024-01-31,-9,Shop\n")
    assert read(tmp_path)["amount"].sort(descending=True).to_list() == [*amounts, -9]

"""The balances choose among readings, and names and content stand in where there are none."""

from datetime import date

import polars as pl
import pytest

from tests.ingest.helpers import read, refusal, stored, write
from txscore_core.errors import worded
from txscore_core.ingest import read_ledger
from txscore_core.settings import InputSettings


def table(tmp_path, header, *lines, name="101.csv"):
    """The rows follow one a day from 13 March, unless a line starts with a day and a colon."""
    rows = []
    for number, line in enumerate(lines, 13):
        day, _, rest = line.rpartition(":")
        rows.append(f"2025-03-{int(day or number):02};{rest}\n")
    return write(tmp_path / name, (f"date;{header}\n" if header else "") + "".join(rows))


def amounts(path, **settings):
    return read(path, **settings)["amount"].to_list()


@pytest.mark.parametrize(
    ("header", "lines"),
    [
        ("amount;fee;balance", ["900;0;900", "-300;6;594", "0;14.5;579.5"]),
        ("amount;whatever;balance", ["900;;900", "-300;-6.00;594", "0;-14.5;579.5"]),
        ("credit;debit;fees;balance", ["900;0;0;900", "0;300;6;594", ";;14.5;579.5"]),
        ("amount;fee;tax;balance", ["900;0;0;900", "-300;6;0;594", "-10;0;4.5;579.5"]),
        ("amount;fee;balance", ["900;0;900", "-306;6;594", "-14.5;14.5;579.5"]),
        ("amount;fee;balance", ["902;2;900", "-306;0;594", "-14.5;0;579.5"]),
        ("gross;fee;net", ["902;-2;900", "-300;-6;-306", "-14.5;0;-14.5"]),
        ("amount (total);amount (tip);amount (fee)", ["900;;", "-306;1;6", "-14.5;;"]),
    ],
)
def test_fees_count_once(tmp_path, header, lines):
    assert amounts(table(tmp_path, header, *lines)) == [900, -306, -14.5]


def test_a_fee_that_no_balance_places_needs_a_setting(tmp_path):
    path = table(tmp_path, "amount;fee", "900;0", "-300;6")
    assert "row 3, column 'fee': '6' is a fee, and no balance" in refusal(path)
    assert amounts(path, columns={"fee": "fee"}) == [900, -306]
    assert amounts(path, columns={"fee": ""}) == amounts(path, trust_names=True) == [900, -300]


def test_a_fee_of_zero_does_not_stand_in_for_a_lost_amount(tmp_path):
    assert "an empty cell is not an amount" in refusal(table(tmp_path, "amount;fee;balance", ";0;900", "-300;6;594"))


def test_a_rare_fee_beside_rare_zeros_is_no_credit_column(tmp_path):
    lines = ["-5.00;0.00;95.00", "0.00;2.50;92.50", "-4.00;0.00;88.50", "-1.00;0.00;87.50"]
    assert amounts(table(tmp_path, "", *lines)) == [-5, -2.5, -4, -1]


def test_descriptions_are_kept_in_one_spelling(tmp_path):
    path = table(tmp_path, "payee;description;amount", "Cafe\u0301;CARD\xa01\t2 ;-5", "Shop;At Shop  9;-6", ";;-7")
    assert read_ledger(path)["description"].to_list() == ["Café CARD 1 2", "At Shop  9", None]


def test_a_fee_that_only_a_late_client_of_an_extract_pays_is_found(tmp_path):
    lines = [f"1:{client};{line}" for client in range(50) for line in ("-5;0;95", "-5;0;90")]
    assert amounts(table(tmp_path, "client;amount;fee;balance", *lines, "2:49;-5;2;83")).count(-7) == 1


def test_a_description_is_gathered_from_its_columns_and_lines(tmp_path):
    text = "date;amount;Text 1;Text 2;Payee\n2025-03-13;-5;Card;Ref 1;Shop\n;;Elm St;;\n2025-03-14;-6;Fee;;\n"
    assert read_ledger(write(tmp_path / "1.csv", text))["description"].to_list() == ["Shop Card Ref 1 Elm St", "Fee"]


def test_lines_with_only_a_balance_reconcile_the_days_before_them(tmp_path):
    lines = ["1:;Saldo anterior;100", "2:-5;a;", "2:-6;b;", "2:;Dia;89", "3:-9;c;", "3:;Dia;80", "4:-1;d;", "4:;Dia;79"]
    ledger = read_ledger(table(tmp_path, "amount;text;balance", *lines))
    assert (ledger["amount"].sum(), ledger["checked"].all(), ledger["unreconciled"].count()) == (-21, True, 0)
    assert read_ledger(table(tmp_path, "amount;text;balance", *lines[:2], *lines[3:]))["unreconciled"].count() == 1


def test_a_balance_that_is_left_out_may_have_another_decimal_mark(tmp_path):
    assert amounts(table(tmp_path, "amount;balance", "-1,50;18.2", "-2,50;18.2", "-3,50;18.2")) == [-1.5, -2.5, -3.5]


def test_one_labelled_end_proves_another_that_speaks_of_a_balance(tmp_path):
    lines = ["900;x", "-40;y", "-2.5;x", "-8;y", "1159.75;Closing balance"]
    assert amounts(table(tmp_path, "amount;text", "310.25;Saldo letzte Abrechnung", *lines)) == [900, -40, -2.5, -8]
    assert amounts(table(tmp_path, "amount;text", "310.25;First deposit", *lines))[0] == 310.25


def test_a_balance_carried_over_a_page_is_no_break(tmp_path):
    lines = ["-5;a", "1:95;Balance carried forward", "1:95;Balance brought forward", "-6;b"]
    assert read_ledger(table(tmp_path, "amount;text", *lines))["unreconciled"].count() == 0


def test_each_file_of_a_layout_has_its_own_proof(tmp_path):
    table(tmp_path, "amount;fee;balance", "900;0;900", "-300;6;594", name="1.csv")
    table(tmp_path, "amount;fee;balance", "900;0;900", "-300;6;600", name="2.csv")
    assert read(tmp_path).sort("client_id", "date")["amount"].to_list() == [900, -306, 900, -300]


@pytest.mark.parametrize(
    "lines",
    [
        ["1:900;A;900", "5:-50;A;850", "9:-42;A;808", "5:50;B;50", "20:0.1;B;50.1"],
        ["1:900;A;900", "5:-50;A;850", "5:50;B;50", "9:-42;A;808", "20:0.1;B;50.1"],
    ],
)
def test_the_balances_find_the_accounts_in_a_file(tmp_path, lines):
    ledger = read_ledger(table(tmp_path, "amount;pocket;balance", *lines)).sort("date")
    assert (ledger["balance"][-1], ledger["account"].n_unique(), ledger["unreconciled"].count()) == (858.1, 2, 0)


def test_a_column_that_changes_where_rows_were_deleted_makes_no_second_account(tmp_path):
    lines = ["900;I;900", "-50;I;850", "-42;I;808", "-8;II;100", "-9;II;91", "-1;II;90"]
    assert read(table(tmp_path, "amount;page;balance", *lines))["balance"][-1] == 90


@pytest.mark.parametrize(
    ("header", "lines"),
    [
        ("amount;balance", ["900;900", "-40;860", "-2;858", "-60;"]),
        ("amount;balance", ["900;900", "-60;", "-40;860", "-2;858"]),
        ("amount;balance", ["16:-60;", "15:-2;858", "14:-40;860", "13:900;900"]),
        ("amount;impact;balance", ["900;Plus;900", "-40;Memo;900", "-40;Minus;860", "-2;Minus;858"]),
        ("amount;status;balance", ["900;Aa;900", "-40;Aa;860", "-60;Bb;860", "-2;Aa;858"]),
        ("amount;status;balance", ["900;Aa;900", "-40;Aa;860", "-2;Aa;858", "-60;Bb;"]),
        ("amount;status;balance", ["900;Posted;900", "-40;Posted;860", "-2;Posted;858", "-60;Pending;798"]),
        ("amount;status;balance", ["900;Posted;900", "-2;Refunded;898", "-40;Returned;858"]),
        ("amount;text;balance", ["900;a;900", ";New rate;900", "-40;b;860", "-2;c;858"]),
        ("amount;pending", ["900;False", "-60;True", "-40;False", "-2;"]),
        ("amount;info", ["900;Umsatz gebucht", "-60;Umsatz vorgemerkt", "-40;Umsatz gebucht", "-2;Umsatz gebucht"]),
        ("amount;Contabilizzato", ["900;SI", "-60;NO", "-40;SI", "-2;SI"]),
        ("amount_cents;text", ["90000;a", "-4000;b", "-200;c"]),
        (
            "value date;amount;held;balance",
            ["2025-04-01;900;;900", "2025-04-01;-40;;860", "2025-04-01;-2;;858", ";;-9;849"],
        ),
        ("amount_milliunits;text", ["900000;a", "-40000;b", "-2000;c"]),
        ("amount;processed on", ["900;2025-03-13", "-40;2025-03-15", "-2;2025-03-15", "-60;"]),
        ("amount;processed on", ["1:900;", "-40;2025-03-15", "-2;2025-03-15"]),
        ("amount;state", ["900;TX", "-40;OH", "-2;OH"]),
        ("amount;status", ["900;Completed", "-40;", "-2;BOOK", "-1;PDNG", "-1;Voided", "-1;Payment scheduled"]),
    ],
)
def test_only_rows_that_moved_money_count(tmp_path, header, lines):
    assert sorted(amounts(table(tmp_path, header, *lines))) == [-40, -2, 900]


@pytest.mark.parametrize(
    "lines",
    [
        ["1:900;x;900", "2:-40;y;", "2:-2;x;858", "3:-8;y;850", "4:-50;x;"],
        ["1:900;x;900", "2:-40;y;858", "2:-2;x;858", "3:-8;y;850", "4:-50;x;800"],
        ["1:900;x;858", "1:-40;y;858", "1:-2;x;858", "3:-8;y;850", "4:-50;x;800"],
        ["1:900;x;800", "2:-40;y;800", "2:-2;x;800", "3:-8;y;800", "4:-50;x;800"],
        ["1:900;x;900", "2:-40;y;860", "2:-2;x;858", "3:-8;y;", "30:-50;x;"],
    ],
)
def test_balances_that_are_sparse_or_repeated_lose_no_row(tmp_path, lines):
    assert sorted(amounts(table(tmp_path, "amount;type;balance", *lines))) == [-50, -40, -8, -2, 900]


def test_an_unknown_status_is_never_booked_without_proof(tmp_path):
    path = table(tmp_path, "amount;status", "900;Aa", "-60;Bb", "-7;Cc", "-1;Not completed")
    assert all(f"{word!r} is an unknown status" in refusal(path) for word in ["Aa", "Bb", "Not completed"])
    words = {"booked_statuses": ["aa"], "pending_statuses": ["Bb", "Not completed"], "failed_statuses": ["CC"]}
    assert amounts(path, **words) == [900, 0]
    assert amounts(path, trust_names=True) == [900, -60, -7, -1]


def test_failed_payments_stay_as_events_without_money(tmp_path):
    lines = [
        "900;Pay;completed",
        *(f"-250;Loan;{word}" for word in ["declined", "returned", "Payment failed", "bounced"]),
    ]
    ledger = read_ledger(table(tmp_path, "amount;description;status", *lines))
    assert ledger["amount", "description", "failed"].rows()[1:] == [(0, "Loan", True)] * 4
    text = "Started Date,Completed Date,Amount,State\n2025-03-13,2025-03-14,9,COMPLETED\n2025-03-15,,-5,DECLINED\n"
    assert read(write(tmp_path / "101.csv", text))["date", "amount"].row(1) == (date(2025, 3, 15), 0)


def test_unsigned_amounts_need_a_balance_before_them_or_a_flag(tmp_path):
    lines = ["900;1000", "40;960", "2;958", "7;965"]
    assert "row 2, column 'amount': '900' has no sign" in refusal(table(tmp_path, "amount;balance", *lines))
    flagged = [f"{line};{flag}" for line, flag in zip(lines, "ABBA", strict=True)]
    assert amounts(table(tmp_path, "amount;balance;D/C", *flagged)) == [900, -40, -2, 7]


def test_a_sign_that_was_changed_is_not_mended(tmp_path):
    lines = ["900;900", "-40;860", "500;360", "-2;358", "-8;350"]
    assert amounts(table(tmp_path, "amount;balance", *lines)) == [900, -40, 500, -2, -8]


def test_the_balances_choose_the_decimal_mark(tmp_path):
    assert amounts(table(tmp_path, "amount;balance", "2.000;2.500", "-300;2.200", "-1.100;1.100")) == [
        2000,
        -300,
        -1100,
    ]
    assert amounts(table(tmp_path, "amount;balance", "2.125;2.500", "-1;1.500", "-1.100;0.400")) == [2.125, -1, -1.1]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("date,amount,balance\n03/05/2025,9,9\n03/11/2025,-1,8\n04/02/2025,-2,6\n", date(2025, 3, 5)),
        ("date,amount,balance\n05/03/2025,9,9\n11/03/2025,-1,8\n02/04/2025,-2,6\n", date(2025, 3, 5)),
        ("From 03/01/2025 to 03/31/2025\ndate,amount\n03/05/2025,-9\n", date(2025, 3, 5)),
        ("date,value date,amount\n05/03/2025,13/03/2025,-9\n", date(2025, 3, 5)),
        ("date,amount\n05.03.2025,-9\n", date(2025, 3, 5)),
        ("date,amount\n05/03/2025,9\n11/03/2025,-1\n02/04/2025,-2\n", None),
        ("date,amount,balance\n05/03/2025,9,9\n06/03/2025,-1,8\n07/03/2025,-2,6\n", None),
    ],
)
def test_a_file_may_show_its_day_order_in_other_ways(tmp_path, text, first):
    path = write(tmp_path / "101.csv", text)
    assert read(path)["date"][0] == first if first else "day first or month first" in refusal(path)


def test_balances_at_both_ends_need_no_known_label(tmp_path):
    lines = ["310.25;Zostatok A", "900;x", "-40;y", "-2.5;x", "-8;y", "1159.75;Zostatok B"]
    assert amounts(table(tmp_path, "amount;text", *lines)) == [900, -40, -2.5, -8]


@pytest.mark.parametrize(
    ("header", "lines", "cause"),
    [
        ("", ["Shop;-1.50;-2.10", "Cafe;-3.50;-4.90"], "column 3 and column 4 could each be the amount"),
        ("", ["Shop;1.50", "Cafe;3.50"], "most amounts are positive"),
        ("", ["Shop;15", "Cafe;35"], "found no amount column"),
        ("", ["a;;1.50", "b;;3.50", "c;9.00;", "d;;1.10", "e;2.00;"], "most amounts are positive"),
        ("text;amount", ["Payroll;-900", "a;1", "b;2", "c;-3", "d;4"], "most amounts are positive"),
        ("type;amount", ["PRIJEM;900", "VYDAJ;40"], "'VYDAJ' may mean debit or credit"),
        ("amount;way", ["900;U", "40;V", "2;V", "3;V"], "'V' may mean debit or credit"),
        ("text;rate", ["EUR;1.08", "EUR;1.09"], "found no amount column"),
        ("text;debit", ["Shop;1.50", "Cafe;3.50"], "found no amount column"),
        ("debit;left", ["1.50;70.10", "3.50;12.20"], "found no amount column"),
        ("amount;unit", ["-1.50;CNY", "-3.50;HKD"], "a second currency"),
        ("amount;unit;ours;currency", ["-1.50;USD;-1.20;EUR", "-3.50;EUR;-3.50;EUR"], "a second currency"),
        ("text;CAD;USD", ["a;-1.50;", "b;9.00;", "c;;-2.10", "d;;4.00"], "could each be the amount"),
    ],
)
def test_content_that_settles_nothing_is_refused(tmp_path, header, lines, cause):
    assert cause in refusal(table(tmp_path, header, *lines))


def test_clients_in_a_file_with_no_header_are_not_merged(tmp_path):
    path = write(tmp_path / "all.csv", "".join(f"{client},2025-03-13,-5.50\n" for client in "7788"))
    assert "may hold the ids of several clients" in refusal(path)
    assert read(path, columns={"client_id": 1})["client_id"].to_list() == list("7788")


@pytest.mark.parametrize(
    ("name", "ids", "clients"),
    [("101.csv", ["chk1Xy", "sav1Qz"], ["101"]), ("trans.csv", ["7", "8"], ["7", "8"]), ("101.csv", ["7", "7"], ["7"])],
)
def test_an_account_id_is_the_client_unless_the_file_is_one_clients(tmp_path, name, ids, clients):
    path = table(tmp_path, "account_id;amount", *(f"{one};-5" for one in ids), name=name)
    assert sorted(set(read(path)["client_id"])) == clients
    assert set(read(path, trust_names=True)["client_id"]) == set(ids)


def test_a_second_table_with_other_columns_is_not_taken_for_a_footer(tmp_path):
    card = "\nCard\nText\nShop;2025-03-15;;-1.50\nCafe;2025-03-16;;-2.50\n"
    assert "row 6" in refusal(write(tmp_path / "1.csv", f"date;amount;text;note;more\n2025-03-13;-5;a;;\n{card}"))


def test_the_other_sides_accounts_are_not_the_clients(tmp_path):
    path = table(tmp_path, "amount;IBAN", "-5;DE01", "-6;", "-7;DE02", "-8;")
    assert read_ledger(path)["account"].count() == 0


def test_settings_for_one_layout_leave_the_others_alone(tmp_path):
    write(tmp_path / "1.csv", "04/05/2025,1.50,2.10\n")
    write(tmp_path / "2.csv", "When,Ours,Theirs\n04/05/2025,1.50,2.10\n")
    write(tmp_path / "3.csv", "date,amount\n2025-05-04,1.50\n")
    layouts = [
        {"width": 3, "columns": {"date": 1, "amount": 3}, "date_format": "%m/%d/%Y", "sign": "money_out_positive"},
        {"header": ["Ours"], "columns": {"amount": "Ours"}, "date_format": "%d/%m/%Y"},
    ]
    rows = read(tmp_path, layouts=layouts).sort("client_id")["date", "amount"].rows()
    assert rows == [(date(2025, 4, 5), -2.1), (date(2025, 5, 4), 1.5), (date(2025, 5, 4), 1.5)]
    with pytest.raises(ValueError, match="either header or width"):
        InputSettings(layouts=[{"sign": "money_out_positive"}])


def test_the_summary_tells_what_was_proved_from_what_was_inferred(tmp_path):
    proved = table(
        tmp_path / "a", "", "Payroll;900.00;0.00;900.00", "Rent;-300.00;6.00;594.00", "Shop;-4.50;0.00;589.50"
    )
    text = worded("\n".join(stored(proved).summary.lines()))
    assert "proved:       the amounts explain 2 of 2 changes" in text
    assert "inferred:     which column holds the date and description, from the cells" in text
    assert all(f"{role:<11} <- column {at}" in text for role, at in [("amount", 3), ("fee", 4), ("balance", 5)])
    text = worded("\n".join(stored(table(tmp_path / "b", "amount", "-5")).summary.lines()))
    assert "which no balance confirms" in text
    assert "proved" not in text


def test_an_extract_whose_balances_never_chain_reads_as_written(tmp_path):
    numbers = pl.int_range(3_000, eager=True)
    columns = {"client_id": numbers % 300, "date": date(2025, 3, 13), "amount": -(numbers % 7) - 0.5}
    rows = pl.select(**columns, balance=numbers.hash() % 900, sequence=numbers, channel=pl.format("c{}", numbers % 3))
    rows.write_csv(tmp_path / "all.csv")
    assert read(tmp_path)["amount", "balance"].sum().row(0) == rows["amount", "balance"].sum().row(0)

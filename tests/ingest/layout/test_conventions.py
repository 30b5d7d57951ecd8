from datetime import date

import pytest

from tests.ingest.helpers import read, refusal, rows_of, statement, stored, write
from txscore_core.errors import InputError
from txscore_core.ingest.layout.conventions import Conventions


def first_row(ledger, client="1"):
    return ledger.filter(client_id=client).select("date", "amount").row(0)


def test_one_row_settles_its_file(tmp_path):
    path = statement(tmp_path / "1.csv", ["04/05/2024", "04/13/2024"], ["1.234", "5,50"])
    assert first_row(read(path)) == (date(2024, 4, 5), 1234)


def test_an_open_file_is_refused_with_the_settings_that_settle_it(tmp_path):
    path = statement(tmp_path / "1.csv", ["04/05/2024"], ["1.234"])
    assert all(part in refusal(path) for part in ["'04/05/2024'", "date_format", "'1.234'", "decimal"])
    assert first_row(read(path, date_format="%d/%m/%Y", decimal=",")) == (date(2024, 5, 4), 1234)
    assert first_row(read(path, date_format="%m/%d/%Y", decimal=".")) == (date(2024, 4, 5), 1.234)


def test_files_of_the_same_layout_settle_it_where_they_agree(tmp_path):
    statement(tmp_path / "1.csv", ["04/05/2024"], ["1.234"])
    write(tmp_path / "2.csv", "date;amount;category\n13/04/2024;5.50;a\n")
    assert "1.csv, row 2" in refusal(tmp_path)
    statement(tmp_path / "3.csv", ["04/13/2024"], ["5,50"])
    assert first_row(read(tmp_path)) == (date(2024, 4, 5), 1234)
    statement(tmp_path / "4.csv", ["13/04/2024"], ["5,50"])
    assert stored(tmp_path).unreadable == ("1",)


def test_a_file_that_contradicts_itself_or_the_settings(tmp_path):
    message = refusal(statement(tmp_path / "1.csv", ["13/04/2024", "04/13/2024"], [1, 2]))
    assert "row 2, column 'date': '13/04/2024' is written day first" in message
    path = statement(tmp_path / "1.csv", ["2024-01-31"] * 2, ["1.234", "5.50"])
    assert "'5.50' contradicts" in refusal(path, decimal=",")


def test_scoring_borrows_from_training_and_never_from_the_batch(tmp_path):
    saved = stored(statement(tmp_path / "train" / "9.csv", ["13/04/2024"], [1])).conventions
    statement(tmp_path / "new" / "1.csv", ["04/05/2024"], [1])
    statement(tmp_path / "new" / "2.csv", ["04/13/2024"], [1])
    assert read(tmp_path / "new", saved)["date"].to_list() == [date(2024, 5, 4), date(2024, 4, 13)]
    assert stored(tmp_path / "new", Conventions()).unreadable == ("1",)


def portfolio(folder, amounts, categories, header="date,amount,category,balance"):
    for client in range(6):
        rows, balance = [], 0
        for day, (amount, category) in enumerate(zip(amounts, categories, strict=True), 1):
            balance += amount
            rows.append(f"2024-01-{day:02},{amount},{category},{balance if 'balance' in header else ''}\n")
        write(folder / f"{client}.csv", f"{header}\n{''.join(rows)}")
    return folder


def test_a_card_portfolio_is_recognised_stated_and_saved(tmp_path):
    ledger = stored(portfolio(tmp_path / "train", [10, 20, 30, 40, -90], ["groceries"] * 4 + ["repayment"]))
    rows = rows_of(ledger).filter(client_id="1")
    assert rows["amount"].to_list() == [-10, -20, -30, -40, 90]
    assert rows["balance"].to_list() == [-10, -30, -60, -100, -10]
    assert "purchases are positive" in "\n".join(ledger.summary.lines())
    refund = write(tmp_path / "1.csv", "date,amount,category,balance\n2024-02-01,-5,groceries,7\n")
    assert read(refund, ledger.conventions).select("amount", "balance").row(0) == (5, -7)
    assert read(refund)["amount"][0] == -5


def test_a_shop_with_many_credits_is_no_card(tmp_path):
    assert read(portfolio(tmp_path, [10, 20, 30, 40, -90], ["takings"] * 4 + ["stock"]))["amount"][0] == 10


def test_unsigned_amounts_are_refused_until_the_sign_is_set(tmp_path):
    portfolio(tmp_path, [10, 20, 30, 40, 900], ["groceries"] * 4 + ["salary"])
    assert "purchases and income are both positive" in refusal(tmp_path)
    assert read(tmp_path, sign="money_out_positive")["amount"][0] == -10


def test_a_card_export_new_to_the_model_is_read_by_its_own_rows(tmp_path):
    saved = stored(portfolio(tmp_path / "train", [-10, -20, -30, -40, 900], ["groceries"] * 4 + ["salary"])).conventions
    card = write(tmp_path / "1.csv", "date,amount,mcc\n" + "2024-01-31,5,5411\n" * 20)
    assert read(card, saved)["amount"].sum() == -100


def test_a_second_currency_spoils_its_client_alone(tmp_path):
    lines = ["1,5,EUR", "1,6,eur", "2,€7,", "3,8,EUR", "3,9,USD"]
    path = write(tmp_path / "all.csv", "date,client,amount,currency\n" + "".join(f"2024-01-31,{x}\n" for x in lines))
    assert "row 6, column 'currency': 'USD' is in USD, a second currency beside EUR" in refusal(path)
    ledger = stored(path)
    assert ledger.unreadable == ("3",)
    assert "second currency" in refusal(statement(tmp_path / "4.csv", ["2024-01-31"], ["$5"]), ledger.conventions)


def test_all_problems_come_in_one_go_and_their_clients_are_left_out_whole(tmp_path):
    statement(tmp_path / "1.csv", ["2024-01-31"], [1])
    statement(tmp_path / "2.csv", ["2024-01-31", "2024-02-30", "2024-03-01"], [1, 2, "nan"])
    statement(tmp_path / "a" / "2.csv", ["2023-01-31"], [1])
    statement(tmp_path / "3.csv", ["2024-01-31"], [1])
    write(tmp_path / "transactions_3.xls", "<html>")
    ledger = stored(tmp_path)
    with pytest.raises(InputError, match="3 problems in 2 files"):
        ledger.check(False)
    ledger.check(True)
    assert ledger.unreadable == ("2", "3")
    assert rows_of(ledger)["client_id"].to_list() == ["1"]
    assert (ledger.summary.rows_read, ledger.summary.set_aside) == (6, {"of unreadable clients": 5})


@pytest.mark.parametrize("good", ["2024-01.csv", "1.csv"])
def test_a_broken_file_of_unknown_clients_stops_everything(tmp_path, good):
    write(tmp_path / good, "client,date,amount\n1,2024-01-31,1\n")
    write(tmp_path / "2024-02.xlsx", "PK\x03\x04")
    with pytest.raises(InputError, match="Any client may have rows in"):
        stored(tmp_path).check(True)


def test_a_row_of_no_client_spoils_everyone_in_its_file(tmp_path):
    write(tmp_path / "a.csv", "client,date,amount\n1,2024-01-31,1\n,2024-01-31,1\n2,2024-01-31,1\n")
    write(tmp_path / "b.csv", "client,date,amount\n3,2024-01-31,1\n")
    assert stored(tmp_path).unreadable == ("1", "2")


@pytest.mark.parametrize(("bulk", "known"), [("all.csv", True), ("1.csv", False)])
def test_a_broken_file_named_like_a_client_of_a_bulk_file(tmp_path, bulk, known):
    write(tmp_path / bulk, "client,date,amount\n1,2024-01-31,1\n2,2024-01-31,1\n")
    write(tmp_path / "2.xlsx", "PK\x03\x04")
    ledger = stored(tmp_path)
    assert (ledger.summary.problems[0].clients_known, ledger.unreadable) == (known, ("2",) * known)


def test_a_balance_that_purchases_lower_keeps_its_sign(tmp_path):
    path = write(tmp_path / "1.csv", "date,amount,balance\n2024-01-03,5,65\n2024-01-01,10,90\n2024-01-02,20,70\n")
    assert read(path, sign="money_out_positive").select("amount", "balance").row(0) == (-5, 65)


@pytest.mark.parametrize("column", ["category", "description"])
@pytest.mark.parametrize(
    ("often", "seldom", "first"),
    [
        ("retail sales", "x", 10),
        ("x", "rent", 10),
        ("rent", "groceries", 10),
        ("Payment from J. Doe", "x", 10),
        ("Tesco", "PAYMENT - THANK YOU", -10),
        ("groceries", "groceries", -10),
        ("x", "y", None),
    ],
)
def test_mostly_positive_amounts_are_reversed_only_on_evidence(tmp_path, column, often, seldom, first):
    portfolio(tmp_path, [10, 20, 30, 40, -90], [often] * 4 + [seldom], f"date,amount,{column},note")
    if first is None:
        assert "most amounts are positive" in refusal(tmp_path)
    else:
        assert read(tmp_path)["amount"][0] == first

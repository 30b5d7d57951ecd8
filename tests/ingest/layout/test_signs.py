"""A statement's signs come from its own earliest rows, and from what the model saved."""

import random
from datetime import date, timedelta
from itertools import accumulate

import pytest

from tests.ingest.helpers import read, refusal, stored, write
from txscore_core.ingest import read_ledger
from txscore_core.ingest.layout.conventions import Conventions
from txscore_core.settings import InputSettings

HEADER = "date,description,amount"
SHOPS = ["FERN FLORIST", "BEAN CART", "CORNER PANTRY", "PUMP 9"]
PURCHASES = [(SHOPS[day % 4], 7.25 + day) for day in range(26)]
CARD = [*PURCHASES, ("AUTOPAY PAYMENT - THANK YOU", -600)]
ACCOUNT = [("ORBIT PAYROLL", 2150), *((text, -amount) for text, amount in PURCHASES)]
AS_WRITTEN = Conventions(money_out_positive={"amount date description": False, "amount client date description": False})


def lines(rows, start=date(2025, 3, 1), suffix=""):
    return "".join(f"{start + timedelta(day)},{text},{amount}{suffix}\n" for day, (text, amount) in enumerate(rows))


def statement(path, rows, header=HEADER):
    return write(path, f"{header}\n{lines(rows)}")


@pytest.mark.parametrize("saved", [None, Conventions(), AS_WRITTEN])
@pytest.mark.parametrize("others", [0, 20])
def test_a_card_reads_alike_alone_and_beside_accounts_with_its_header(tmp_path, saved, others):
    for client in range(others):
        statement(tmp_path / f"{client}.csv", ACCOUNT)
    statement(tmp_path / "100.csv", CARD)
    statement(tmp_path / "101.csv", PURCHASES)
    ledger = stored(tmp_path, saved)
    rows = ledger.shards[0].read()
    assert ledger.unreadable == ("101",)
    assert rows.filter(client_id="100")["amount", "card"].rows() == [(-amount, True) for _, amount in CARD]
    assert rows.filter(client_id="0")["amount"].to_list() == [amount for _, amount in ACCOUNT] * bool(others)


def test_an_account_among_cards_keeps_its_signs(tmp_path):
    for client in range(6):
        statement(tmp_path / f"{client}.csv", CARD)
    statement(tmp_path / "7.csv", PURCHASES)
    statement(tmp_path / "8.csv", ACCOUNT)
    first = read(tmp_path).sort("client_id", "date").unique("client_id", keep="first", maintain_order=True)
    assert first["amount"].to_list() == [-7.25] * 7 + [2150]


@pytest.mark.parametrize("seed", range(6))
def test_later_rows_and_other_clients_change_no_earlier_sign(tmp_path, seed):
    rng = random.Random(seed)
    pool = [*CARD[-3:], *ACCOUNT[:3], ("SALARY", -900), ("GROCERIES", 30), ("RENT", 500), ("THANK YOU", 80)]
    groceries = [("GROCERIES", 9.5)] * 50
    for number, own in enumerate([CARD, ACCOUNT, groceries, [("SALARY", 900), ("RENT", -500), ("TAX", -9)]]):
        past = f"{HEADER},client\n{lines(own, suffix=',me')}"
        later = lines(rng.choices(rng.sample(pool, 3), k=200), date(2025, 6, 1), ",me")
        others = "".join(lines(rng.choice([CARD, ACCOUNT]), suffix=f",{client}") for client in range(rng.randrange(9)))
        alone = read(write(tmp_path / f"{number}" / "a.csv", past), AS_WRITTEN)
        together = read(write(tmp_path / f"{number}" / "a.csv", past + later + others), AS_WRITTEN)
        assert together.filter(client_id="me").sort("date").head(len(own)).equals(alone.sort("date"))


@pytest.mark.parametrize(
    ("texts", "amounts", "balances", "expected"),
    [
        (["SALARY", "RENT", "SHOP"], [-2400, 900, 100], [3900, 3000, 2900], (-100, 2900, None)),
        (["SHOP", "CAFE", "SHOP"], [-40, -9, -100], [40, 49, 149], (-100, -149, True)),
        (["A", "B", "C", "PAYMENT - THANK YOU"], [40, 9, 100, -50], [40, 49, 149, 99], (50, -99, True)),
        (["A", "B", "C", "D"], [40, 9, 100, -50], [40, 49, 149, 99], (-50, 99, None)),
    ],
)
def test_the_balance_is_money_held_or_else_a_debt(tmp_path, texts, amounts, balances, expected):
    rows = [(text, f"{amount},{balance}") for text, amount, balance in zip(texts, amounts, balances, strict=True)]
    ledger = read_ledger(statement(tmp_path / "1.csv", rows, f"{HEADER},balance"))
    amount, balance, card = ledger["amount", "balance", "card"].row(-1)
    assert (amount, balance, card or None) == expected


def test_a_header_may_show_a_card_or_an_aggregator(tmp_path):
    rows = [(text, f"{amount},x") for text, amount in PURCHASES[:2]]
    assert read(statement(tmp_path / "1.csv", rows, f"{HEADER},Card Member"))["amount"].to_list() == [-7.25, -8.25]
    rows = [("ORBIT", "-2150,USD"), ("INTEREST", "-1,USD")]
    assert read(statement(tmp_path / "1.csv", rows, f"{HEADER},iso_currency_code"))["amount"].to_list() == [2150, 1]


def test_income_among_other_positive_amounts_does_not_vouch_for_them(tmp_path):
    rows = [("ORBIT PAYROLL", 2150), *PURCHASES[:6]]
    assert "most amounts are positive" in refusal(statement(tmp_path / "1.csv", rows))
    assert read(statement(tmp_path / "1.csv", [("Interest", 1), ("Transfer from Jo", 50)] * 9))["amount"].sum() == 459


def test_a_doubt_is_not_cleared_by_later_rows_or_by_a_balance(tmp_path):
    assert "most amounts are positive" in refusal(statement(tmp_path / "1.csv", PURCHASES[:6] + ACCOUNT))
    rows = [*PURCHASES[:4], ("BETALNING", -20), *PURCHASES[4:9]]
    debts = accumulate(amount for _, amount in rows)
    rows = [(text, f"{amount},{debt}") for (text, amount), debt in zip(rows, debts, strict=True)]
    assert "most amounts are positive" in refusal(statement(tmp_path / "1.csv", rows, f"{HEADER},balance"))


def test_later_balances_do_not_turn_the_earlier_ones_round(tmp_path):
    balances = [900, 895, 890, 885, *range(890, 1_000, 5)]
    path = statement(tmp_path / "1.csv", [("SHOP", f"-5,{balance}") for balance in balances], f"{HEADER},balance")
    assert read(path).sort("date")["balance"][:4].to_list() == balances[:4]


def test_signs_reversed_by_the_settings_do_not_make_a_card(tmp_path):
    path = statement(tmp_path / "1.csv", [("ORBIT", -2150), *PURCHASES])
    assert not read_ledger(path, InputSettings(sign="money_out_positive"))["card"].any()

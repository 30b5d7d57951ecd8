import random
from datetime import timedelta

import polars as pl
import pytest

from tests.ingest.helpers import stored, write
from tests.ingest.ledger.statements import account, between, day, export, first_break, ledger_of, with_balances
from txscore_core.errors import worded
from txscore_core.ingest import read_ledger
from txscore_core.ingest.layout.conventions import Conventions
from txscore_core.settings import InputSettings

ROWS = account(1)
BALANCE, IS_BET = pl.col("balance"), pl.col("description") == "LUCKY CASINO"
FIRST_BET = ROWS.select(IS_BET.arg_true().first()).item()
FORMS = {
    "as booked": lambda rows: rows,
    "newest first": lambda rows: rows.reverse(),
    "shuffled": lambda rows: rows.sample(fraction=1, shuffle=True, seed=1),
    "whole balances": lambda rows: rows.with_columns(BALANCE.round()),
    "balances cut to whole ones": lambda rows: rows.with_columns(BALANCE.floor()),
    "balances in tens": lambda rows: rows.with_columns((BALANCE / 10).round() * 10),
    "whole amounts": lambda rows: rows.with_columns(pl.col("amount").round()),
    "the day's closing balance": lambda rows: rows.with_columns(BALANCE.last().over("date")),
    "a balance a day": lambda rows: rows.with_columns(pl.when(pl.col("date").is_last_distinct()).then(BALANCE)),
    "every third balance": lambda rows: rows.with_columns(pl.when(pl.int_range(pl.len()) % 3 == 0).then(BALANCE)),
    "dated before they were booked": lambda rows: rows.with_columns(
        pl.col("date") - pl.duration(days=pl.col("amount").abs().cast(pl.Int64) % 4)
    ).sort("date", maintain_order=True),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_an_honest_statement_adds_up_and_one_without_its_bets_does_not(tmp_path, form):
    honest = ledger_of(tmp_path / "honest", form(ROWS))
    assert (len(honest), first_break(honest)) == (len(ROWS), None)
    shows, _ = first_break(ledger_of(tmp_path / "forged", form(ROWS).filter(~IS_BET)))
    assert timedelta(-3) <= shows - ROWS["date"][FIRST_BET] < timedelta(14)


@pytest.mark.parametrize("seed", range(6))
def test_any_one_deleted_row_is_found_and_the_next_row_named(tmp_path, seed):
    rows = account(seed, 60)
    bets = rows.select((IS_BET & (pl.col("date") > day(20)) & (pl.col("date") < day(55))).arg_true()).to_series()
    gone = random.Random(seed).choice(bets)
    folder = export(tmp_path / "7", pl.concat([rows[:gone], rows[gone + 1 :]]))
    (place,) = stored(folder).summary.breaks
    assert f"row {gone + 2}: on {rows['date'][gone + 1]} the balance is" in worded(place)
    assert "Client 7 gets no PD" in worded(place)
    assert "casino" not in place.lower()


def test_the_size_and_the_way_of_a_break_are_told_but_not_to_prefect(tmp_path):
    rows = with_balances(pl.DataFrame({"date": [*map(day, range(4))], "amount": [900.5, -30.0, -412.25, -8.0]}), 100)
    (place,) = stored(export(tmp_path / "7", rows[[0, 1, 3]])).summary.breaks
    assert "row 4: on 2024-01-04 the balance is 412.25 lower than the transactions explain" in worded(place)
    assert not any(secret in worded(place, withhold=True) for secret in ["412", "2024", "statement", " 7 "])


@pytest.mark.parametrize(("cents", "counts"), [(1, False), (150, False), (1_500, True)])
def test_only_a_material_break_counts(tmp_path, cents, counts):
    rows = ROWS.with_columns(BALANCE - (pl.col("date") >= day(50)) * cents / 100)
    assert bool(first_break(ledger_of(tmp_path / "7", rows))) == counts


def test_many_small_deletions_add_up_to_a_break(tmp_path):
    assert first_break(ledger_of(tmp_path / "7", ROWS.filter(pl.col("description") != "TRAM FARE")))


def test_rows_cut_from_the_end_of_a_statement_show_in_the_next(tmp_path):
    january, rest = between(ROWS, 0, 31), between(ROWS, 31, 120)
    assert not first_break(ledger_of(tmp_path / "honest", january, rest))
    shows, place = first_break(ledger_of(tmp_path / "forged", january[:-3], rest))
    assert (place, shows < day(60)) == ("statement (1).csv, row 2", True)


def test_a_second_account_that_starts_later_is_no_break(tmp_path):
    for number, other in enumerate([account(2, 60, first=45), account(2, 30, first=121, opening=0)]):
        assert not first_break(ledger_of(tmp_path / str(number), ROWS, other))


def stating(rows, opening, closing):
    lines = rows.select("date", "description", "amount").write_csv(include_header=False, line_terminator=",\n")
    first, last = rows["date"][0], rows["date"][-1]
    top = f"date,description,amount,balance\n{first},Opening balance,,{opening}\n"
    return f"{top}{lines}{last},Closing balance,,{closing}\n"


def test_stated_balances_give_running_ones_and_are_checked(tmp_path):
    ends = round(ROWS["balance"][0] - ROWS["amount"][0], 2), ROWS["balance"][-1]
    honest = read_ledger(write(tmp_path / "1.csv", stating(ROWS, *ends)))
    assert honest["balance"].to_list() == ROWS["balance"].to_list()
    assert (first_break(honest), honest["checked"].all()) == (None, True)
    forged = read_ledger(write(tmp_path / "1.csv", stating(ROWS.filter(~IS_BET), *ends)))
    assert first_break(forged)[0] == ROWS.filter(~IS_BET)["date"][-1]


def warehouse(seed):
    rows, draw = account(seed, 40), random.Random(seed)
    return rows.with_columns(balance=pl.Series([draw.randrange(500_000) / 100 for _ in range(len(rows))]))


def portfolio(folder, rows_of):
    folder.mkdir()
    for client in range(12):
        rows_of(client).write_csv(folder / f"{client}.csv")
    return stored(folder)


def test_a_layout_whose_balances_never_add_up_is_not_checked_in_training_or_later(tmp_path):
    trained = portfolio(tmp_path / "train", warehouse)
    assert trained.summary.unreconciled_clients == 0
    assert "so none are checked" in "\n".join(trained.summary.lines())
    rows = warehouse(20)
    later = ledger_of(tmp_path / "7", between(rows, 0, 7), between(rows, 7, 40), saved=trained.conventions)
    assert (first_break(later), later["checked"].any()) == (None, False)
    assert sorted(later["balance"]) == sorted(rows["balance"])


def test_breaking_every_link_is_no_escape_in_a_layout_that_added_up(tmp_path):
    trained = portfolio(tmp_path / "train", lambda client: warehouse(0) if client < 3 else account(client, 40))
    assert trained.summary.unreconciled_clients == 3
    assert first_break(ledger_of(tmp_path / "7", ROWS[::2], saved=trained.conventions))


def test_a_layout_that_is_new_to_the_model_goes_by_its_own_rows(tmp_path):
    extract = ledger_of(tmp_path / "extract", warehouse(3), saved=Conventions())
    assert (first_break(extract), extract["checked"].all()) == (None, False)
    daily_gambler = ROWS.filter(pl.int_range(pl.len()) % 3 != 2)
    assert first_break(ledger_of(tmp_path / "forged", daily_gambler, saved=Conventions()))


def test_leaving_the_balance_out_is_the_way_round_a_column_that_means_something_else(tmp_path):
    settings = InputSettings(columns={"balance": ""})
    assert not first_break(read_ledger(export(tmp_path / "7", warehouse(3)), settings))

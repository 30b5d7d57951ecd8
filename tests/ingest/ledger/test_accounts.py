import random
from datetime import date, timedelta

import pytest

from tests.ingest.helpers import read, rows_of, stored, write

# Day, amount and balance.
CURRENT = [(1, 900, 1_000), (3, -30, 970), (3, 200, 1_170), (6, -70, 1_100), (9, -40, 1_060)]
SAVINGS = [(2, 10, 5_010), (6, 70, 5_080), (8, 3, 5_083)]
TOTALS = {1: 1_000, 2: 6_010, 3: 6_180, 6: 6_180, 8: 6_183, 9: 6_143}


def under(account, rows):
    return [(*row, account) for row in rows]


def balances(folder, *files):
    """The ledger's days and balances, for one client's files."""
    for number, rows in enumerate(files):
        header = "client,date,amount,balance" + ",account" * (len(rows[0]) == 4)
        lines = [",".join(map(str, ["1", date(2023, 12, 31) + timedelta(day), *rest])) for day, *rest in rows[::-1]]
        write(folder / f"{number}.csv", "\n".join([header, *lines]))
    ledger = read(folder).sort("date", "amount", "balance")
    assert rows_of(stored(folder)).equals(ledger)
    return {(day.timetuple().tm_yday, balance) for day, balance in ledger["date", "balance"].rows()}


@pytest.mark.parametrize(
    "files",
    [
        pytest.param([under("A", CURRENT) + under("B", SAVINGS)], id="an account column"),
        pytest.param([CURRENT, SAVINGS], id="a file each"),
        pytest.param([CURRENT[:3], CURRENT[3:], SAVINGS[:1], SAVINGS[1:]], id="two statements each"),
        pytest.param([CURRENT[:4], CURRENT[3:], SAVINGS], id="overlapping exports"),
        pytest.param([under("A", CURRENT[:3]), CURRENT[3:], under("B", SAVINGS)], id="one export unnumbered"),
    ],
)
def test_the_balance_is_the_total_of_the_accounts(tmp_path, files):
    assert balances(tmp_path, *files) == set(TOTALS.items())


def test_an_account_opened_later_changes_no_earlier_balance(tmp_path):
    found = balances(tmp_path, under("A", CURRENT) + under("B", [(20, -8_000, -8_000)]))
    assert found == {*((day, balance) for day, _, balance in CURRENT), (20, -6_940)}


def test_a_missing_statement_does_not_count_an_account_twice(tmp_path):
    assert (9, TOTALS[9]) in balances(tmp_path, CURRENT[:3], CURRENT[4:], SAVINGS)


@pytest.mark.parametrize(
    "files",
    [
        pytest.param([under("card 1", CURRENT[::2]) + under("card 2", CURRENT[1::2])], id="two cards"),
        pytest.param([CURRENT[:1], CURRENT[3:]], id="a gap between statements"),
        pytest.param([CURRENT, [(2, -5, ""), (7, -6, "")]], id="a card without balances"),
    ],
)
def test_one_running_balance_stays_as_written(tmp_path, files):
    assert balances(tmp_path, *files) == {(row[0], row[2] or None) for rows in files for row in rows}


@pytest.mark.parametrize("seed", range(8))
def test_one_account_dealt_into_files_at_random_stays_as_written(tmp_path, seed):
    draw, balance, files = random.Random(seed), 5_000, [[], [], []]
    for day in sorted(draw.choices(range(1, 15), k=30)):
        amount = draw.randint(-900, 600)
        balance += amount
        draw.choice(files).append((day, amount, balance))
    assert balances(tmp_path, *files) == {(day, balance) for rows in files for day, _, balance in rows}

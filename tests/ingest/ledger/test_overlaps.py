import pytest

from tests.ingest.helpers import read, rows_of, statement, stored, write

MONTH = [(day, day) for day in range(1, 29)]


@pytest.mark.parametrize(
    ("exports", "expected"),
    [
        pytest.param([[(1, 5), (1, 5)]], [5, 5], id="two fares in one file"),
        pytest.param([[(1, 5), (1, 5)]] * 3, [5, 5], id="three copies"),
        pytest.param(
            [[(1, 1), (2, 5), (2, 5), (3, 3)], [(4, 4), (3, 3), (2, 5), (2, 5)]],
            [1, 3, 4, 5, 5],
            id="overlap",
        ),
        pytest.param([[(1, 1), (2, 2), (3, 3)], [(2, 2), (3, 3), (3, 7), (4, 4)]], [1, 2, 3, 4, 7], id="cut mid-day"),
        pytest.param([[(1, 1), (2, 5), (3, 3)], [(1, 2), (2, 5), (3, 4)]], [1, 2, 3, 4, 5, 5], id="two accounts"),
        pytest.param([[(1, 1), (2, 5)], [(2, 5), (2, 6), (3, 3)]], [1, 3, 5, 5, 6], id="a split between two fares"),
        pytest.param([MONTH, [*MONTH, (9, 99)]], [*range(1, 29), 99], id="a late booking"),
    ],
)
def test_exports_of_one_client(tmp_path, exports, expected):
    for number, rows in enumerate(exports):
        statement(tmp_path / str(number) / "1.csv", [f"2024-01-{day:02}" for day, _ in rows], [a for _, a in rows])
    ledger = stored(tmp_path)
    assert sorted(rows_of(ledger)["amount"]) == sorted(read(tmp_path)["amount"]) == expected
    assert ledger.summary.rows_used == len(expected)
    assert sum(ledger.summary.set_aside.values()) == sum(map(len, exports)) - len(expected)


def test_the_fuller_copy_stays_and_other_clients_are_no_copies(tmp_path):
    write(tmp_path / "a.csv", "client,date,amount\n1,2024-01-31,5\n")
    write(tmp_path / "b.csv", "client,date,amount,category\n1,2024-01-31,5,fare\n2,2024-01-31,5,fare\n")
    assert sorted(read(tmp_path).select("client_id", "category").rows()) == [("1", "fare"), ("2", "fare")]


def test_equal_fares_with_different_balances_both_count(tmp_path):
    write(tmp_path / "a.csv", "client,date,amount,balance\n1,2024-01-31,-5,20\n")
    write(tmp_path / "b.csv", "client,date,amount,balance\n1,2024-01-31,-5,15\n")
    assert read(tmp_path).height == 2


def test_a_recategorised_export_counts_once_whatever_the_files_order(tmp_path):
    for folder, words in [("one", "xy"), ("other", "yx")]:
        for number, word in enumerate(words):
            lines = "".join(f"2024-01-0{day},{day},{word}\n" for day in range(1, 6))
            write(tmp_path / folder / str(number) / "1.csv", "date,amount,category\n" + lines)
    one, other = (sorted(read(tmp_path / folder).rows()) for folder in ["one", "other"])
    assert (len(one), one) == (5, other)


@pytest.mark.parametrize(
    ("column", "values", "count"),
    [
        ("Balance", [1_000, 50], 12),
        ("Balance", [50.25, 50], 6),
        ("Account", ["A", "B"], 12),
        ("Account ID", ["GB00 1234 5678", "****5678"], 6),
    ],
)
def test_two_accounts_with_the_same_fees_both_count(tmp_path, column, values, count):
    for name, value in zip("ab", values, strict=True):
        lines = "".join(f"1,2024-0{month}-01,-5,{value}\n" for month in range(1, 7))
        write(tmp_path / f"{name}.csv", f"client,date,amount,{column}\n{lines}")
    assert read(tmp_path).height == stored(tmp_path).summary.rows_used == count

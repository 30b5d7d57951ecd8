"""Whatever rows parsing lets through, putting them together never stops the batch."""

import random

import polars as pl
import pytest

from tests.ingest.ledger.statements import account, day, first_break, ledger_of
from txscore_core.ingest.ledger import accounts, overlaps
from txscore_core.ingest.ledger.combining import combine
from txscore_core.ingest.ledger.rows import ROWS
from txscore_core.ingest.ledger.screening import screen
from txscore_core.ingest.ledger.sources import describe_files
from txscore_core.schema import LARGEST_AMOUNT, LEDGER

MONEY = [0.0, 0.01, 5.0, -5.0, 100.0, -250.0, 9.9e11, -9.9e11]


def odd_rows(draw, clients):
    records = []
    for file in range(4 * clients):
        client, has_balances, rows = str(draw.randrange(clients)), draw.random(), draw.choice([1, 1, 2, 5, 30])
        for row in range(rows):
            stated = draw.choice(["opening", "closing"]) if draw.random() < 0.15 else None
            failed = draw.random() < 0.1
            records.append(
                {
                    "file": file,
                    "row": row,
                    "client_id": client,
                    "date": day(draw.choice([0, 0, 1, 2, 3, 20, 40, 90, 9_000])),
                    "amount": 0.0 if stated or failed else draw.choice(MONEY),
                    "balance": draw.choice(MONEY) if draw.random() < 2 * has_balances - 0.5 else None,
                    "description": draw.choice([None, "", "*", "a", "a b"]),
                    "account": draw.choice([None, None, None, "1", "xx0001"]),
                    "stated": stated,
                    "failed": failed,
                }
            )
    return pl.DataFrame(records, ROWS)


@pytest.mark.parametrize(("seed", "clients"), [(0, 150), *((seed, 1) for seed in range(1, 6))])
def test_odd_rows_give_a_ledger_that_accounts_for_each(seed, clients):
    draw = random.Random(seed)
    rows, paths = odd_rows(draw, clients), [f"/{file}.csv" for file in range(4 * clients)]
    files = describe_files(paths, {file: draw.choice("abc") for file in range(len(paths))}, {"a": True, "b": False})
    ledger, copies, _ = combine(rows, files)
    assert ledger.schema == LEDGER
    assert len(ledger) + copies == rows["stated"].null_count() == screen(rows, files)["rows"].sum()
    assert not (ledger["balance"].abs() > LARGEST_AMOUNT).any()


def test_a_statement_with_no_transactions():
    rows = odd_rows(random.Random(0), 1).with_columns(stated=pl.lit("closing", ROWS["stated"]))
    assert combine(rows, describe_files(["/7.ofx"] * 4, {}, {})).ledger.is_empty()


@pytest.mark.parametrize("balances", [True, False])
def test_more_accounts_than_the_limit_get_no_pd(tmp_path, monkeypatch, balances):
    files = [account(1, 5, opening=1_000 * n).with_columns(account=pl.lit(f"440{n}")) for n in range(1, 6)]
    files = [rows.drop([] if balances else ["balance"]) for rows in files]
    assert not first_break(ledger_of(tmp_path / "7", *files))
    monkeypatch.setattr(accounts if balances else overlaps, "MAX_ACCOUNTS", 3)
    assert first_break(ledger_of(tmp_path / "7", *files))

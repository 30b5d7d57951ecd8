"""One account's statements, in formats that state opening and closing balances."""

import random
from dataclasses import replace
from datetime import date, timedelta

import pytest

from tests.ingest.formats import writers
from tests.ingest.helpers import write
from txscore_core.ingest import read_ledger

ACCOUNT = writers.random_account(random.Random(1), rows=90, first=date(2024, 1, 1), days=120)
FORMATS = {"ofx": writers.ofx, "xml": writers.camt, "sta": writers.mt940, "csv": writers.csv}


def statement(first, end):
    first, end = (ACCOUNT.first + timedelta(days) for days in (first, end))
    opening = ACCOUNT.opening + sum(cents for day, cents, _ in ACCOUNT.rows if day < first)
    rows = [row for row in ACCOUNT.rows if first <= row[0] < end]
    return replace(ACCOUNT, opening=opening, first=first, last=end - timedelta(1), rows=rows)


def ledger_of(folder, *statements):
    for number, (suffix, account) in enumerate(statements):
        write(folder / "7" / f"statement ({number}).{suffix}", FORMATS[suffix]([account]))
    return read_ledger(folder)


@pytest.mark.parametrize("suffixes", [("csv", "ofx", "xml"), ("sta", "csv", "ofx"), ("xml", "sta", "sta")])
def test_overlapping_statements_in_several_formats_count_once(tmp_path, suffixes):
    ledger = ledger_of(tmp_path, *zip(suffixes, [statement(0, 60), statement(30, 90), statement(90, 120)], strict=True))
    found = sorted((day, round(100 * amount)) for day, amount in ledger["date", "amount"].rows())
    assert found == sorted(row[:2] for row in ACCOUNT.rows)
    assert ledger["unreconciled"].count() == ledger["unobserved_days"].count() == 0
    assert ACCOUNT.closing / 100 in ledger.filter(date=ACCOUNT.rows[-1][0])["balance"]


@pytest.mark.parametrize("suffix", ["ofx", "xml", "sta"])
def test_a_missing_statement_is_unobserved_and_a_missing_row_is_a_break(tmp_path, suffix):
    first, second = statement(0, 40), statement(40, 80)
    gap = ledger_of(tmp_path / "gap", (suffix, first), (suffix, statement(80, 120)))
    assert (gap["unobserved_days"].count(), gap["unreconciled"].count()) == (1, 0)
    largest = min(second.rows, key=lambda row: row[1])
    # It keeps its closing balance, and so its opening one no longer meets the first statement.
    forged = replace(second, opening=second.opening + largest[1], rows=[row for row in second.rows if row != largest])
    assert ledger_of(tmp_path / "cut", (suffix, first), (suffix, forged))["unreconciled"].count() == 1

import random
from dataclasses import replace
from datetime import timedelta

import polars as pl
import pytest

from tests.ingest.formats.writers import csv, mt940, ofx, random_account
from tests.ingest.helpers import stored, write
from txscore_core.ingest import read_ledger
from txscore_core.ingest.own_outputs import LEDGER_COLUMNS
from txscore_core.tables import TABLE_SUFFIXES, write_table


@pytest.fixture(scope="module")
def ledger(tmp_path_factory):
    """Two accounts of one client; a card; a row that was deleted; missing months; and a failed payment."""
    folder, generator = tmp_path_factory.mktemp("statements"), random.Random(1)
    first = random_account(generator)
    later = replace(random_account(generator, first=first.last + timedelta(90)), number=first.number)
    write(folder / "1_current.csv", csv([first]))
    write(folder / "1_savings.sta", mt940([random_account(generator, first=first.first + timedelta(9))]))
    write(folder / "2.ofx", ofx([random_account(generator, card=True)]))
    write(folder / "3.csv", "".join(line for line in csv([first]).splitlines(True) if "ACME" not in line))
    write(folder / "4.sta", mt940([first, later]))
    write(folder / "5.csv", "date,amount,status,description\n2024-01-31,-5,failed,=RENT\n2024-01-31,-6,booked,TEA\n")
    found = read_ledger(folder)
    assert all(found[name].count() for name in ("account", "card", "failed", "unreconciled", "unobserved_days"))
    return found.with_columns(pl.col("balance").round(2)).sort(pl.all())  # Excel keeps 16 digits.


@pytest.mark.parametrize("suffixes", [*([suffix] for suffix in TABLE_SUFFIXES), [".csv", ".parquet"]])
def test_an_exported_ledger_reads_back_as_it_was(tmp_path, ledger, suffixes):
    described = ledger.with_columns(payee=pl.lit("SHOP"), role=pl.lit("ordinary"), spending_group=pl.lit("fuel"))
    for suffix in suffixes:
        write_table(described.select(*LEDGER_COLUMNS, pl.exclude(LEDGER_COLUMNS)), tmp_path / f"ledger{suffix}")
    for found in [read_ledger(tmp_path), pl.concat(shard.read() for shard in stored(tmp_path).shards)]:
        assert found.sort(pl.all()).rows() == ledger.rows()

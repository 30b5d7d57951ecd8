"""The ledger before a day depends on nothing but that client's rows before it."""

import random

import polars as pl
import pytest

from tests.ingest.helpers import stored
from tests.ingest.ledger.statements import account, between, day, export, ledger_of
from txscore_core.ingest import read_ledger
from txscore_core.settings import InputSettings

DAYS, DATE = 150, pl.col("date")


def draw_exports(draw, seed, *, honest=False):
    """One to three accounts, each cut into exports that meet, overlap, repeat or leave a gap. Also the true rows."""
    files, true = [], []
    for number in range(draw.choice([1, 2, 2, 3])):
        first = draw.choice([0, 0, draw.randrange(60)])
        rows = account(10 * seed + number, DAYS - first, first=first, busy=draw.choice([0.3, 0.8, 2]))
        true.append(rows)
        rows = rows.with_columns(account=pl.lit(f"4400{number}")) if draw.random() < 0.3 else rows
        rows = rows.drop("balance") if draw.random() < 0.3 else rows
        if not honest and draw.random() < 0.3:
            rows = rows.filter((pl.col("description") != "LUCKY CASINO") | (day(draw.randrange(DAYS)) > DATE))
        if not honest and draw.random() < 0.25:  # As a card lists them.
            rows = rows.with_columns(-pl.col("^amount|balance$"))
        cuts = sorted(draw.sample(range(len(rows)), draw.randrange(4)))
        for start, end in zip([0, *cuts], [*cuts, len(rows)], strict=True):
            start = draw.choice([start, max(0, start - draw.randrange(5, 40)), start if honest else start + 35])
            part = rows[start:end] if start < end else rows.clear()
            files += [part.reverse() if draw.random() < 0.4 else part] * draw.choice([1, 1, 2]) * bool(len(part))
    return files, true


def with_other_later_rows(draw, rows, as_of):
    """Some later rows go, some change, and new ones come."""
    past, later = rows.filter(as_of > DATE), rows.filter(as_of <= DATE)
    new = account(draw.randrange(1_000), draw.randrange(5, 60), first=(as_of - day(0)).days, busy=3)
    new = new.with_columns(pl.col("amount") * draw.choice([1, -1]), account=pl.lit(draw.choice(["44000", "9"])))
    later = pl.concat([later.sample(fraction=draw.random(), seed=1), new.select(rows.columns)])[: draw.choice([0, 999])]
    return pl.concat([later, past] if rows["date"][0] > rows["date"][-1] else [past, later])


def past_of(ledger, as_of):
    """Later rows move a break's row number in a file that lists the newest first."""
    past = ledger.filter(as_of > DATE, client_id="7").with_columns(pl.col("unreconciled").is_not_null())
    return past.sort(pl.all())


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    for client in range(6):
        export(folder / str(client), account(client, 40), account(client + 9, 40).drop("balance"))
    return stored(folder).conventions


@pytest.mark.parametrize("seed", range(12))
def test_later_rows_and_other_clients_change_nothing(tmp_path, saved, seed):
    draw = random.Random(seed)
    files, _ = draw_exports(draw, seed)
    as_of = day(draw.randrange(70, DAYS))
    alone = ledger_of(tmp_path / "alone" / "7", *files, saved=saved)
    changed = [with_other_later_rows(draw, rows, as_of) for rows in files]
    export(tmp_path / "batch" / "7", *(rows for rows in changed if len(rows)))
    for other in range(draw.randrange(3)):
        export(tmp_path / "batch" / str(other), *draw_exports(draw, seed + other)[0])
    in_batch = pl.concat(shard.read() for shard in stored(tmp_path / "batch", saved).shards)
    assert past_of(in_batch, as_of).rows() == past_of(alone, as_of).rows()


@pytest.mark.parametrize("seed", range(12))
def test_honest_exports_give_each_transaction_once_and_the_true_total(tmp_path, seed):
    files, true = draw_exports(random.Random(seed), seed, honest=True)
    ledger = ledger_of(tmp_path / "7", *files)
    assert sorted(ledger["date", "amount"].rows()) == sorted(pl.concat(true)["date", "amount"].rows())
    assert ledger["unreconciled"].count() == 0
    if all("balance" in rows for rows in files):
        last = ledger.filter(DATE.max() == DATE)["balance"].round(2)
        assert round(sum(rows["balance"][-1] for rows in true), 2) in last


def test_exports_that_differ_only_later_share_their_past(tmp_path):
    rows, other = (account(seed).drop("balance") for seed in (1, 2))
    export(tmp_path / "7", rows, pl.concat([between(rows, 20, 60), between(other, 60, 120)]))
    ledger = read_ledger(tmp_path, InputSettings()).filter(day(60) > DATE)
    assert sorted(ledger["amount"]) == sorted(between(rows, 0, 60)["amount"])

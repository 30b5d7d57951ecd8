"""The ledger before a day depends on nothing but that client's rows before it."""

import random

import polars as pl
import pytest

from tests.ingest.helpers import stored
from tests.ingest.ledger.statements import account, between, day, export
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
        # Without balances, a cut between two equal fares cannot be told from an overlap of one row.
        places = rows.select((pl.col("description") != "TRAM FARE").arg_true()).to_series().to_list()
        cuts = sorted(draw.sample(places, draw.randrange(4)))
        for start, end in zip([0, *cuts], [*cuts, len(rows)], strict=True):
            start = draw.choice([start, max(0, start - draw.randrange(5, 40)), start if honest else start + 35])
            part = rows[start:end] if start < end else rows.clear()
            files += [part.reverse() if draw.random() < 0.4 else part] * draw.choice([1, 1, 2]) * bool(len(part))
    return files, true


def with_other_later_rows(draw, rows, as_of, sign=1):
    """Some later rows go, some change, and new ones come."""
    past, later = rows.filter(as_of > DATE), rows.filter(as_of <= DATE)
    new = account(draw.randrange(1_000), draw.randrange(5, 60), first=(as_of - day(0)).days, busy=3)
    new = new.with_columns(pl.col("amount") * sign, account=pl.lit(draw.choice(["44000", "9"])))
    later = pl.concat([later.sample(fraction=draw.random(), seed=1), new.select(rows.columns)])[: draw.choice([0, 999])]
    return pl.concat([later, past] if rows["date"][0] > rows["date"][-1] else [past, later])


def by_client(folder, saved=None):
    ledger = stored(folder, saved)
    assert not ledger.unreadable
    rows = pl.concat(shard.read() for shard in ledger.shards)
    return {int(client): own for (client,), own in rows.partition_by("client_id", as_dict=True).items()}


def past_of(ledger, as_of):
    """Later rows move a break's row number in a file that lists the newest first."""
    return ledger.filter(as_of > DATE).with_columns(pl.col("unreconciled").is_not_null()).sort(pl.all()).rows()


def assert_the_past_is_unmoved(folder, saved, exports, signs):
    """The second batch has other later rows, half of the first one's clients, and some new ones."""
    draw = random.Random(0)
    as_of = {client: day(draw.randrange(70, DAYS)) for client in exports if client % 2}
    for client, files in exports.items():
        export(folder / "one" / str(client), *files)
        if client in as_of:
            changed = [with_other_later_rows(draw, rows, as_of[client], draw.choice(signs)) for rows in files]
            export(folder / "other" / str(client), *(rows for rows in changed if len(rows)))
        else:
            export(folder / "other" / str(1_000 + client), account(client, 30).drop(["balance"] * (client % 4 // 2)))
    one, other = by_client(folder / "one", saved), by_client(folder / "other", saved)
    for client, date in as_of.items():
        assert past_of(one[client], date) == past_of(other[client], date), client
    return one


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    for client in range(6):
        export(folder / str(client), account(client, 40), account(client + 9, 40).drop("balance"))
    return stored(folder).conventions


def test_later_rows_and_other_clients_change_no_overlap_account_gap_or_break(tmp_path, saved):
    exports = {seed: draw_exports(random.Random(seed), seed)[0] for seed in range(40)}
    found = pl.concat(assert_the_past_is_unmoved(tmp_path, saved, exports, [1]).values())
    assert all(found[name].count() for name in ["unreconciled", "unobserved_days", "account"])


def test_later_rows_and_other_clients_change_no_sign(tmp_path, saved):
    accounts = {seed: account(seed, DAYS).drop(["balance"] * (seed % 3 == 0)) for seed in range(24)}
    words = {
        "ORBIT TOOLS PAYROLL": "PAYMENT - THANK YOU",
        "MAPLE LETTINGS": "GROCERIES",
        "CORNER PANTRY": "SUPERMARKET",
    }
    as_a_card_lists_them = [-pl.col("^amount|balance$"), pl.col("description").replace(words)]
    exports = {
        seed: [rows.with_columns(as_a_card_lists_them) if seed > 11 else rows] for seed, rows in accounts.items()
    }
    found = assert_the_past_is_unmoved(tmp_path, saved, exports, [1, -1])
    assert all(sorted(found[seed]["amount"]) == sorted(rows["amount"]) for seed, rows in accounts.items())


def test_honest_exports_give_each_transaction_once_and_the_true_total(tmp_path):
    drawn = {seed: draw_exports(random.Random(seed), seed, honest=True) for seed in range(30)}
    for seed, (files, _) in drawn.items():
        export(tmp_path / str(seed), *files)
    for seed, ledger in by_client(tmp_path).items():
        files, true = drawn[seed]
        assert sorted(ledger["date", "amount"].rows()) == sorted(pl.concat(true)["date", "amount"].rows()), seed
        assert ledger["unreconciled"].count() == 0, seed
        if all("balance" in rows for rows in files):
            last = ledger.filter(DATE.max() == DATE)["balance"].round(2)
            assert round(sum(rows["balance"][-1] for rows in true), 2) in last, seed


def test_exports_that_differ_only_later_share_their_past(tmp_path):
    rows, other = (account(seed).drop("balance") for seed in (1, 2))
    export(tmp_path / "7", rows, pl.concat([between(rows, 20, 60), between(other, 60, 120)]))
    ledger = read_ledger(tmp_path, InputSettings()).filter(day(60) > DATE)
    assert sorted(ledger["amount"]) == sorted(between(rows, 0, 60)["amount"])

"""The same transactions give the same ledger in every format."""

import random

import polars as pl
import pytest

from tests.ingest.formats.pdf_writer import pdf
from tests.ingest.formats.writers import WRITERS, csv, random_account
from tests.ingest.helpers import write
from txscore_core.ingest import read_ledger

COMPARED = ["client_id", "date", "amount", "description", "unreconciled", "unobserved_days"]


def portfolio(card):
    generator = random.Random(7)
    clients = {str(client): [random_account(generator, card=card)] for client in range(1, 5)}
    clients["4"].append(random_account(generator, first=clients["4"][0].first, card=card))
    return clients


def ledger(folder, clients, suffix, writer, encoding="utf-8"):
    for client, accounts in clients.items():
        content, path = writer(accounts), write(folder / f"{client}.{suffix}", "")
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return read_ledger(folder)


def closing_balances(found):
    return found.group_by("client_id").agg(pl.col("balance").filter(pl.col("date") == pl.col("date").max()).round(2))


@pytest.mark.parametrize(("name", "writer"), [*WRITERS.items(), ("a.pdf", pdf)], ids=[*WRITERS, "pdf"])
def test_accounts_read_as_they_do_from_csv(tmp_path, name, writer):
    clients = portfolio(card=False)
    found = ledger(tmp_path / "other", clients, name.partition(".")[2], writer)
    expected = ledger(tmp_path / "csv", clients, "csv", csv)
    assert found.select(COMPARED).sort(pl.all()).equals(expected.select(COMPARED).sort(pl.all()))
    assert round(found["amount"].sum() * 100) == sum(one.closing - one.opening for x in clients.values() for one in x)
    for client, balances in closing_balances(found).iter_rows():
        assert sum(account.closing for account in clients[client]) / 100 in balances


@pytest.mark.parametrize("name", ["sgml.ofx", "plaid.json", "truelayer.json", "a.pdf"])
def test_a_cards_purchases_are_money_out_and_its_balance_a_debt(tmp_path, name):
    (account,) = portfolio(card=True)["1"]
    found = ledger(tmp_path, {"1": [account]}, name.partition(".")[2], WRITERS.get(name, pdf))
    assert sorted(found["amount"]) == sorted(cents / 100 for _, cents, _ in account.rows)
    assert found["card"].all()
    assert account.closing / 100 in closing_balances(found)["balance"][0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["sgml.ofx", "v2.xml", "mt940.sta", "uk.json"])
def test_neither_the_encoding_nor_the_files_ending_matters(tmp_path, name, encoding):
    clients = {"1": portfolio(card=False)["1"]}
    found = ledger(tmp_path, clients, "txt", WRITERS[name], encoding)
    assert sorted(found["description"]) == sorted(text for *_, text in clients["1"][0].rows)


def test_one_account_in_several_formats_counts_once(tmp_path):
    accounts = portfolio(card=False)["1"]
    for name, writer in [("1.csv", csv), ("1.ofx", WRITERS["sgml.ofx"]), ("1.sta", WRITERS["mt940.sta"])]:
        write(tmp_path / name, writer(accounts))
    assert sorted(read_ledger(tmp_path)["amount"]) == sorted(cents / 100 for _, cents, _ in accounts[0].rows)

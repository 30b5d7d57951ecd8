import pickle

import polars as pl
import pytest

from tests.ingest.helpers import ingested, read, rows_of, statement, write
from txscore_core.errors import InputError
from txscore_core.ingest import batches, pipeline
from txscore_core.ingest.batches import list_files, parse_batch
from txscore_core.ingest.ledger import stored
from txscore_core.keys import InputFile
from txscore_core.outcomes.pipeline import applications_of, read_applications
from txscore_core.settings import InputSettings
from txscore_core.store import DiskStore

SETTINGS = InputSettings()


@pytest.fixture
def folder(tmp_path):
    for client in range(12):
        statement(tmp_path / "in" / f"{client}.csv", ["2024-01-31", "2024-02-01"], [client, -1])
    return tmp_path / "in"


@pytest.fixture
def store(tmp_path):
    return DiskStore(tmp_path / "store")


def test_a_second_run_parses_nothing(store, folder):
    first = ingested(store, folder, SETTINGS)
    assert not list_files(store, folder, SETTINGS).to_parse
    second = ingested(store, folder, SETTINGS)
    assert (first.reused, second.reused, second.key) == (False, True, first.key)
    assert list_files(store, folder, InputSettings(decimal=",")).stored == ()


def test_only_new_and_changed_files_are_parsed(store, folder, tmp_path):
    before = ingested(store, folder, SETTINGS)
    changed = [statement(folder / name, ["2024-03-01"], [77]) for name in ["3.csv", "new.csv"]]
    (folder / "5.csv").unlink()
    assert [batch.paths for batch in list_files(store, folder, SETTINGS).to_parse] == [tuple(map(str, changed))]
    after, fresh = ingested(store, folder, SETTINGS), ingested(DiskStore(tmp_path / "other"), folder, SETTINGS)
    assert rows_of(after).equals(read(folder).sort(pl.all()))
    assert (after.key, after.summary) == (fresh.key, fresh.summary)
    assert after.key != before.key


def test_a_reused_file_follows_new_evidence(store, tmp_path):
    statement(tmp_path / "in" / "1.csv", ["04/05/2024"], [1])
    for other, month in [("13/04/2024", 5), ("04/13/2024", 4)]:
        statement(tmp_path / "in" / "2.csv", [other], [1])
        assert rows_of(ingested(store, tmp_path / "in", SETTINGS))["date"][0].month == month


@pytest.mark.parametrize("name", ["rows.parquet", "index.json", "notes.parquet", "ledger.json"])
def test_a_damaged_artifact_is_made_again(store, folder, name):
    expected = rows_of(ingested(store, folder, SETTINGS))
    (path,) = store.root.glob(f"*/*/{name}")
    path.write_bytes(path.read_bytes()[:20])
    assert rows_of(ingested(store, folder, SETTINGS)).equals(expected)


def test_shards_hold_whole_clients_and_share_out_the_applications(store, folder, monkeypatch):
    monkeypatch.setattr(pipeline, "SHARD_ROWS", 5)
    monkeypatch.setattr(batches, "BATCH_FILES", 5)
    write(folder / "more.csv", "client;date;amount\n" + "".join(f"{n};2023-01-31;1\n" for n in range(12)))
    ledger = pickle.loads(pickle.dumps(ingested(store, folder, SETTINGS)))
    write(listed := folder.with_name("applications.csv"), "\n".join(["client_id", *map(str, range(12)), "no rows"]))
    applications = read_applications(store, InputFile(listed), SETTINGS, False, (), (), None)
    selected = [set(applications_of(shard, applications)["client_id"]) for shard in ledger.shards]
    assert len(ledger.shards) == len({shard.key for shard in ledger.shards}) == 8
    assert sum(map(len, selected)) == 13
    for shard, clients in zip(ledger.shards, selected, strict=True):
        assert dict(shard.read()["client_id"].value_counts().rows()) == dict.fromkeys(clients - {"no rows"}, 3)
    assert rows_of(ledger).equals(read(folder).sort(pl.all()))


def test_a_file_that_changes_after_planning_is_never_stored_under_its_old_key(store, folder):
    (batch,) = list_files(store, folder, SETTINGS).to_parse
    statement(folder / "3.csv", ["2024-03-01"], [77])
    with pytest.raises(InputError, match="changed while it was being read"):
        parse_batch(store, batch)


def test_no_readable_file_is_an_error(store, tmp_path):
    with pytest.raises(InputError, match="found no amount column"):
        ingested(store, write(tmp_path / "1.csv", "date,category\n"), SETTINGS)


def test_many_parts_are_merged_so_that_a_shard_opens_few(store, folder, monkeypatch):
    monkeypatch.setattr(pipeline, "SHARD_ROWS", 5)
    monkeypatch.setattr(batches, "BATCH_FILES", 1)
    monkeypatch.setattr(stored, "MOST_OPENED", 3)
    write(folder / "more.csv", "client;date;amount;balance\n" + "".join(f"{n};2023-01-31;1;5\n" for n in range(12)))
    ledger, opened, peek = ingested(store, folder, SETTINGS), [], DiskStore.peek
    assert rows_of(ledger).equals(read(folder).sort(pl.all()))
    monkeypatch.setattr(DiskStore, "peek", lambda *arguments: opened.append(arguments) or peek(*arguments))
    ledger.shards[3].read()
    assert len(opened) <= 6 < len(list(folder.iterdir()))
    store.peek(*opened[0][1:]).folder.joinpath("rows.parquet").write_bytes(b"")
    assert rows_of(ingested(store, folder, SETTINGS)).equals(read(folder).sort(pl.all()))

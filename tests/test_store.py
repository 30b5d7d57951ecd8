import os
import shutil
import stat
import time
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from txscore_core import keys
from txscore_core.keys import content_key
from txscore_core.pruning import DAY, in_use, prune, usage
from txscore_core.settings import Settings
from txscore_core.store import DiskStore, step

TABLE = pl.DataFrame({"a": range(1_000)})


@pytest.fixture
def store(tmp_path):
    return DiskStore(tmp_path / "store[1]")


@step
def table(inputs):
    return {"table.parquet": TABLE, "note.txt": "é"}


def stored(store, inputs="inputs"):
    return table(store, inputs)


def age(artifact, days):
    os.utime(artifact.folder, (time.time() - days * DAY,) * 2)


def test_a_result_is_computed_once(store):
    calls = []

    @step
    def counted():
        calls.append(None)
        return {"table.parquet": TABLE, "note.txt": "é"}

    first, second = counted(store), counted(store)
    assert len(calls) == 1
    assert (first.reused, second.reused) == (False, True)
    assert second.frame("table.parquet").equals(TABLE)
    assert second.text("note.txt") == "é"


def test_keys_follow_settings_and_upstream_results_but_not_reuse(store):
    assert content_key(Settings()) != content_key(Settings(seed=1))
    assert content_key(stored(store)) == content_key(stored(store)) != content_key(stored(store, "other"))


@pytest.mark.parametrize(
    ("edited", "stale"),
    [
        ("reports/templates/style.css", {"reports"}),
        ("training/pipeline.py", {"training", "reports"}),
        ("categories/roles.toml", {"features", "training", "reports"}),
        ("settings/input.py", {"ingest", "features", "training", "reports"}),
    ],
)
def test_an_edit_changes_the_keys_of_the_steps_that_could_see_it(tmp_path, monkeypatch, edited, stale):
    def code_keys():
        keys.code_key.cache_clear(), keys._part.cache_clear()
        return {(part, keys.code_key(f"txscore_core.{part}")) for part in ("ingest", "features", "training", "reports")}

    with monkeypatch.context() as patch:
        patch.setattr(keys, "CORE", shutil.copytree(keys.CORE, tmp_path / "core"))
        with (keys.CORE / edited).open("a") as file:
            file.write("\n")
        after = code_keys()
    assert {part for part, _ in after - code_keys()} == stale


@pytest.mark.parametrize("name", ["table.parquet", "manifest.json"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(path.read_bytes()[:-9]),
        lambda path: path.write_bytes(path.read_bytes().replace(b"a", b"b", 1)),
        *(lambda path, text=text: path.write_text(text) for text in ("[]", "{}", "null")),
    ],
    ids=["deleted", "truncated", "changed", "list", "empty", "null"],
)
def test_a_damaged_result_is_computed_again(store, name, damage):
    damage(stored(store).folder / name)
    again = stored(store)
    assert not again.reused
    assert again.frame("table.parquet").equals(TABLE)


def test_a_failed_write_leaves_nothing(store):
    with pytest.raises(ValueError, match="pickle"):
        store.put("step", "key", {"table.parquet": TABLE, "bad": object()})
    assert not list(store.root.rglob("*.parquet"))


def test_writers_of_one_key_all_succeed(store):
    with ThreadPoolExecutor(8) as pool:
        tables = list(pool.map(lambda _: stored(store).frame("table.parquet"), range(16)))
    assert all(table.equals(TABLE) for table in tables)


def test_the_store_is_private(store):
    stored(store)
    assert stat.S_IMODE(store.root.stat().st_mode) == 0o700


def test_pruning_goes_by_last_use(store):
    old, used_again, young = (stored(store, name) for name in "abc")
    age(old, 40), age(used_again, 40), age(young, 20)
    stored(store, "b")
    assert [(step.step, step.artifacts, round(step.oldest_days)) for step in usage(store)] == [("table", 3, 40)]
    assert prune(store, 30) == 1
    assert [artifact.folder.exists() for artifact in (old, used_again, young)] == [False, True, True]


def test_pruning_spares_what_a_run_in_progress_uses(store):
    idle, shared = stored(store, "idle"), stored(store, "shared")
    age(idle, 1), age(shared, 1)
    with in_use(store, max_age_days=30):
        stored(store, "shared"), stored(store, "new")
        assert prune(store, 0) == 1
        assert not idle.folder.exists()
    assert prune(store, 0) == 2


def test_each_run_applies_the_age_limit_and_clears_what_killed_runs_left(store):
    age(old := stored(store), 31)
    (abandoned := store.folder("unfinished") / "draft").mkdir()
    (store.folder("locks") / "1-dead.lease").touch()
    with in_use(store, max_age_days=30):
        assert old.folder.exists()
    assert not old.folder.exists()
    assert not abandoned.exists()


def test_storing_a_result_again_counts_as_a_use(store):
    age(first := store.put("step", "key", {"a.txt": "a"}), 40)
    with in_use(store, max_age_days=30):
        store.put("step", "key", {"a.txt": "a"})
        assert prune(store, 0) == 0
    assert first.text("a.txt") == "a"

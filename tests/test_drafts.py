import os
import signal
import subprocess
import sys
from itertools import count

import pytest

from txscore_core.drafts import clear_abandoned_drafts, drafting

# Overwrites a folder, and kills itself just before its Nth step on the file system.
OVERWRITE = """
import os, signal, sys
from pathlib import Path
from txscore_core import drafts

steps = iter(range(int(sys.argv[2])))
def count(event, _):
    if event in ("os.rename", "os.remove", "os.rmdir", "ctypes.dlsym") and next(steps, None) is None:
        os.kill(os.getpid(), signal.SIGKILL)
if sys.argv[3] == "False":
    drafts._exchange = lambda *_: False
with drafts.drafting(Path(sys.argv[1])) as draft:
    draft.mkdir()
    for name in "ab":
        (draft / name).write_text("new")
    sys.addaudithook(count)
"""


def write_folder(target, text):
    with drafting(target) as draft:
        draft.mkdir()
        for name in "ab":
            (draft / name).write_text(text)


@pytest.mark.parametrize("can_exchange", [True, False])
def test_a_kill_at_any_step_of_an_overwrite_leaves_a_whole_folder(tmp_path, can_exchange):
    model, seen = tmp_path / "model", set()
    for step in count():
        write_folder(model, "old")
        ended = subprocess.run([sys.executable, "-c", OVERWRITE, model, str(step), str(can_exchange)], check=False)
        assert ended.returncode in (0, -signal.SIGKILL)
        assert model.is_dir() or not can_exchange
        clear_abandoned_drafts(tmp_path)
        assert list(tmp_path.iterdir()) == [model]
        seen.add(tuple(path.read_text() for path in model.iterdir()))
        if not ended.returncode:
            break
    assert seen == {("old", "old"), ("new", "new")}


def test_a_folder_that_was_moved_aside_is_kept_if_its_name_has_been_taken(tmp_path):
    with subprocess.Popen(["true"]) as ended:
        scratch = tmp_path / f".txscore-draft-{ended.pid}-x"
    for folder in [scratch / "model.replaced", scratch / "model", tmp_path / "model"]:
        write_folder(folder, folder.name)
    clear_abandoned_drafts(tmp_path)
    assert (scratch / "model.replaced" / "a").read_text() == "model.replaced"


def test_the_draft_of_a_running_command_is_left_alone(tmp_path):
    with drafting(tmp_path / "a") as draft:
        draft.write_text("kept")
        clear_abandoned_drafts(tmp_path)
    assert (tmp_path / "a").read_text() == "kept"


def test_an_output_is_private_even_where_the_earlier_one_was_not(tmp_path):
    (model := tmp_path / "model").mkdir(mode=0o755)
    write_folder(model, "new")
    assert [path.stat().st_mode & 0o777 for path in [model, *model.iterdir()]] == [0o700, 0o600, 0o600]


def test_the_files_are_synced_before_they_appear_and_their_folder_afterwards(tmp_path, monkeypatch):
    model, synced = tmp_path / "model", {}
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.update({os.fstat(descriptor).st_ino: model.exists()}))
    write_folder(model, "new")
    expected = {path.stat().st_ino: False for path in [model, *model.iterdir()]}
    assert synced == expected | {tmp_path.stat().st_ino: True}

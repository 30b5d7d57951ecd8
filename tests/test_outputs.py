import subprocess

import polars as pl
import pytest

from txscore_core.errors import InputError
from txscore_core.outputs import Output

NAMES = ["a.txt", "b.txt"]


def test_a_folder_is_replaced_only_when_asked(tmp_path):
    out = tmp_path / "new" / "model"
    Output(out, NAMES).write_folder({"a.txt": "first", "b.txt": "first"})
    with pytest.raises(InputError, match="--overwrite"):
        Output(out, NAMES).write_folder({"a.txt": "second"})
    assert (out / "a.txt").read_text() == "first"
    Output(out, NAMES, overwrite=True).write_folder({"a.txt": "second"})
    assert {path.name: path.read_text() for path in out.iterdir()} == {"a.txt": "second"}
    assert list(out.parent.iterdir()) == [out]


def test_an_empty_folder_may_be_the_output(tmp_path):
    Output(tmp_path, NAMES).write_folder({"a.txt": "first"})
    assert (tmp_path / "a.txt").read_text() == "first"


def test_overwrite_never_deletes_a_file_of_the_users(tmp_path):
    (tmp_path / "thesis.docx").touch()
    with pytest.raises(InputError, match=r"thesis\.docx"):
        Output(tmp_path, NAMES, overwrite=True).check()


def test_an_input_is_never_the_output(tmp_path):
    (targets := tmp_path / "targets.csv").touch()
    with pytest.raises(InputError, match="an input of this run"):
        Output(targets, overwrite=True).check([None, targets])


@pytest.mark.parametrize(
    ("name", "names", "cause"),
    [
        ("scores.txt", None, "must end in"),
        ("file/model", NAMES, "not a folder"),
        ("file", NAMES, "is a file"),
    ],
)
def test_an_impossible_output_is_refused_before_the_work(tmp_path, name, names, cause):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=cause):
        Output(tmp_path / name, names).check()


def test_a_failed_write_keeps_the_earlier_output(tmp_path):
    out = tmp_path / "scores.csv"
    Output(out).write_table(pl.DataFrame({"a": [1]}))
    with pytest.raises(pl.exceptions.InvalidOperationError):
        Output(out, overwrite=True).write_table(pl.LazyFrame({"a": ["x"]}).cast(pl.Int8))
    assert list(tmp_path.iterdir()) == [out]
    assert out.read_text() == "a\n1\n"


def test_the_draft_of_a_killed_run_is_cleared_away(tmp_path):
    with subprocess.Popen(["true"]) as ended:
        (tmp_path / f".txscore-draft-{ended.pid}-x").mkdir()
    Output(tmp_path / "scores.csv").write_table(pl.DataFrame({"a": [1]}))
    assert [path.name for path in tmp_path.iterdir()] == ["scores.csv"]


def test_a_file_managers_litter_does_not_count(tmp_path):
    (tmp_path / ".DS_Store").touch()
    Output(tmp_path, NAMES).write_folder({"a.txt": "first"})
    (tmp_path / "Thumbs.db").touch()
    Output(tmp_path, NAMES, overwrite=True).write_folder({"a.txt": "second"})
    assert (tmp_path / "a.txt").read_text() == "second"


def test_the_current_folder_is_never_replaced(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="current folder"):
        Output(tmp_path, NAMES).check()


def test_a_private_output_stays_private_when_replaced(tmp_path):
    (out := tmp_path / "scores.csv").touch(mode=0o600)
    Output(out, overwrite=True).write_table(pl.DataFrame({"a": [1]}))
    assert out.stat().st_mode & 0o777 == 0o600

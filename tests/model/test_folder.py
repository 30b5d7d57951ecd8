import json

import lightgbm
import pytest
from polars.testing import assert_frame_equal

from tests.model.helpers import portfolio, trained
from txscore_core.categories import categoriser
from txscore_core.errors import InputError
from txscore_core.model.folder import FORMAT_1_FILES, MODEL_FILES
from txscore_core.model.scoring import ScoringModel
from txscore_core.store import write_contents

FILES = MODEL_FILES.difference(FORMAT_1_FILES, ["scorecard.csv"])


@pytest.fixture
def folder(tmp_path):
    write_contents(tmp_path, trained().contents({"metrics.json": "{}", "report.html": "<p>"}))
    return tmp_path


def test_a_saved_model_gives_identical_scores_without_the_built_in_tables(folder, monkeypatch):
    expected = trained().score(*portfolio(80, seed=5))
    monkeypatch.delattr(categoriser, "_from_settings")
    categoriser._shared.cache_clear()
    (folder / "report.html").unlink()
    assert_frame_equal(ScoringModel.load(folder).score(*portfolio(80, seed=5)), expected, check_exact=True)


def test_the_folder_holds_the_known_files_and_lightgbm_reads_its_trees(folder):
    assert {path.name for path in folder.iterdir()} == FILES | {"metrics.json", "report.html"}
    main, *_ = json.loads((folder / "trees.json").read_bytes())
    trees = sum(lightgbm.Booster(model_str=text).num_trees() for text in main)
    assert trained().record.blends[0].members["trees"].summary.startswith(f"{trees} trees")


@pytest.mark.parametrize("name", [*sorted(FILES), "metrics.json"])
@pytest.mark.parametrize("harm", [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[:-1])])
def test_a_missing_or_damaged_file_is_named(folder, name, harm):
    harm(folder / name)
    with pytest.raises(InputError, match=name):
        ScoringModel.load(folder)


def test_a_newer_format_is_refused(folder):
    (folder / "checksums.json").write_text(json.dumps({"format_version": 3, "something": "else"}))
    with pytest.raises(InputError, match=r"newer txscore \(format 3"):
        ScoringModel.load(folder)

import numpy as np
import polars as pl
import pytest

import txscore_flows
from txscore_core.errors import InputError
from txscore_core.settings import Settings

SMALL_PAPER = """
[study]
split = "holdout"
classifiers = ["logistic_regression", "decision_tree"]
regularizers = ["stabilized"]
windows = [[0.5, 0.89]]
sweep = []
"""


def test_a_study_with_more_cells_reuses_those_it_has(api, portfolio, tmp_path):
    def study(out, *resampling):
        grid = {"folds": 2, "subsets": 2, "classifiers": ["decision_tree"], "resampling": resampling}
        txscore_flows.study_classifiers(
            portfolio / "transactions", portfolio / "targets.csv", out, settings=Settings(study=grid)
        )
        return pl.read_csv(out / "results.csv")

    first, second = study(tmp_path / "first", "up"), study(tmp_path / "second", "up", "down")
    run = api.last_run()
    cells = {name: state for name, state in api.steps(run).items() if name.startswith("fit cell")}
    assert len(cells) == 3 * 2 * (1 + 2)
    assert all((state == "Cached") == name.endswith("resampling up") for name, state in cells.items())
    assert second.filter(resampling="up").drop("subset").equals(first)
    assert set(second["protocol"]) == {"leak_free"}
    headlines = next(each for each in api.of_run("artifacts", run) if each["key"] == "study-classifiers")
    assert "Top ten" in headlines["data"]


def test_the_command_studies_ready_vectors(txscore, tmp_path):
    values = np.random.default_rng(0).lognormal(size=(300, 3))
    vectors = pl.DataFrame(values).with_columns(
        client_id=pl.format("={}", pl.int_range(300)), defaulter=(values[:, 0] > 2).astype(int)
    )
    vectors.write_csv(tmp_path / "vectors.csv")
    (tmp_path / "txscore.toml").write_text(SMALL_PAPER)
    arguments = "--vectors", "vectors.csv", "--out", "out", "--config", "txscore.toml", "--as-published"
    printed = txscore("study", "autoencoder", *arguments, cwd=tmp_path)
    assert "With every defaulter" in printed
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        "report.html",
        "results.csv",
        "outliers.csv",
    }
    results = pl.read_csv(tmp_path / "out" / "results.csv")
    assert results["protocol"].value_counts(sort=True).rows() == [("as_published", 22), ("leak_free", 11)]
    assert results.filter(labels="real", classifier="decision_tree")["auc"].min() > 0.95
    assert pl.read_csv(tmp_path / "out" / "outliers.csv")["client_id"].str.starts_with("'=").all()


def test_mistakes_are_named_and_leave_no_output(api, portfolio, tmp_path):
    inputs = portfolio / "transactions", portfolio / "targets.csv"
    with pytest.raises(InputError, match="with `targets`, or else `vectors`"):
        txscore_flows.study_autoencoder(inputs[0], out=tmp_path / "out")
    with pytest.raises(InputError, match="Choose from logistic_regression"):
        txscore_flows.study_classifiers(*inputs, tmp_path / "out", settings={"study": {"classifiers": ["lr"]}})
    assert not list(tmp_path.iterdir())

import numpy as np
import polars as pl

from tests.features.helpers import applying, ledger, row
from txscore_core.features.table import FeatureTable
from txscore_core.features.vectors import Vocabulary, build_vectors
from txscore_core.settings import FeatureSettings
from txscore_core.store import write_contents

ROWS = ledger(
    row(200, -0.1, "food", mcc="5411"),
    row(180, -0.2, "food", mcc="5499"),
    row(31, 5, "food"),
    row(30, -40, "food"),
    row(7, -9, "pharmacy", mcc="5912"),
    row(3, 100),
    row(4, -1, "food", client="b"),
    row(4, -2, "books", client="b"),
    row(4, -4, "toys", client="c"),
)
TABLE = build_vectors(ROWS, applying("a", "b", "c"), FeatureSettings())


def test_sums_by_window_and_direction():
    own = (
        TABLE.categories.filter(application=0).drop("application").with_columns(pl.col("net_180d").cast(float).round(4))
    )
    assert own.rows() == [
        ("category", "food", 5, 40.3, -40, -35, -35.2, 4, 30),
        ("category", "pharmacy", 0, 9, -9, -9, -9, 1, 7),
        ("category", "uncategorised", 100, 0, 100, 100, 100, 1, 3),
        ("mcc_group", "groceries", 0, 0.3, 0, 0, -0.2, 2, 180),
        ("mcc_group", "health", 0, 9, -9, -9, -9, 1, 7),
    ]


def test_folding_is_optional():
    folded = build_vectors(ROWS, applying(), FeatureSettings(), fold_sensitive=True)
    assert folded.categories["name"].to_list() == ["food", "other", "uncategorised", "groceries"]


def test_a_category_unseen_in_training_falls_into_other():
    vocabulary = Vocabulary.learn(TABLE, "category", np.array([1]))
    assert vocabulary.columns == ("books", "food", "other")
    assert vocabulary.matrix(TABLE, "money_out", np.array([2, 0])).tolist() == [[0, 0, 4], [0, 40.3, 9]]


def test_the_commonest_names_are_kept_and_ties_go_by_name():
    assert Vocabulary.learn(TABLE, "category", limit=2).names == ("books", "food")
    assert Vocabulary.learn(TABLE, "category", min_applications=2).names == ("food",)
    assert Vocabulary.learn(TABLE, "mcc_group", np.array([1, 2])).names == ()


def test_a_table_comes_back_from_its_files(tmp_path):
    write_contents(tmp_path, TABLE.contents())
    loaded = FeatureTable.concat([FeatureTable.load(tmp_path)])
    assert (loaded.rows.rows(), loaded.categories.rows()) == (TABLE.rows.rows(), TABLE.categories.rows())

import numpy as np
import polars as pl

from tests.features.helpers import applying, ledger, row, statement
from txscore_core.features.table import FeatureTable
from txscore_core.features.vectors import Vocabulary, build_vectors
from txscore_core.settings import FeatureSettings
from txscore_core.store import MemoryArtifact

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
        TABLE.categories.filter(application=0)
        .drop("application", "cycle_count")
        .with_columns(pl.col("net_180d").cast(float).round(4))
    )
    assert own.rows() == [
        ("category", "food", 5, 40.3, -40, -35, -35.2, 4, 30),
        ("category", "pharmacy", 0, 9, -9, -9, -9, 1, 7),
        ("category", "uncategorised", 100, 0, 100, 100, 100, 1, 3),
        ("mcc_group", "groceries", 0, 0.3, 0, 0, -0.2, 2, 180),
        ("mcc_group", "health", 0, 9, -9, -9, -9, 1, 7),
    ]


def test_text_gives_the_groups_and_no_payee_becomes_a_name():
    rows = statement(
        (9, 900, "HALDEN & ROWE SALARY"), (5, -30, "TESCO STORES 2211"), (4, -8, "J OKAFOR"), (2, -5, "NETFLIX.COM")
    )
    sums = build_vectors(rows, applying(), FeatureSettings()).categories
    assert sums.filter(kind="mcc_group", name="groceries")["money_out"].to_list() == [30]
    assert sums.filter(kind="category")["name"].to_list() == ["pay", "uncategorised"]
    assert sums["count"].sum() == 4


def test_a_category_unseen_in_training_falls_into_other():
    vocabulary = Vocabulary.learn(TABLE, "category", np.array([1]))
    assert vocabulary.columns == ("books", "food", "other")
    assert vocabulary.matrix(TABLE, "money_out", np.array([2, 0])).tolist() == [[0, 0, 4], [0, 40.3, 9]]


def test_the_commonest_names_are_kept_and_ties_go_by_name():
    assert Vocabulary.learn(TABLE, "category", limit=2).names == ("books", "food")
    assert Vocabulary.learn(TABLE, "category", min_applications=2).names == ("food",)
    assert Vocabulary.learn(TABLE, "mcc_group", np.array([1, 2])).names == ()


def test_a_table_comes_back_from_its_contents():
    loaded = FeatureTable.concat([FeatureTable.load(MemoryArtifact(TABLE.contents()))])
    assert (loaded.rows.rows(), loaded.categories.rows()) == (TABLE.rows.rows(), TABLE.categories.rows())

from datetime import date

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.studies.helpers import portfolio_of
from txscore_core.schema import LEDGER
from txscore_core.studies.rows import standardized
from txscore_core.studies.thesis_features import Budget, aggregated

EVERYONE = np.arange(3)
# Client, day of January, amount, category. Everyone applies on the 21st.
ROWS = [
    ("a", 1, 1000, "income"),
    ("a", 11, 1000, "income"),
    ("a", 5, -300, "groceries"),
    ("a", 6, 50, "groceries"),
    ("a", 7, 400, "loan"),
    ("a", 8, -70, "education"),
    ("a", 21, -999, "groceries"),
    ("b", 11, 500, "income"),
    ("b", 12, -100, "gambling"),
    ("c", 16, -80, "groceries"),
]


def portfolio(rename=None, rows=ROWS):
    records = [(*row[:1], date(2024, 1, row[1]), *row[2:], None, None)[:6] for row in rows]
    ledger = pl.DataFrame(records, list(LEDGER.items())[:6], orient="row").with_columns(
        pl.col("category").replace(rename or {})
    )
    applications = pl.DataFrame({"client_id": ["a", "b", "c"], "as_of": date(2024, 1, 21), "default": [0, 1, 0]})
    return portfolio_of(ledger, applications.with_row_index("application"))


def assert_columns(columns, expected):
    shown = {name: values for name, values in columns.items() if np.nan_to_num(values).any()}
    assert shown.keys() == expected.keys()
    for name, values in expected.items():
        assert_allclose(shown[name], values, err_msg=name)


def test_ag_sums_each_category_before_the_application():
    expected = {
        "sum of income": [2000, 500, 0],
        "sum of groceries": [-250, 0, -80],
        "sum of loan": [400, 0, 0],
        "sum of education": [-70, 0, 0],
        "sum of gambling": [0, -100, 0],
        "days covered": [20, 10, 5],
    }
    assert_columns(aggregated(portfolio(), EVERYONE), expected)


def test_a_category_seen_only_in_test_rows_gets_no_column():
    columns = aggregated(portfolio(), np.array([0, 2]))
    assert "sum of gambling" not in columns
    assert_allclose(columns["sum of other"], [0, -100, 0])


def test_fcr_follows_the_thesis_on_its_own_categories():
    expected = {
        "income per day": [100, 50, 0],
        "groceries over income": [2.5, 0, np.nan],
        "loan over income": [4, 0, np.nan],
        "gambling over income": [0, 2, np.nan],
    }
    assert_columns(Budget.of(portfolio(), EVERYONE, (), ()).ratios(), expected)


@pytest.mark.parametrize(
    ("income", "expenses", "expected"),
    [
        (
            (),
            (),
            {
                "income per day": [122.5, 50, 0],
                "essen over income": [300 / 122.5, 0, np.nan],
                "education over income": [70 / 122.5, 0, np.nan],
                "gambling over income": [0, 2, np.nan],
            },
        ),
        (
            ("lohn", "loan"),
            ("essen",),
            {"income per day": [120, 50, 0], "essen over income": [250 / 120, 0, np.nan]},
        ),
    ],
)
def test_fcr_follows_the_settings_or_the_sign_on_other_categories(income, expenses, expected):
    german = portfolio({"income": "lohn", "groceries": "essen"})
    assert_columns(Budget.of(german, EVERYONE, income, expenses).ratios(), expected)


def test_a_transaction_with_a_category_and_an_mcc_counts_once():
    rows = [("a", 1, 200, None), ("a", 2, -30, "food", "5411"), ("a", 3, -5, None, "5411"), *ROWS[-3:]]
    sums = aggregated(portfolio(rows=rows), EVERYONE)
    assert sum(values[0] for name, values in sums.items() if name != "days covered") == 165


def test_scaling_and_filling_use_training_rows_alone():
    values = np.array([[1, 7], [3, 7], [np.nan, 7], [1000, 9]])
    unit = np.sqrt(2 / 3)
    scaled = standardized(values, np.arange(3))
    assert_allclose(scaled[:, 0], [-1 / unit, 1 / unit, 0, 998 / unit], rtol=1e-6)
    assert_array_equal(scaled[:, 1], 0)

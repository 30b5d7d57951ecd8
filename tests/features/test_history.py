from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from tests.features.helpers import AS_OF, applying, features_of, ledger, row, statement, statements
from txscore_core import coded
from txscore_core.errors import InputError
from txscore_core.features import history
from txscore_core.features.build import build_features
from txscore_core.features.definitions import FeatureDefinitions
from txscore_core.features.described import applicant_transactions
from txscore_core.features.table import FeatureTable
from txscore_core.schema import LARGEST_AMOUNT
from txscore_core.settings import FeatureSettings
from txscore_core.synthetic import SyntheticPortfolio

COUNTS = ["history_days", "transactions", "later_transactions"]


def build(rows, applications):
    return build_features(rows, applications, FeatureSettings())


def assert_same(table, other):
    assert_frame_equal(table.rows, other.rows)
    assert_frame_equal(table.categories, other.categories, check_row_order=False, check_exact=True)
    np.testing.assert_array_equal(table.values, other.values)


def test_only_days_strictly_before_as_of_count():
    table = build(ledger(row(10, 5), row(1, 7), row(0, 100), row(-3, 100)), applying())
    assert table.rows[COUNTS].rows() == [(10, 2, 2)]
    assert table.categories["money_in"].to_list() == [12]


def test_each_application_of_a_client_has_its_own_cut():
    days = [date(2024, 1, 1), date(2024, 6, 25), AS_OF]
    table = build(ledger(row(10, 5), row(1, 7)), pl.DataFrame({"client_id": "a", "as_of": days}))
    assert table.rows[COUNTS].rows() == [(0, 0, 2), (4, 1, 1), (10, 2, 0)]
    assert np.isnan(table.values[:, 0]).all()


@pytest.mark.parametrize("applications", [None, pl.DataFrame({"client_id": ["007", "7"]})])
def test_without_a_date_as_of_is_the_day_after_the_last_transaction(applications):
    table = build(ledger(row(1, 1, client="7"), row(9, 1, client="007"), row(3, 1, client="007")), applications)
    assert table.rows["client_id", "as_of", "as_of_inferred", "history_days"].rows() == [
        ("007", date(2024, 6, 29), True, 7),
        ("7", AS_OF, True, 1),
    ]


def test_a_client_without_rows_keeps_an_application():
    for rows in (ledger(row(1, 1, client="b")), ledger()):
        table = build(rows, pl.DataFrame({"client_id": ["a"]}))
        assert table.rows.select("as_of", *COUNTS).rows() == [(None, 0, 0, 0)]


def test_dates_before_1970_stay_with_their_client():
    rows = ledger(row(30_000, 1, client="b"), row(5, 1), row(5, 1, client="b"))
    assert build(rows, applying("a", "b")).rows["history_days"].to_list() == [5, 30_000]


def test_a_frame_needs_only_client_date_and_amount():
    bare = pl.DataFrame({"client_id": [7], "date": [date(2024, 6, 30)], "amount": [5]})
    assert_same(build(bare, None), build(ledger(row(1, 5, client="7")), None))


@pytest.mark.parametrize("amount", [None, float("nan"), float("inf"), -9e14])
def test_a_frame_with_an_unusable_amount_is_refused(amount):
    with pytest.raises(InputError, match="`amount`"):
        build(ledger(row(1, 5), row(2, amount)), None)


def test_any_number_of_the_largest_amounts_add_up_and_leave_a_neighbour_alone():
    huge = [row(1 + n % 60, LARGEST_AMOUNT) for n in range(2_000)]
    small = [row(9, 0.03, client="b"), row(2, -0.01, client="b")]
    table = build(ledger(*huge, *small), applying("a", "b"))
    months = table.feature("income_month1")[0] + table.feature("income_month2")[0]
    assert (months, table.feature("running_net_min")[0]) == pytest.approx((2_000 * LARGEST_AMOUNT, 0))
    np.testing.assert_array_equal(table.values[:, 1], build(ledger(*small), applying("b")).values[:, 0])


@settings(derandomize=True, max_examples=60, deadline=None)
@given(statements("a"), statements("b"), statements("0"), st.randoms(use_true_random=False))
def test_features_depend_on_the_applicants_past_alone(own, other, another, random):
    later = [row(-random.randint(0, 40), 999, "salary", balance=5) for _ in range(3)]
    mixed = [*own, *other, *another, *later]
    random.shuffle(mixed)
    alone, together = build(ledger(*own), applying()), build(ledger(*mixed), applying("0", "a", "b"))
    np.testing.assert_array_equal(together.values[:, 1], alone.values[:, 0])
    own_sums = together.categories.filter(application=1)
    assert own_sums.drop("application").rows() == alone.categories.drop("application").rows()


def test_batches_shards_and_the_way_text_is_coded_change_nothing(monkeypatch):
    rows, applications = SyntheticPortfolio(clients=30, rows=60, kind="mcc").frames()
    whole = build(rows, applications)
    monkeypatch.setattr(history, "BATCH_ROWS", 200)
    monkeypatch.setattr(coded, "FEW_ROWS", 0)
    shards = [build(rows, applications[start::3]) for start in (2, 0, 1)]
    assert_same(FeatureTable.concat(shards), whole)


@pytest.mark.parametrize("seed", range(2))
def test_streams_and_transfers_come_from_the_applicant_s_past_alone(seed):
    rows, applications = SyntheticPortfolio(25, 250, "description", seed=seed).frames()
    number = pl.int_range(pl.len())
    rows = rows.with_columns(
        account=pl.when(number % 3 == 0).then(pl.lit("2")),
        failed=number % 41 == 0,
        unobserved_days=pl.when(number % 97 == 0).then(3),
    )
    earlier = applications.with_columns(pl.col("as_of") - timedelta(45))
    together = build(rows.sample(fraction=1, shuffle=True, seed=seed), earlier)
    assert (together.rows["later_transactions"] > 0).all()
    for place in range(0, 25, 5):
        _, client, as_of, _ = earlier.row(place)
        alone = build(rows.filter(pl.col("date") < as_of, client_id=client), earlier[place])
        np.testing.assert_array_equal(together.values[:, place], alone.values[:, 0])
        assert (
            together.categories.filter(application=place)
            .sort("kind", "name")
            .equals(alone.categories.sort("kind", "name"))
        )


def test_a_failed_payment_is_an_event_and_no_transaction():
    paid = [(day, -day, "TESCO STORES") for day in (5, 50, 90)]
    failed = [(day, 0, "NETFLIX.COM", {"failed": True}) for day in (0, 2, 40, 200)]
    with_failed, without = features_of(statement(*paid, *failed)), features_of(statement(*paid))
    differ = {name: value for name, value in with_failed.items() if value == value and value != without[name]}
    rates = {"30d": 1, "90d": 2 / 3, "180d": 2 / 3, "all": 1}
    assert differ == pytest.approx({f"failed_payments_{window}": rate for window, rate in rates.items()})


@pytest.mark.parametrize("stray", [-14_600, -400, 22_000])
def test_one_mistyped_year_moves_neither_the_application_nor_the_monthly_figures(stray):
    rows = [row(day, -10) for day in range(1, 91)]
    table = build(ledger(*rows, row(stray, -10)), None)
    assert table.rows["as_of", "history_days"].row(0) == (AS_OF, 90)
    assert table.feature("spending_all")[0] == pytest.approx(300)


def test_a_frame_whose_dates_are_not_called_as_of_is_refused():
    ledger = pl.DataFrame({"client_id": ["a"], "date": [date(2024, 1, 5)], "amount": [1.0]})
    with pytest.raises(InputError, match="dates in 'funded_date'"):
        build_features(ledger, ledger.select("client_id", funded_date="date"), FeatureSettings())


ODD_ROWS = st.tuples(
    st.one_of(st.sampled_from([1, 8, 15, 22, 31, 62, 92]), st.integers(-5, 400)),
    st.sampled_from([0, 100, -100, 100, -100, 110, 2_400, -0.01, LARGEST_AMOUNT]),
    st.sampled_from([None, "", "ZZYX", "Transfer", "ACME SALARY", "TESCO STORES", "BOOTS PHARMACY", "refund"]),
    st.fixed_dictionaries(
        {},
        optional={
            "client_id": st.just("b"),
            "category": st.sampled_from(["rent", "misc"]),
            "account": st.sampled_from(["1", "2"]),
            "card": st.booleans(),
            "failed": st.booleans(),
            "unobserved_days": st.integers(0, 500),
        },
    ),
)


@pytest.mark.filterwarnings("error")
@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(ODD_ROWS, max_size=40))
def test_odd_ledgers_give_finite_features_in_any_order_and_batch(rows):
    rows = statement(*rows)
    table, alone = build(rows, applying("b", "a")), build(rows.filter(client_id="a").reverse(), applying())
    assert not np.isinf(table.values).any()
    np.testing.assert_allclose(table.values[:, 1], alone.values[:, 0], rtol=1e-6)
    past = applicant_transactions(rows, applying(), FeatureDefinitions.of(FeatureSettings()))
    assert past["monthly_income"].sum() == pytest.approx(np.nan_to_num(alone.feature("monthly_income")[0]), rel=1e-5)

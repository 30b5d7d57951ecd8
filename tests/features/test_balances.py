from itertools import permutations
from math import isnan

import pytest

from tests.features.helpers import features, row

EARLIER = row(5, 100, balance=100)


@pytest.mark.parametrize(
    ("day", "closing"),
    [
        pytest.param([(-30, 70), (500, 570), (-200, 370)], 370, id="running"),
        pytest.param([(50, 150), (-50, 100), (50, 150)], 150, id="a balance comes twice"),
        pytest.param([(50, 150), (-80, 70), (30, 100)], 100, id="ends where it began"),
        pytest.param([(-30.4, 70), (500.3, 570), (-200.4, 369)], 369, id="rounded"),
        pytest.param([(-30, 370), (500, 370), (-200, 370)], 370, id="repeated on every row"),
        pytest.param([(-30, None), (500, None), (-200, 370)], 370, id="on the last row only"),
        pytest.param([(-30, None), (500, None), (-200, None)], 370, id="carried from an earlier day"),
        pytest.param([(-30, 1_070), (500, 1_570), (-200, 1_370)], 1_370, id="after a gap in the statement"),
        pytest.param([(5_000, 5_100), (-4_999.6, 100)], 100.4, id="nearly cancelling and rounded"),
    ],
)
def test_the_closing_balance_is_found_in_any_row_order(day, closing):
    for ordering in permutations(day):
        rows = [row(2, amount, balance=balance) for amount, balance in ordering]
        assert features(EARLIER, *rows)["balance_last"] == pytest.approx(closing)


def test_days_before_the_first_stated_balance_are_worked_back_from_it():
    found = features(row(4, -300), row(2, 500, balance=400))
    assert (found["balance_min_all"], found["days_negative_all"]) == (-100, 0.5)


def test_a_lone_round_trip_takes_a_stated_balance():
    assert features(row(1, 50, balance=150), row(1, -50, balance=100))["balance_last"] in (100, 150)


def test_without_balances_only_the_running_net_flow_is_known():
    found = features(row(30, 1_000), row(20, -1_500), row(10, 200), row(3, 0, balance=9, client="b"))
    assert all(isnan(found[name]) for name in ("balance_last", "balance_min_all", "days_negative_30d"))
    assert found["running_net_min"] == -500
    average = (1_000 - 500 - 300) / 3
    assert found["drawdown_all"] == pytest.approx((1_000 - average) / 1_500)
    assert found["cushion_all"] == pytest.approx((average + 500) / 1_500)


def test_balances_that_disagree_with_the_amounts_leave_the_cash_flow_alone():
    stated = features(row(30, 1_000, balance=5), row(20, -1_500, balance=9_000), row(10, 200, balance=-70))
    bare = features(row(30, 1_000), row(20, -1_500), row(10, 200))
    assert {name: stated[name] for name in bare if not isnan(bare[name])} == {
        name: value for name, value in bare.items() if not isnan(value)
    }


def test_a_new_account_s_opening_deposit_is_no_low_point_but_its_overdraft_is():
    later = [row(80, 4_000, balance=4_200), row(40, -1_000, balance=3_200)]
    assert features(row(100, 200, balance=200), *later)["balance_min_all"] == 3_200
    assert features(row(100, 100, balance=200), *later)["balance_min_all"] == 200
    assert features(row(100, -200, balance=-200), row(90, 400, balance=200), *later)["balance_min_all"] == -200

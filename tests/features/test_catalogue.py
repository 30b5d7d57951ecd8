from datetime import date
from math import ceil, isnan

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings

from tests.features.helpers import AS_OF, BY_DATE, features, ledger, row, statements
from txscore_core.features.build import build_features
from txscore_core.features.catalogue import COLUMNS, FEATURES
from txscore_core.settings import FeatureSettings

# April, May and June, before a decision on 1 July. The account opens empty.
BY_HAND = features(
    row(90, 2_000, "salary", balance=2_000),
    row(88, -900, "rent", balance=1_100),
    row(60, 2_000, "salary", balance=3_100),
    row(58, -900, "rent", balance=2_200),
    row(45, -2_000, "savings", balance=200),
    row(40, -450, "casino", balance=-250),
    row(30, 1_000, "salary", balance=750),
    row(28, -900, "rent", balance=-150),
    row(20, 500, "payday loan", balance=350),
    row(15, -30, "overdraft fee", balance=320),
    row(10, -120, "debt-collection", balance=200),
    row(5, -150, "loan", balance=50),
    row(2, -50, mcc="6011", balance=0),
)


@pytest.mark.parametrize(
    ("name", "expected"),
    {
        "balance_last": 0,
        "balance_min_30d": -150,
        "balance_min_90d": -250,
        "balance_low_90d": -250,
        "balance_max_30d": 750,
        "balance_mean_30d": (2 * 750 - 8 * 150 + 5 * 350 + 5 * 320 + 5 * 200 + 3 * 50) / 30,
        "balance_end_month2": -250,
        "balance_end_month3": 1_100,
        "balance_end_month4": 0,
        "days_covered_30d": 160 / (3_500 / 90),
        "days_negative_30d": 8 / 30,
        "days_negative_all": 18 / 90,
        "net_flow_30d": 250,
        "drawdown_90d": (3_100 - 160) / (3_500 / 3),
        "income_30d": 1_000,  # The loan is no income.
        "income_180d": 5_000 / 3,  # Per observed month.
        "income_month2": 2_000,
        "income_min_3m": 1_000,
        "income_largest_30d": 1_000,
        "income_smallest": 1_000,
        "earned_share_all": 1,
        "income_variation_3m": np.std([1, 2, 2]) / np.mean([1, 2, 2]),
        "income_trend_30d": 0.6,
        "months_without_income_12m": 0,
        "days_since_pay": 30,
        "pay_gap_all": 30,
        "pay_days_all": 1,
        "spending_all": 3_500 / 3,  # Savings are no spending.
        "spending_month2": 1_350,
        "spending_to_income_30d": 1.25,
        "deficit_months_6m": 1 / 3,
        "bills_to_income_all": 2_700 / 5_000,
        "saved_share_all": 0.4,
        "spent_after_pay_all": 2_700 / 5_000,
        "payment_size_30d": 250,
        "repayments_to_income_30d": 0.15,
        "borrowing_to_income_30d": 0.5,
        "new_loans_all": 1 / 3,
        "collections_share_30d": 120 / 1_250,
        "penalties_30d": 1,
        "gambling_30d": 0,
        "gambling_share_90d": 450 / 3_500,
        "cash_share_30d": 50 / 1_250,
        "history": 90,
        "days_since_last": 2,
        "active_days_30d": 7 / 30,
        "payments_all": 3,
        "round_receipts": 1,
        "round_payments": 4 / 9,
    }.items(),
)
def test_a_small_ledger_worked_by_hand(name, expected):
    assert BY_HAND[name] == pytest.approx(expected, rel=1e-6)


def test_months_before_the_history_are_missing_not_zero():
    assert isnan(BY_HAND["income_month4"])
    assert isnan(BY_HAND["balance_end_month5"])


def test_a_standing_debt_is_owed_and_a_dip_before_pay_day_is_not():
    card = features(row(70, -1_000, balance=-1_000), row(45, 100, "card repayment", balance=-900))
    assert (card["owed_paid_month1"], card["owed_paid_month2"]) == pytest.approx((0, 0.1))
    assert (card["card_paid_month2"], card["income_all"], card["monthly_income"]) == (100, 0, 0)
    assert isnan(BY_HAND["owed_paid_month1"])


def test_names_are_unique():
    assert len(COLUMNS) == sum(len(feature.periods) for feature in FEATURES)


@pytest.mark.parametrize("as_of", [date(2024, 3, 1), date(2024, 3, 16), date(2024, 3, 31), date(2023, 8, 15)])
def test_each_month_holds_one_monthly_pay(as_of):
    days = pl.date_range(date(2022, 1, 15), date(2024, 12, 15), "1mo", eager=True)
    rows = pl.DataFrame({"client_id": "a", "date": days, "amount": 1_234.56})
    table = build_features(rows, pl.DataFrame({"client_id": ["a"], "as_of": as_of}), FeatureSettings())
    assert table.feature("income_variation_12m")[0] == 0


def test_spending_without_income_ranks_as_the_least_affordable():
    assert features(row(3, -10))["spending_to_income_all"] == 100


def test_time_follows_the_rows_not_the_span_of_dates():
    rows = ledger(*(row(age, 1, balance=1, client=str(n)) for n in range(2_000) for age in (700_000, 1)))
    assert (build_features(rows, None, FeatureSettings()).feature("history") == 700_000).all()


@settings(derandomize=True, max_examples=80, deadline=None)
@given(statements())
def test_windows_agree_with_a_walk_through_every_day(rows):
    found = features(*rows, rules=BY_DATE)
    ages = [(AS_OF - each[1]).days for each in rows]
    daily = [[each[5] for each, age in zip(rows, ages, strict=True) if age >= day][-1] for day in range(1, ages[0] + 1)]
    assert not np.isinf(list(found.values())).any()
    for ending, span in {"30d": 30, "90d": 90, "180d": 180, "all": 999}.items():
        held = np.sort(daily[:span])
        inside = [each for each, age in zip(rows, ages, strict=True) if age <= span]
        months = max(len(held), 30) / 30
        expected = {
            "balance_min": held[0],
            "balance_low": held[ceil(len(held) / 10) - 1],
            "balance_max": held[-1],
            "balance_mean": held.mean(),
            "swing": held.std(),
            "days_negative": (held < 0).mean(),
            "net_flow": sum(each[2] for each in inside) / months,
            "income": sum(max(each[2], 0) for each in inside if each[3] in (None, "salary", "pharmacy")) / months,
            "active_days": len({each[1] for each in inside}) / len(held),
        }
        if _no_day_settles_its_balance(rows):
            expected = {name: expected[name] for name in ("net_flow", "income", "active_days")}
        assert {name: found[f"{name}_{ending}"] for name in expected} == pytest.approx(expected, rel=1e-5, abs=1e-3)


def _no_day_settles_its_balance(rows):
    """When every day ends where it began, no order of the rows is better than another."""
    days = [[each[2] for each in rows if each[1] == day] for day in {each[1] for each in rows}]
    return all(any(day) and abs(sum(day)) <= 0.01 * np.abs(day).sum() for day in days)

from datetime import timedelta

import polars as pl
import pytest

from tests.features.helpers import AS_OF, applying, features_of, monthly, statement
from txscore_core.errors import worded
from txscore_core.features.definitions import FeatureDefinitions
from txscore_core.features.described import DescribedLedger, applicant_transactions
from txscore_core.features.unknown_money import unknown_lines
from txscore_core.settings import FeatureSettings

DEFINITIONS = FeatureDefinitions.of(FeatureSettings())
SAVINGS = {"account": "2002"}


def found(*rows, column="role"):
    """For each description and direction, what its rows were found to be."""
    described = DescribedLedger(statement(*rows), DEFINITIONS).rows()
    by_text = described.group_by("description", incoming=pl.col("amount") > 0).agg(pl.col(column).unique())
    return {(text, "in" if incoming else "out"): set(values) for text, incoming, values in by_text.iter_rows()}


@pytest.mark.parametrize(
    ("days", "rhythm"),
    [
        (range(3, 90, 7), "weekly"),
        ([3, 17, 32, 45, 59, 73], "fortnightly"),
        ([2, 16, 32, 47, 63, 77], "twice a month"),
        ([5, 33, 61, 89], "four-weekly"),
        ([5, 33, 66, 96], "monthly"),
        ([5, 35, 96, 127, 157], "monthly"),
        ([5, 9, 50, 51, 120], None),
    ],
)
def test_a_rhythm_makes_pay_of_an_unknown_payer(days, rhythm):
    rows = [(day, 900 + day % 7, "HALDEN & ROWE") for day in days]
    assert found(*rows, column="rhythm") == {("HALDEN & ROWE", "in"): {rhythm}}
    assert found(*rows) == {("HALDEN & ROWE", "in"): {"income" if rhythm else "ordinary"}}


def test_a_rhythm_without_a_steady_amount_is_no_stream():
    rows = [(10 + 30 * month, amount, "ZZYX") for month, amount in enumerate([20, 900, 140, 2_500, 55])]
    assert found(*rows, column="rhythm") == {("ZZYX", "in"): {None}}


def test_pay_is_found_when_its_text_varies_and_a_stray_receipt_is_left_out_of_it():
    names = ["ZZYX", "QWOP", "VLOM", "KRAZ", "XUBE", "JIVV"]
    rows = [(day, amount, name) for (day, amount, *_), name in zip(monthly(2_400, ""), names, strict=True)]
    roles = found(*rows, (55, 2_350, "J OKAFOR"))
    assert roles == {**{(name, "in"): {"income"} for name in names}, ("J OKAFOR", "in"): {"ordinary"}}


def test_a_shop_pays_its_employee_and_refunds_its_customer():
    shopping = [(day, -40 - day, "TESCO STORES") for day in (3, 9, 27, 44, 100)]
    assert found(*monthly(1_500, "TESCO STORES"), *shopping)["TESCO STORES", "in"] == {"income"}
    assert found(*monthly(20, "TESCO STORES"), *shopping)["TESCO STORES", "in"] == {"refund"}


def test_equal_and_opposite_rows_in_two_accounts_are_a_transfer_and_the_pay_before_them_is_not():
    roles = found((9, 500, "ZZYX"), (9, -500, "TO 2002"), (8, 500, "FROM 1001", SAVINGS), (30, -500, "QWOP", SAVINGS))
    assert roles == {
        ("ZZYX", "in"): {"ordinary"},
        ("TO 2002", "out"): {"transfer"},
        ("FROM 1001", "in"): {"transfer"},
        ("QWOP", "out"): {"ordinary"},
    }


def test_a_payment_into_a_loan_account_stays_a_repayment():
    roles = found((9, -300, "MORTGAGE PAYMENT"), (9, 300, "ZZYX", {"account": "7", "card": True}))
    assert roles == {("MORTGAGE PAYMENT", "out"): {"loan"}, ("ZZYX", "in"): {"repayment"}}


def test_the_ledger_s_columns_come_in_the_published_order():
    described = DescribedLedger(statement((1, -5, "TESCO STORES 2211")), DEFINITIONS).rows()
    assert described.columns[5:10] == ["balance", "description", "payee", "role", "spending_group"]
    assert described["role", "spending_group"].row(0) == ("essentials", "groceries")


def test_unknown_payees_are_listed_by_size_and_withheld_from_records():
    rows = statement((9, 600, "ACME SALARY"), (5, -100, "QWOP"), (4, -200, "ZZYX 12"), (2, -100, "ZZYX 77"))
    text = "\n".join(unknown_lines(DescribedLedger(rows, DEFINITIONS).money()))
    first, _, _, largest, second = worded(text).splitlines()
    assert first == "Understood: 60.0% of the money."
    assert (largest.split(), second.split()[-1]) == (["30.0%", "2", "0", "300", "ZZYX"], "QWOP")
    assert "ZZYX" not in worded(text, withhold=True)


def test_an_applicant_s_rows_add_up_to_their_figures_and_name_nothing_sensitive():
    rows = statement(
        *monthly(2_400, "HALDEN & ROWE"),
        *monthly(-800, "KOVARA HOLDINGS", 3),
        *monthly(-60, "ST MARY CHURCH TITHE", 5),
        (20, 0, "NETFLIX.COM", {"failed": True}),
        (0, -999, "LATER"),
    )
    past = applicant_transactions(rows, applying(), DEFINITIONS)
    figures = features_of(rows)
    assert past["monthly_income", "monthly_commitments"].sum().row(0) == pytest.approx((2_400, 860))
    assert (figures["monthly_income"], figures["monthly_commitments"]) == pytest.approx((2_400, 860))
    assert (len(past), past["stream"].drop_nulls().n_unique()) == (19, 3)
    assert past.filter("failed")["date"].to_list() == [AS_OF - timedelta(20)]
    assert past.filter(amount=-60).select("payee", "role", "spending_group").unique().rows() == [
        (None, "ordinary", None)
    ]

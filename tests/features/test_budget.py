from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from tests.features.helpers import features_of, monthly, statement
from txscore_core.features.build import build_features
from txscore_core.settings import FeatureSettings

DAYS = np.arange("2023-01-01", "2024-10-01", dtype="datetime64[D]")
MONTHS = np.arange("2023-01", "2024-10", dtype="datetime64[M]")
APPLYING = pl.date_range(date(2024, 7, 1), date(2024, 9, 10), eager=True)
# Due dates, and how many there are in a year.
RHYTHMS = {
    "weekly": (DAYS[5::7], 365.25 / 7),
    "fortnightly": (DAYS[4::14], 365.25 / 14),
    "four-weekly": (DAYS[11::28], 365.25 / 28),
    "on the 1st": (MONTHS.astype("datetime64[D]"), 12),
    "on the last day": ((MONTHS + 1).astype("datetime64[D]") - 1, 12),
    "on the last Friday": (np.busday_offset(MONTHS + 1, -1, "forward", "Fri"), 12),
    "twice a month": (np.sort([*(MONTHS + np.timedelta64(14, "D")), *(MONTHS + 1 - np.timedelta64(1, "D"))]), 24),
}


def account(pay_days, pay, *, text=True):
    """Pay from an employer whom no table knows, rent on the 3rd, and some shopping on most days."""
    random = np.random.default_rng(0)
    shopping = random.choice(DAYS, 900)
    parts = [
        (np.busday_offset(pay_days, 0, "backward"), pay, "HALDEN & ROWE"),
        (np.busday_offset(MONTHS + np.timedelta64(2, "D"), 0, "forward"), -800.0, "KOVARA HOLDINGS"),
        (shopping, -random.lognormal(3, 0.7, len(shopping)).round(2), "TESCO STORES"),
    ]
    rows = pl.concat(
        pl.DataFrame({"date": days, "amount": amount, "description": name}) for days, amount, name in parts
    )
    return rows if text else rows.drop("description")


def each_day(rows, history):
    """The features on each day of APPLYING, from statements that cover the `history` days before it."""
    applications = pl.DataFrame({"client_id": APPLYING.cast(pl.String), "as_of": APPLYING})
    seen = applications.join(rows, how="cross").filter(pl.col("date") >= pl.col("as_of") - timedelta(history))
    return build_features(seen, applications, FeatureSettings())


@pytest.mark.parametrize("text", [True, False])
@pytest.mark.parametrize("history", [90, 400])
@pytest.mark.parametrize("rhythm", RHYTHMS)
def test_steady_pay_reads_the_same_on_every_day_of_the_month(rhythm, history, text):
    pay_days, a_year = RHYTHMS[rhythm]
    if rhythm == "on the last Friday":  # Three such pay days can lie four weeks apart, so it takes a fourth to tell.
        history += 40
    table = each_day(account(pay_days, round(2_400 * 12 / a_year, 2), text=text), history)
    for name in ("monthly_income", "income_30d", "income_90d", "income_all", "income_month2"):
        assert table.feature(name) == pytest.approx(2_400, rel=0.01), name
    assert table.feature("monthly_commitments") == pytest.approx(800, rel=0.05)
    assert table.feature("monthly_disposable") == pytest.approx(1_600, rel=0.03)


@pytest.mark.parametrize("text", [True, False])
def test_an_irregular_earner_s_income_moves_by_degrees(text):
    swings = []
    for random in map(np.random.default_rng, range(5)):
        pay = random.lognormal(6, 0.6, 105).round(2)
        rows = account(np.sort(random.choice(DAYS, len(pay))), pay, text=text)
        income = each_day(rows, 400).feature("monthly_income")[:31]
        assert income.mean() == pytest.approx(pay.sum() / 21, rel=0.25)
        assert np.abs(np.diff(income)).max() < 0.01 * income.mean()
        swings.append(np.abs(income / income.mean() - 1).max())
    assert np.median(swings) < 0.05


PAY = [*monthly(2_400, "HALDEN & ROWE"), *((day, -9 - day / 100, "TESCO STORES") for day in range(1, 175, 2))]


@pytest.mark.parametrize("months", [1, 6])
@pytest.mark.parametrize(
    ("coming", "going", "days_later"),
    [
        ("Transfer", "Transfer", 0),
        ("Transfer", "Transfer", 15),
        ("refund", "refund", 1),
        ("TRANSFER FROM J SMITH", "TRANSFER TO J SMITH", 2),
        ("ZZYX", "ZZYX", 12),
        (None, None, 3),
        ("QUICK PAYDAY LOANS", "TESCO STORES", 1),
    ],
)
def test_money_moved_in_and_out_is_no_income(coming, going, days_later, months):
    moved = [*monthly(3_000, coming, 25, months), *monthly(-3_000, going, 25 - days_later, months)]
    found = features_of(statement(*PAY, *moved))
    assert (found["monthly_income"], found["income_30d"]) == pytest.approx((2_400, 2_400))


@pytest.mark.parametrize("column", ["category", "description"])
def test_a_round_trip_that_is_half_done_is_no_income(column):
    rows = statement(*PAY, *monthly(3_000, "x", 1), *monthly(-3_000, "x", 29, 5)).with_columns(description=None)
    if column == "category":
        rows = rows.with_columns(category=pl.when(pl.col("amount").abs() == 3_000).then(pl.lit("Transfer")))
    assert features_of(rows)["monthly_income"] == pytest.approx(2_400)


def test_pay_that_is_swept_on_at_once_is_still_income():
    assert features_of(statement(*PAY, *monthly(-2_400, "J SMITH", 9)))["monthly_income"] == pytest.approx(2_400)


def test_pay_and_spending_under_one_vague_text_do_not_cancel():
    rows = statement(*monthly(2_400, "ZZYX"), *((day, -150 - day / 10, "ZZYX") for day in range(1, 175, 2)))
    assert features_of(rows)["monthly_income"] == pytest.approx(2_400)


def test_a_windfall_is_not_monthly_income():
    assert features_of(statement(*PAY, (50, 9_000, "ZZYX MOTORS")))["monthly_income"] == pytest.approx(2_400)


def test_pay_that_has_stopped_is_gone_and_a_new_job_takes_its_place():
    lost = [*monthly(2_400, "HALDEN & ROWE", 71), *PAY[6:]]
    found = features_of(statement(*lost))
    assert (found["monthly_income"], found["income_30d"], found["pay_overdue"]) == (0, 0, 71 - 35)
    found = features_of(statement(*lost, *monthly(2_700, "KOVARA GROUP", 10, 2)))
    assert found["monthly_income"] == pytest.approx(2_700, rel=0.05)


def test_pay_that_is_ten_days_late_is_not_yet_gone():
    assert features_of(statement(*monthly(2_400, "HALDEN & ROWE", 40), *PAY[6:]))["monthly_income"] == pytest.approx(
        2_400
    )


def test_a_job_that_began_lately_counts_in_full():
    found = features_of(statement(*monthly(2_400, "HALDEN & ROWE", months=3), *PAY[6:]))
    assert found["monthly_income"] == pytest.approx(2_400)


def test_a_card_account_s_repayments_are_no_income_and_no_second_spending():
    card = {"account": "9001", "card": True}
    rows = [*monthly(-500, "TESCO STORES", 20, **card), *monthly(500, "THANK YOU", 4, **card)]
    assert features_of(statement(*rows))["monthly_income"] == 0
    both = features_of(statement(*PAY, *rows, *monthly(-500, "AMEX CARD PAYMENT", 5)))
    assert (both["monthly_income"], both["monthly_commitments"]) == pytest.approx((2_400, 0))
    assert both["spending_90d"] == pytest.approx(features_of(statement(*PAY))["spending_90d"] + 500, rel=0.02)


def test_commitments_are_bills_debts_and_fixed_streams_that_still_run():
    rows = [
        *monthly(-800, "KOVARA HOLDINGS", 3),
        *monthly(-12, "NETFLIX.COM", 7),
        *monthly(-150, "LOAN REPAYMENT", 8, 3),
        *monthly(-90, "CAR LOAN INSTALMENT", 80, 3),
        *monthly(-200, "TRANSFER TO SAVINGS", 9),
        *monthly(-100, "ATM WITHDRAWAL", 12),
    ]
    assert features_of(statement(*PAY, *rows))["monthly_commitments"] == pytest.approx(800 + 12 + 150)


@pytest.mark.parametrize(("newest", "oldest"), [(62, 122), (35, 49), (5, 36)])
def test_days_with_no_statement_are_not_days_without_income(newest, oldest):
    rows = statement(*(each for each in PAY if not newest <= each[0] <= oldest)).sort("date")
    missing = pl.col("date").diff().dt.total_days() - 1
    found = features_of(rows.with_columns(unobserved_days=pl.when(missing > 5).then(missing)))
    assert (found["monthly_income"], found["income_90d"], found["income_min_6m"]) == pytest.approx([2_400] * 3)
    assert found["spending_all"] == pytest.approx(features_of(statement(*PAY))["spending_all"], rel=0.05)
    assert features_of(rows)["months_without_income_6m"] > 0


def test_a_statement_that_ends_before_the_application_misses_no_pay():
    found = features_of(statement(*PAY), as_of=date(2024, 7, 31))
    assert (found["monthly_income"], found["income_30d"], found["days_since_last"]) == (2_400, 2_400, 31)
    assert features_of(statement(*PAY), as_of=date(2024, 12, 1))["monthly_income"] == 0


@pytest.mark.parametrize(("rhythm", "history"), [("on the 1st", 45), ("on the last day", 61), ("twice a month", 61)])
def test_short_statements_read_the_same_on_every_day_of_the_month(rhythm, history):
    pay_days, a_year = RHYTHMS[rhythm]
    table = each_day(account(pay_days, 2_400 * 12 / a_year), history)
    for name in ("monthly_income", "income_30d", "income_all"):
        assert table.feature(name) == pytest.approx(2_400, rel=0.01), name


@pytest.mark.parametrize(
    "moved",
    [
        [(3_000, "J SMITH", 25), (-3_000, "JOHN SMITH", 23)],
        [(3_000, "J SMITH SALARY", 25), (-2_950, "J SMITH", 12)],
        [(3_000, "ZELLE FROM JOHN SMITH", 25), *((-500, "ZELLE TO JOHN SMITH", day) for day in range(18, 24))],
        [(3_000, "J SMITH", 25), *((-500, "J SMITH", day) for day in range(18, 24))],
        [*((600, "J SMITH", day) for day in range(20, 25)), (-3_000, "J SMITH", 15)],
        [(-500, "ATM WITHDRAWAL", 25), (500, "CASH DEPOSIT", 23)],
        [(-900, "BRAMBLE JEWELLERS", 25), (900, "BRAMBLE JEWELLERS", 12)],
    ],
)
def test_money_sent_round_by_other_routes_is_no_income(moved):
    found = features_of(statement(*PAY, *(row for each in moved for row in monthly(*each))))
    assert (found["monthly_income"], found["income_90d"]) == pytest.approx((2_400, 2_400))


def test_money_back_under_a_category_of_spending_is_no_income():
    rows = statement(*PAY, *monthly(-900, "electronics", 25), *monthly(900, "electronics", 12))
    found = features_of(rows.with_columns(category="description", description=None))
    assert found["monthly_income"] == pytest.approx(2_400)


def test_pay_that_is_swept_on_is_income_beside_a_small_benefit():
    rows = statement(*PAY, *monthly(-2_400, "J SMITH", 9), *monthly(100, "CHILD BENEFIT", 4))
    assert features_of(rows)["monthly_income"] == pytest.approx(2_500)


@pytest.mark.parametrize("months", [3, 6, 24])
@pytest.mark.parametrize("days_ago", [10, 20, 40])
@pytest.mark.parametrize(
    ("amount", "text"), [(5_000, "HALDEN & ROWE"), (1_500, "HALDEN & ROWE SALARY"), (900, "J SMITH")]
)
def test_a_single_bonus_or_gift_is_not_monthly_income(amount, text, days_ago, months):
    shopping = [(day, -9 - day / 100, "TESCO STORES") for day in range(1, 30 * months, 2)]
    rows = statement(*monthly(2_400, "HALDEN & ROWE", months=months), *shopping, (days_ago, amount, text))
    assert features_of(rows)["monthly_income"] == pytest.approx(2_400)


def test_commission_that_comes_every_quarter_is_income():
    commission = monthly(3_000, "HALDEN & ROWE", months=12)[::3]
    rows = statement(*monthly(2_400, "HALDEN & ROWE", months=12), *commission)
    assert features_of(rows)["monthly_income"] == pytest.approx(3_400, rel=0.02)


def test_a_first_pay_counts_beside_a_benefit():
    rows = statement(*PAY[6:], *monthly(100, "CHILD BENEFIT", 4), (28, 2_400, "KOVARA PAYROLL"))
    assert features_of(rows)["monthly_income"] > 400


@pytest.mark.parametrize("before", [2_000, 3_600, 9_000])
def test_a_new_rate_counts_in_full_once_it_has_been_paid_twice(before):
    pay = [*monthly(2_400, "HALDEN & ROWE", months=2), *monthly(before, "HALDEN & ROWE", 71, 4)]
    rent = [*monthly(-900, "RENT", 3, 2), *monthly(-before / 4, "RENT", 64, 4)]
    found = features_of(statement(*pay, *rent, *PAY[6:]))
    assert (found["monthly_income"], found["monthly_commitments"]) == pytest.approx((2_400, 900))


def test_an_overpayment_is_no_commitment():
    rows = statement(*PAY, *monthly(-200, "LOAN REPAYMENT", 8), (38, -3_000, "LOAN REPAYMENT"))
    assert features_of(rows)["monthly_commitments"] == pytest.approx(200)


@pytest.mark.parametrize("text", [True, False])
@pytest.mark.parametrize("days", [-11, 10])
def test_one_pay_far_from_its_day_is_no_missed_pay(days, text):
    pay_days = RHYTHMS["on the last day"][0].copy()
    pay_days[pay_days == np.datetime64("2024-06-30")] += days
    assert each_day(account(pay_days, 2_400.0, text=text), 200).feature("monthly_income") == pytest.approx(2_400, 0.01)


def test_a_first_job_counts_in_full_once_it_has_paid_twice():
    found = features_of(statement(*monthly(2_400, "KOVARA PAYROLL", months=2), *PAY[6:]))
    assert found["monthly_income"] == pytest.approx(2_400)


@pytest.mark.parametrize(("newest", "oldest"), [(55, 200), (1, 65)])
def test_pay_counts_in_full_when_its_account_s_statements_cover_less(newest, oldest):
    main = [(*each[:3], {"account": "1"}) for each in PAY if newest <= each[0] <= oldest]
    found = features_of(statement(*main, *((*each, {"account": "2"}) for each in PAY[6:])))
    assert (found["monthly_income"], found["income_30d"], found["income_all"]) == pytest.approx([2_400] * 3)


def test_pay_that_stops_in_an_otherwise_idle_account_is_gone():
    pay = monthly(2_400, "HALDEN & ROWE", 71, 12, account="1")
    assert features_of(statement(*pay, *((*each, {"account": "2"}) for each in PAY[6:])))["monthly_income"] == 0


@pytest.mark.parametrize(
    ("coming", "going"), [("KESTREL FUNDS", "KESTREL FUNDS"), ("ACH CREDIT KOVARA PAYDAY", "ACH DEBIT KOVARA PAYDAY")]
)
def test_money_that_is_paid_back_with_interest_was_a_loan(coming, going):
    found = features_of(statement(*PAY, *monthly(400, coming, 25), *monthly(-500, going, 5)))
    assert (found["monthly_income"], found["monthly_commitments"]) == pytest.approx((2_400, 500))
    assert found["new_loans_90d"] == pytest.approx(1)


@pytest.mark.parametrize(
    "rows",
    [
        [(40, 400, "ZELLE FROM JOHN SMITH"), (20, -500, "ZELLE TO JOHN SMITH")],
        [(60, -30, "ZZYX"), (40, 400, "ZZYX"), (20, -500, "ZZYX")],
        [(40, 400, "ZZYX"), (20, -400, "ZZYX")],
    ],
)
def test_money_that_goes_both_ways_between_friends_is_no_loan(rows):
    assert features_of(statement(*PAY, *rows))["new_loans_all"] == 0


@pytest.mark.parametrize("payer", ["AVIVA PENSION", "NEST PENSION", "STANDARD LIFE PENSION"])
def test_a_pension_from_a_savings_firm_is_income(payer):
    assert features_of(statement(*monthly(900, payer), *PAY[6:]))["monthly_income"] == pytest.approx(900)


def test_a_day_s_order_settles_neither_a_loan_nor_which_account_is_paid():
    rolled = [(60, 400, "ZZYX"), (40, -500, "ZZYX"), (40, 400, "ZZYX"), (20, -500, "ZZYX")]
    ended = [(*each[:3], {"account": "1"}) for each in PAY if each[0] > 55]
    split = monthly(300, "HALDEN & ROWE", 71, 4, account="2")
    rows = statement(*rolled, *ended, *split, *((*each, {"account": "2"}) for each in PAY[6:]))
    assert features_of(rows)["new_loans_all"] > 0
    assert features_of(rows) == pytest.approx(features_of(rows.reverse()), nan_ok=True)


def test_two_invoices_beside_a_small_benefit_are_no_one_offs():
    rows = statement(*PAY[6:], *monthly(100, "CHILD BENEFIT", 4), (40, 7_000, "ZZYX"), (130, 5_000, "KOVARA"))
    assert features_of(rows)["monthly_income"] > 2_000

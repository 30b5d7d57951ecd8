import pytest
from pydantic import ValidationError

from tests.features.helpers import applying, features, ledger, row
from txscore_core.categories.categoriser import Categoriser
from txscore_core.features.build import build_features
from txscore_core.settings import FeatureSettings

BUILT_IN = Categoriser.from_settings(FeatureSettings())
CODES = [f"{code:04}" for code in range(10_000)]


@pytest.mark.parametrize(
    ("category", "role"),
    [
        ("debt-collection", "collections"),
        ("secured-loan", "loan"),
        ("Loan Repayment", "repayment"),
        ("social_benefit", "income"),
        ("wages", "income"),
        ("income tax", "bills"),
        ("self", "transfer"),
        ("self-employed", "income"),
        ("cash advance", "loan"),
        ("medical-care", "sensitive"),
        ("health insurance", "sensitive"),
        ("union dues", "sensitive"),
        ("credit union loan", "loan"),
        ("Santé", "sensitive"),
        ("Zahnarzt", "sensitive"),
        ("Frais médicaux", "sensitive"),
        ("Quota sindacale", "sensitive"),
        ("Zdrowie i uroda", "sensitive"),
        ("АПТЕКИ", "sensitive"),
        ("Υγεία", "sensitive"),
        ("5912", "sensitive"),
        ("5411", "ordinary"),
        ("party supplies", "ordinary"),
        ("alphabet soup", "ordinary"),
        ("食料品", "ordinary"),
    ],
)
def test_a_category_takes_the_role_of_its_words(category, role):
    assert BUILT_IN.category_role(category) == role


def test_there_are_sixteen_mcc_groups_and_narrow_ranges_win():
    assert len({BUILT_IN.rules.tables.mcc_group(code) for code in CODES} - {"other"}) == 16
    assert [BUILT_IN.rules.tables.mcc_group(code) for code in ("5411", "6011", "6012", "0000")] == [
        "groceries",
        "cash",
        "financial services",
        "other",
    ]


def test_all_of_the_health_group_is_sensitive():
    health = [code for code in CODES if BUILT_IN.rules.tables.mcc_group(code) == "health"]
    assert {BUILT_IN.rules.tables.mcc_role(code) for code in health} == {"sensitive"}


def test_settings_override_the_built_in_tables_even_with_a_wider_range():
    table = Categoriser.from_settings(
        FeatureSettings(category_roles={"Lön": "income", "cash": "ordinary"}, mcc_groups={"6000-6099": "bank"})
    )
    assert [table.category_role(name) for name in ("lön maj", "cash", "rent")] == [
        "income",
        "ordinary",
        "bills",
    ]
    assert [table.rules.tables.mcc_group(code) for code in ("6011", "5411")] == ["bank", "groceries"]


def test_settings_can_replace_the_built_in_tables():
    table = Categoriser.from_settings(FeatureSettings(built_in_tables=False))
    assert (
        table.category_role("salary"),
        table.rules.tables.mcc_role("7995"),
        table.rules.tables.mcc_group("5411"),
    ) == (
        "ordinary",
        "ordinary",
        "other",
    )


def test_tables_that_call_nothing_sensitive_do_not_claim_to_hide_it():
    assert BUILT_IN.hides_sensitive
    assert not FeatureSettings(built_in_tables=False, category_roles={"lön": "income"}).hides_sensitive
    assert not FeatureSettings(fold_sensitive=False).hides_sensitive


@pytest.mark.parametrize(
    "entry",
    [{"mcc_roles": {"59": "cash"}}, {"mcc_groups": {"6000-5000": "x"}}, {"category_roles": {"-": "cash"}}],
)
def test_malformed_entries_are_refused(entry):
    with pytest.raises(ValidationError):
        FeatureSettings(**entry)


def test_the_category_outranks_the_mcc_unless_the_mcc_is_sensitive():
    found = features(
        row(1, -10, "casino", mcc="6011"), row(1, -20, "misc", mcc="6011"), row(1, -70, "cash", mcc="5912")
    )
    assert (found["gambling_share_all"], found["cash_share_all"]) == pytest.approx((0.1, 0.2))


def test_sensitive_rows_lose_both_category_and_mcc():
    rows = ledger(row(1, -1, "church", mcc="5999"), row(1, -2, "shopping", mcc="5912"), row(1, -4, mcc="8651"))
    table = build_features(rows, applying(), FeatureSettings())
    assert table.categories["kind", "name", "money_out"].rows() == [("category", "other", 7)]


@pytest.mark.parametrize("category", ["disability benefit", "maternity pay", "hospital payroll"])
def test_income_that_reveals_health_counts_like_any_other(category):
    assert features(row(1, 900, category), row(2, 100, "misc"))["earned_share_all"] == pytest.approx(0.9)


def test_pay_from_a_sensitive_merchant_is_income():
    assert features(row(1, 900, "pay", mcc="8062"), row(2, 100, "misc"))["earned_share_all"] == pytest.approx(0.9)

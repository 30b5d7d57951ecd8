import iso18245
import polars as pl
import pytest

from tests.categories.helpers import BUILT_IN, meaning

TABLES = BUILT_IN.rules.tables
NETWORK_CODES = iso18245.get_all_mccs()


@pytest.mark.parametrize(
    ("text", "amount", "category", "mcc", "role", "group"),
    [
        ("BET365", -1, "groceries", None, "essentials", "groceries"),
        ("BET365", -1, "restaurant", None, "ordinary", "restaurants"),
        ("BET365", -1, None, "5812", "ordinary", "restaurants"),
        ("TESCO", -1, None, "7995", "gambling", "entertainment"),
        ("TESCO", -1, "casino", "5411", "gambling", "groceries"),
        ("WONGA", 1, "salary", None, "income", None),
        # A category that says little, or less than the text and nothing against it, leaves room for the text.
        ("BET365", -1, "misc", None, "gambling", "entertainment"),
        ("BET365", -1, "Transfer", None, "gambling", "entertainment"),
        ("BET365", -1, "entertainment", None, "gambling", "entertainment"),
        ("WONGA", -1, None, "4829", "loan", "financial services"),
        ("BOOTS THE CHEMIST", -1, "shopping", None, "sensitive", "shops"),
        (None, 1, "Transfer", None, "transfer", None),
        (None, 1, "refund", None, "refund", None),
        (None, 1, "fee refund", None, "refund", None),
        (None, 1, "salary advance", None, "loan", "financial services"),
        (None, 1, "child support", None, "income", None),
        (None, -1, "child support", None, "bills", None),
        (None, 1, None, "5651", "refund", "clothing"),
        (None, 1, None, "4829", "ordinary", "financial services"),
        ("TESCO PAYROLL", 1, "groceries", None, "income", None),
    ],
)
def test_given_categories_and_mccs_win_and_are_understood_as_text_is(text, amount, category, mcc, role, group):
    found = meaning(text, amount, category, mcc)
    assert (found["role"], found["spending_group"]) == (role, group)


@pytest.mark.parametrize(
    "row",
    [
        {"category": "cancer treatment"},
        {"category": "gay bar"},
        {"category": "Podiatrists and Chiropodists"},
        {"category": "shopping", "description": "CVS/PHARMACY #4412"},
        {"mcc": "5999", "description": "FIRST BAPTIST CHURCH"},
        {"description": "GRINDR"},
        {"description": "AL NOOR HALAL MEATS"},
        {"description": "WALGREENS REFUND", "amount": 1},
    ],
)
def test_sensitive_spending_is_folded_wherever_it_is_recognised(row):
    found = meaning(**row, folded=True)
    assert found["category"] in ("other", None)
    assert found["spending_group"] is None
    assert found["kind"] == found["role"] == ("refund" if "amount" in row else "ordinary")


def test_all_lawful_income_looks_the_same_to_a_model():
    names = [
        "salary",
        "unemployment benefit",
        "state pension",
        "disability benefit",
        "maternity pay",
        "Universal Credit",
    ]
    by_category = [meaning(amount=900, category=name, folded=True) for name in names]
    by_text = [meaning(name, 900, folded=True) | {"payee": None} for name in names]
    assert by_category == [by_category[0]] * len(names)
    assert by_text == [by_category[0] | {"category": None}] * len(names)
    assert by_category[0]["role"] == by_category[0]["category"] == "income"


@pytest.mark.parametrize(
    ("code", "role", "group"),
    [
        ("5262", "ordinary", "shops"),
        ("5552", "essentials", "cars and fuel"),
        ("5983", "bills", "utilities and housing"),
        ("9222", "penalty", "education and public services"),
        ("5511", "ordinary", "cars and fuel"),
    ],
)
def test_codes_have_their_networks_meanings(code, role, group):
    assert (TABLES.mcc_role(code), TABLES.mcc_group(code)) == (role, group)


def test_every_merchants_code_in_the_networks_lists_has_a_group():
    without = {entry.mcc for entry in NETWORK_CODES if TABLES.mcc_group(entry.mcc) == "other"}
    assert without == {"9700", "9701", "9702", "9950"}  # The networks' own services.


def test_the_networks_names_as_categories_agree_with_their_codes():
    names = [
        (name, TABLES.mcc_role(entry.mcc), TABLES.mcc_group(entry.mcc))
        for entry in NETWORK_CODES
        for name in (entry.iso_description, entry.visa_description, entry.stripe_description)
        if name and entry.mcc != "5967"  # Adult content, under a name that does not say so.
    ]
    listed = pl.DataFrame(names, ["category", "by_code", "group"], orient="row").with_columns(amount=-1.0)
    listed = listed.hstack(BUILT_IN.apply(listed).columns("role").cast(pl.String))
    role, by_code = pl.col("role"), pl.col("by_code")
    accused = role.is_in(["gambling", "collections", "penalty", "loan", "repayment"]) & (role != by_code)
    assert listed.filter(accused, pl.col("group") != "financial services")["category"].to_list() == []
    assert listed.filter(by_code.is_in(["sensitive", "gambling"]), role != by_code)["category"].to_list() == []

from pathlib import Path

import polars as pl
import pytest

from tests.categories.helpers import BUILT_IN, described, meaning
from txscore_core.categories.kinds import KINDS
from txscore_core.categories.word_lists import built_in_sections

DEVELOPMENT = Path(__file__).parents[2] / "benchmarks" / "descriptions" / "development.csv"
RISKY = ["gambling", "loan", "repayment", "collections", "penalty"]


@pytest.mark.parametrize(
    ("text", "amount", "role", "kind", "group"),
    [
        ("ACME CORP DES:PAYROLL ID:4412", 1, "income", "pay", None),
        ("AB123456C DWP UC", 1, "income", "benefit", None),
        ("CASINO ARIZONA PAYROLL", 1, "income", "pay", None),
        ("RENT MARCH", 1, "income", "income", None),
        ("RENT MARCH", -1, "bills", "rent", "utilities and housing"),
        ("FPI LENDINGSTREAM", 1, "loan", "payday", "financial services"),
        ("KLARNA*ASOS.COM", -1, "loan", "buy now pay later", "financial services"),
        ("KLARNA REFUND", 1, "refund", "refund", None),
        ("JEFFERSON CAP SYS", -1, "collections", "collections", "financial services"),
        ("AMEX EPAYMENT", -1, "repayment", "card", "financial services"),
        ("PAYMENT RECEIVED - THANK YOU", 1, "repayment", "card", "financial services"),
        ("RTND ITEM CHRG", -1, "penalty", "returned item", "financial services"),
        ("Rücklastschriftgebühr", -1, "penalty", "returned item", "financial services"),
        ("LNK TESCO HIGH ST", -1, "cash", "cash", "cash"),
        ("Online Transfer to SAV ...4412", -1, "transfer", "savings", None),
        ("Transfer", 1, "transfer", "own transfer", None),
        ("TESCO STORES 2231", -1, "essentials", "groceries", "groceries"),
        ("TESCO STORES 2231", 1, "refund", "merchant credit", "groceries"),
        ("TESCO STORES BGC", 1, "ordinary", "person", None),
        ("HALDEN & ROWE", 1, "ordinary", "unknown", None),
        ("WALMART PHARMACY", -1, "sensitive", "health", "health"),
        ("CB PHIE DU CENTRE", -1, "sensitive", "health", "health"),
        ("OAK HILL ANIMAL HOSPITAL", -1, "ordinary", "business services", "business services"),
    ],
)
def test_text_and_sign_give_the_meaning(text, amount, role, kind, group):
    found = meaning(text, amount)
    assert (found["role"], found["kind"], found["spending_group"]) == (role, kind, group)


def test_innocent_names_are_never_gambling_or_debt():
    found = described(
        [
            *("BETTER BATHROOMS", "CASINO SUPERMARCHE", "PAYDAY CANDY", "POKER FACE TATTOO", "ALPHABET", "Sorbet"),
            *("4 CASINO ROAD", "WOOLWORTHS CASINO NSW", "POS SRI SAI COLLECTIONS", "GARNISH", "LOANHEAD TAKEAWAY"),
            *("Zelle to Dave", "FPO WILLIAM HILL", "FPO MR COOPER", "Loan Nguyen", "BETTY LOWELL", "CORAL JONES"),
            *("VENMO poker night", "TARGET 00012 CARD 4412", "TD VISA DEBIT 4412", "CARD PAYMENT TO TESCO"),
            *("JACKPOT RECORDS", "WILLIAM HILL ESTATE WINERY", "PAYDAY BREWING", "FID BKG SVC LLC MONEYLINE"),
        ]
    )
    assert found.filter(pl.col("role").is_in(RISKY))["payee"].to_list() == []


def test_the_text_model_places_merchants_that_no_table_lists():
    found = described(["VERCELLI JAPANESE", "ORMSKIRK LASH STUDIO", "QUILLON BICYCLES", "TARBUCK AUTOMOTIVE"])
    assert found["spending_group"].to_list() == ["restaurants", "personal services", "shops", "cars and fuel"]
    assert found["understood"].all()


def test_the_text_model_cannot_accuse_anyone():
    assert {KINDS[kind].role for kind in BUILT_IN._reader.model.kinds} == {
        "ordinary",
        "essentials",
        "bills",
        "sensitive",
    }


def test_people_and_nonsense_stay_unknown():
    found = described(["Zelle to Maria Lopez", "UPI/4123/RAHUL KUMAR", "MR J SMITH", "CHECK 1042", "ZXQV KLMNOP"])
    assert found.select("understood", "spending_group").unique().rows() == [(False, None)]


def test_the_development_set_does_not_regress():
    rows = pl.read_csv(DEVELOPMENT)
    found = BUILT_IN.apply(rows).columns("role")["role"].cast(pl.String)
    assert (found == rows["role"]).mean() >= 0.97
    assert rows["role"].filter(found.is_in(RISKY)).is_in(RISKY).all()


@pytest.mark.parametrize("table", ["events", "finance", "sensitive", "brands", "trades", "hints"])
def test_every_entry_is_found_in_its_own_spelling(table):
    rows = [
        (spelling.strip("=*"), 1.0 if ", in" in heading else -1.0)
        for heading, entries in built_in_sections(table)
        if heading.split(",")[0] not in ("nothing", "unknown", "person")
        for entry in entries
        for spelling in entry.split(" / ")
        if spelling[0] != "("
    ]
    listed = pl.DataFrame(rows, ["description", "amount"], orient="row")
    without_model = type(BUILT_IN)({name: data for name, data in BUILT_IN.to_files().items() if "model" not in name})
    understood = without_model.apply(listed).columns("understood")["understood"]
    assert listed.filter(~understood)["description"].to_list() == []

import json

import pytest

from tests.ingest.formats.reading import booked, entries, refused, stated
from txscore_core.ingest.layout.header import NotAStatementError


def plaid(key, amount, **more):
    return {"transaction_id": key, "account_id": "a", "date": "2024-01-10", "amount": amount, "pending": False} | more


def berlin(amount, **more):
    return {"bookingDate": "2024-01-10", "transactionAmount": {"amount": str(amount), "currency": "EUR"}} | more


def uk(amount, **more):
    return {
        "BookingDateTime": "2024-01-10T00:00:00Z",
        "Amount": {"Amount": amount},
        "CreditDebitIndicator": "Debit",
    } | more


def test_plaids_pages_of_changes_leave_the_latest_version_of_each_transaction():
    first = {"added": [plaid("a", 1), plaid("b", 2), plaid("c", -4)], "has_more": True}
    second = {
        "added": [plaid("c", -4)],
        "modified": [plaid("a", 8), plaid("z", 16)],
        "removed": [{"transaction_id": "b"}],
    }
    assert booked(json.dumps([first, second])) == booked(f"{json.dumps(first)}\n{json.dumps(second)}") == [-8, 4]


def test_plaids_balance_counts_only_where_no_transaction_can_lie_between():
    account = {"account_id": "a", "type": "credit", "balances": {"current": 40}}
    assert stated(json.dumps({"accounts": [account], "transactions": [plaid("a", 1)], "total_transactions": 1})) == []
    report = {
        "report": {"items": [{"accounts": [account | {"historical_balances": [], "transactions": [plaid("a", 1)]}]}]}
    }
    assert stated(json.dumps(report)) == [("closing", "2024-01-10", -40)]


def test_plaids_category_and_the_banks_own_text_are_kept():
    row = plaid("a", 1, name="Uber", original_description="UBER 0630", personal_finance_category={"detailed": "A_B"})
    assert booked(json.dumps([row]), "description", "category") == [("UBER 0630", "A B")]


def test_the_berlin_groups_variants():
    rows = [
        berlin(-5, creditorName="Gym", debtorName="Jo", remittanceInformationUnstructuredArray=["May", "fee"]),
        berlin(6, creditDebitIndicator="DBIT", merchantCategoryCode="5411", additionalInformation="Shop"),
        berlin(
            7,
            debtorName="Acme",
            balanceAfterTransaction={"balanceAmount": {"amount": "9"}, "balanceType": "interimBooked"},
        ),
        {"value_date": "2024-01-10", "transaction_amount": {"amount": 8}, "status": "BOOK"},
    ]
    text = json.dumps({"transactions": {"booked": rows, "information": [berlin(1)], "all": rows}})
    assert booked(text, "amount", "description", "mcc", "balance") == [
        *((-5, "Gym May fee", None, None), (-6, "Shop", "5411", None), (7, "Acme", None, 9), (8, None, None, None))
    ]


def test_a_bank_that_writes_its_payments_as_positive_is_refused():
    assert "payments to others are positive" in refused(json.dumps({"booked": [berlin(5, creditorName="Gym")] * 4}))


def test_uk_statuses_balances_and_merchants():
    balance = {"Amount": {"Amount": "-3.00"}, "CreditDebitIndicator": "Debit"}
    rows = [
        uk("1", Status="BOOK", Balance=balance | {"Type": "ClosingBooked"}),
        uk(
            "2",
            Status="Booked",
            Balance=balance | {"Type": "InterimAvailable"},
            MerchantDetails={"MerchantCategoryCode": "7995"},
        ),
        uk("4", Status="Rejected"),
        uk("8", Status="PDNG"),
    ]
    assert entries(json.dumps({"Data": {"Transaction": rows}})).select("amount", "status", "balance", "mcc").rows() == [
        *(
            (-1, "booked", -3, None),
            (-2, "booked", None, "7995"),
            (-4, "failed", None, None),
            (-8, "pending", None, None),
        )
    ]


@pytest.mark.parametrize(
    "document",
    [
        {"name": "Jo", "applied": "2024-01-10", "loans": 2},
        {"transactions": {"booked": [], "pending": []}},
        {"balances": [{"balanceAmount": {"amount": "1.00"}, "referenceDate": "2024-01-10"}]},
        {"results": [{"current": 1.5, "available": 1.5, "update_timestamp": "2024-01-10T00:00:00Z"}]},
        {
            "client_id": "1",
            "as_of": "2024-01-10",
            "status": "ok",
            "pd": 0.1,
            "model_id": "x",
            "months": [{"amount": 1}],
        },
        [],
    ],
)
def test_json_that_lists_no_transactions_is_passed_over(document):
    with pytest.raises(NotAStatementError):
        entries(json.dumps(document))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"account_id": "a", "date": "2024-01-10", "amount": 5}]', "not from Plaid"),
        ('{"umsaetze": [{"tag": "10.01.2024", "betrag": "-5,00"}]}', "not from Plaid"),
        ('{"data": [["2024-01-10", -5.5]]}', "not from Plaid"),
        ('{"error_code": "ITEM_LOGIN_REQUIRED"}', "error from the service"),
        (json.dumps([plaid("a", 1), {"amount": 2}]), "transaction 2 has not the fields"),
        (json.dumps([plaid("a", True)]), "for an amount"),
        (json.dumps([plaid("a", float("nan"))]), "for an amount"),
        (json.dumps([uk("1", CreditDebitIndicator=None)]), "no mark of credit or debit"),
        (json.dumps([plaid("a", 1), berlin(1)]), "several services"),
        (json.dumps([plaid("a", 1)])[:-2], "cut short"),
        ('{"a":' * 100_000, "nested too deeply"),
    ],
    ids=range(11),
)
def test_json_that_may_hold_transactions_is_never_passed_over(text, cause):
    assert cause in refused(text)

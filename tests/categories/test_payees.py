import pytest

from tests.categories.helpers import described

SPELLINGS = {
    "JOES CAFE": [
        "CARD PAYMENT TO Joe's Café 0042 LEEDS ON 12/03/2024",
        "POS DEBIT JOES CAFE #17 TULSA OK",
        "PURCHASE AUTHORIZED ON 03/12 SQ *JOES CAFE Smallville KS S384072123456789 CARD 4412",
        "CHECKCARD 0312 TST* JOES CAFE - DOWNTOWN",
        "JOES CAFE    LONDON    GBR",
        "Visa Debit Purchase Card 4412 Joes Cafe Sydney NSW AUS",
        "UPI-JOES CAFE-joescafe@okhdfcbank-HDFC0001234-412345678901-UPI",
        "UPI/DR/412345678901/JOES CAFE/YESB/q123456@ybl",
        "PAIEMENT CB 1203 JOES CAFE PARIS",
        "PAYPAL *JOES CAFE 4029357733",
        "POS12MAR JOES CAFE",
        "/TRTP/SEPA OVERBOEKING/IBAN/NL12ABNA0123456789/BIC/ABNANL2A/NAME/JOES CAFE/REMI/4412",
        "PAGAMENTO POS DEL 12/03/24 ORE 12:30 PRESSO JOES CAFE MILANO",
    ],
    "HALDEN & ROWE": [
        "HALDEN & ROWE LTD BGC",
        "FPI HALDEN AND ROWE LIMITED REF 4412",
        "HALDEN & ROWE DES:PAYROLL ID:XXXXX4412 INDN:DOE,JANE CO ID:XXXXX9921 PPD",
        "SALARY MARCH HALDEN&ROWE",
        "Halden & Rowe APR 24",
        "NEFT CR-CITI0000002-HALDEN & ROWE PVT LTD-J DOE-CITIN24412345678",
        "SEPA-Überweisung Halden & Rowe GmbH EREF+4412A9",
    ],
    "AMAZON": ["AMZN Mktp US*2K4LM9TR0 Amzn.com/bill WA", "AMAZON.CO.UK*AB12C3DE4", "Amazon.de"],
    "BET365": ["WWW.BET365.COM 12MAR24", "Bet 365 Stoke", "HILLSIDE SPORTS 4412"],
    "CITY OF LEEDS": ["DD CITY OF LEEDS 4412"],
    "ПЯТЕРОЧКА": ["Пятерочка 4412"],
}


@pytest.mark.parametrize("payee", SPELLINGS)
def test_one_counterparty_has_one_name(payee):
    assert described(SPELLINGS[payee])["payee"].to_list() == [payee] * len(SPELLINGS[payee])


def test_different_counterparties_keep_different_names():
    texts = [
        "Zelle to Mary Jackson",
        "Zelle to Mary Austin",
        "SMITH-JONES LTD",
        "SMITH LTD",
        "PAYPAL *ABC",
        "PAYPAL *XYZ",
    ]
    assert described(texts)["payee"].n_unique() == len(texts)


def test_a_known_name_in_a_remark_is_not_the_payee():
    assert described(["Zelle payment to Ann Reed for netflix"])["payee"].item() == "ANN REED"


def test_a_text_of_banks_words_alone_is_its_own_payee():
    assert described(["DIRECT DEBIT 4412 MAR", "direct debit 9921 APR"])["payee"].to_list() == ["DIRECT DEBIT"] * 2


def test_a_text_without_words_has_no_payee():
    found = described([None, "", "  ", "4412 / 99-21", "***"])
    assert found.select("payee", "role", "understood").unique().rows() == [(None, "ordinary", False)]

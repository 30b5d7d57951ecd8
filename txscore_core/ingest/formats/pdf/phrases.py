"""The words around a PDF statement's table, beyond those that tables of cells share."""

import re

from txscore_core.ingest import vocabulary
from txscore_core.ingest.values.shapes import CODES

ACCENTS = {ord(letter): f"[{same}]" for same in ("eéèê", "oóô", "aáàâ", "iíî") for letter in same}


def _any_of(phrases: str, flags: int = re.IGNORECASE) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{phrases})(?!\w)", flags)


def _shared(table: str, entry: str) -> str:
    """Longest first. Names as short as `in` and `af` would match any sentence."""
    phrases = sorted(vocabulary.phrases(table, entry), key=len, reverse=True)
    kept = (re.escape(phrase) for phrase in phrases if len(phrase) > 3 or "/" in phrase)
    # Capitals often lose their accents, and French adds them to `debit` and `credit`.
    return "|".join(re.sub("balance$", "bal(?:ance)?", phrase).translate(ACCENTS) for phrase in kept)


CURRENCY = rf"[A-Z]{{0,2}}[$£€¥₹₽₩₺₪₫₦]|Euro|{CODES}|zł|Kč|Ft|kr\.?|Rs\.?|Rp\.?|RM|円|원"
CURRENCY_NAMES = {"EURO": "EUR", "RP": "IDR", "RM": "MYR", "円": "JPY", "원": "KRW", "₫": "VND", "₦": "NGN"}
CURRENCY_CODE = _any_of(CODES, 0)
WHOLE_UNITS = _any_of("JPY|KRW|CLP|HUF|ISK|VND|IDR|COP|Ft|Rp|[\\d,]*[円원]|[¥₩₫][\\d,]*", 0)
IN_MARKS, OUT_MARKS = "CR|Cr|cr|C|H|Bij", "DR|Dr|dr|DB|D|OD|S|Af"

OPENING = _any_of(
    f"{_shared('labels', 'opening')}|(?:last|prior) (?:statement(?:'s)? |month's )?balance|balance (?:from )?last "
    "statement|vorig saldo|oud saldo|saldo precedente|saldo poprzednie|forrige saldo|saldo (?:der )?letzten? abrechnung"
)
CLOSING = _any_of(
    f"{_shared('labels', 'closing')}|new balance|final balance|balance this statement|nieuw saldo|saldo actual|"
    "nuevo saldo|nuovo saldo|ny saldo|nytt saldo"
)
# These stand at the edges of pages and days too, so they need not be the statement's own.
INTERIM = _any_of(
    "(?:balance )?(?:brought |carried )?forward|(?:balance )?[bc]/f|saldo do dia|übertrag|(?:à )?report(?:er)?"
)
BALANCE = _any_of(f"{_shared('columns', 'balance')}|übertrag|(?:à )?report(?:er)?|riporto|suma y sigue")
BEFORE_LABEL = re.compile(
    rf"(?i)\W*(?:(?:{CODES}|your|the|statement|total|account|ledger|current|votre|ihr|dein|uw|su)\W+){{0,2}}"
)
AFTER_LABEL = re.compile(
    r"(?i)(?:[\W\d_]|(?:[^\W\d]{1,3}|total|from|date|last|statement|period|account|cr[ée]diteur|d[ée]biteur)\b)*+"
)
OVERDRAWN = _any_of("d[ée]biteur|overdrawn|deudor|devedor|a debito")
TOTAL = _any_of(f"{_shared('labels', 'totals')}|(?:sub-? ?)?total[ei]?|totaux|totaal|(?:zwischen)?summe|summa|razem")
MONEY_IN = _any_of(
    f"{_shared('columns', 'credit')}|additions|receipts|gutschriften|zu ihren gunsten|^(?:in|bij)(?= ?\\(|$)"
)
MONEY_OUT = _any_of(
    f"{_shared('columns', 'debit')}|subtractions|deductions|checks|cheques|purchases|fees|charges|"
    "(?:electronic|other) payments|interest charged|cash advances|belastungen|zu ihren lasten|^(?:out|af)(?= ?\\(|$)"
)
# Headings of tables whose dates and amounts are no booked transactions, or are listed elsewhere too.
OTHER_TABLE = _any_of(
    f"{_shared('labels', 'pending_heading')}|daily (?:\\w+ )?balances?|balance (?:summary|activity|by date)|"
    "summary of checks|(?:upcoming|scheduled|reverted) \\w+|pending from|items (?:paid|returned unpaid)"
)
CARD = _any_of(
    "minimum (?:amount|payment|repayment)|min\\.? (?:amount|payment) due|total amount due|paiement minimum|"
    "pago mínimo|pagamento mínimo|mindestbetrag|mindestzahlung|minimaal te betalen"
)
ACCOUNT_WORD = _any_of("account|a/c|acct|iban|konto\\w*|compte|cuenta|conto|conta|rekening\\w*|card number|currency")
ACCOUNT_NUMBER = re.compile(
    r"(?<![\w/.,-])(?:[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?\d{1,3})?|[\dXx*•][\dXx*• -]{4,30}\d)(?![\w/]|[.,]\d)"
)

"""What dates and numbers look like, to tell a column by its cells. The patterns serve Python and Polars alike."""

import re
from functools import cache

from txscore_core.ingest.vocabulary import month_numbers

CODES = (
    "AED ARS AUD BDT BGN BRL CAD CHF CLP CNY COP CZK DKK EGP EUR GBP GEL GHS HKD HRK HUF IDR ILS INR ISK "
    "JPY KES KRW KZT LTL LVL MAD MXN MYR NGN NOK NZD PEN PHP PKR PLN RON RSD RUB RUR SAR SEK SGD THB TRY TWD "
    "UAH USD VND ZAR"
).replace(" ", "|")
CURRENCY_WORDS = "ZŁ|Ł|KČ|FT|FR|KR|RS|RP|RM|KSH|TL|LEI|РУБ|ГРН|円|元|원|R"
# Credit or debit, written after a number. H and S are Haben and Soll.
MARKS = "CR|DR|DB|C|D|H|S"

_MONTH = rf"(?:{'|'.join(sorted({name[:3] for name in month_numbers()}))})[^\s\d]{{0,8}}"
_TIME = r"(?:[T, -].{0,4}\d\d?[:.]\d\d.{0,20}|\d{6}.{0,14}|Z|[+-]\d\d:\d\d)?"
DATE = (
    r"(?i)^[ ']*(?:[a-z]{3,9}, )?(?:"
    r"(?:\d\d?|\d{4}) ?[-/.年년] ?\d\d? ?[-/.月월] ?(?:\d\d?|\d{4})[.日일]?"
    r"|(?:19[789]|20[0-6])\d(?:0[1-9]|1[0-2])[0-3]\d(?:\.0)?"
    rf"|\d\d?(?:st|nd|rd|th|er| de )?[-/. ]*{_MONTH}(?: de )?[-/., ']*(?:\d\d|\d{{4}})"
    rf"|{_MONTH} ?\d\d?(?:st|nd|rd|th)?[-/., ]+(?:\d\d|\d{{4}})"
    rf"){_TIME} *$"
)
_UNIT = rf"(?:[A-Z]{{1,2}}\$|{CODES}|{CURRENCY_WORDS})?"
_DIGITS = r"\d[\d.,'\u2019\s]{0,30}(?:E[-+]\d\d?)?"
NUMBER = rf"(?i)^\s*\W{{0,3}}{_UNIT}\W{{0,3}}{_DIGITS}\W{{0,3}}{_UNIT}\W{{0,3}}(?:{MARKS})?\.?\s*$"
# Among numbers, those with a sign, decimals or a currency. The others may as well be counts or references.
MONEY = r"[.,]\d{1,3}\D*$|[.,]\d+[eE]|^\s*[-+(\u2212$£€]|[-)]\s*$"
# A plain header has no digit, and is spared the time that the patterns take to compile.
_DIGIT, _compiled = re.compile(r"\d"), cache(re.compile)


def is_date(cell: str) -> bool:
    return bool(_DIGIT.search(cell) and _compiled(DATE).match(cell))


def is_number(cell: str) -> bool:
    return bool(_DIGIT.search(cell) and _compiled(NUMBER).match(cell))

"""Currencies are never converted, only checked: a portfolio has one."""

import re
from collections.abc import Callable, Mapping

import polars as pl

from txscore_core.errors import private, setting
from txscore_core.ingest import notes
from txscore_core.ingest.formats.table import RawTable
from txscore_core.ingest.layout.conventions import Conventions
from txscore_core.ingest.layout.layout import MONEY
from txscore_core.ingest.values.codes import plain_word
from txscore_core.ingest.values.parsing import map_distinct
from txscore_core.ingest.values.shapes import CODES

# The currencies that a sign may stand for. Others, such as a rare sign, stand for themselves.
SIGNS = {
    **{"€": "EUR", "£": "GBP", "₹": "INR", "₽": "RUB", "₴": "UAH", "₩": "KRW", "₺": "TRY", "₪": "ILS"},
    **{"ZŁ": "PLN", "KČ": "CZK", "FT": "HUF", "FR": "CHF", "R$": "BRL", "US$": "USD", "RS": "INR PKR"},
    **{"R": "ZAR", "RP": "IDR", "RM": "MYR", "KSH": "KES", "TL": "TRY", "LEI": "RON", "РУБ": "RUB", "RUR": "RUB"},
    **{"ГРН": "UAH", "円": "JPY", "元": "CNY TWD", "원": "KRW", "₦": "NGN", "฿": "THB", "₱": "PHP", "EURO": "EUR"},
    "Ł": "GBP",  # The pound sign in the Central European code page.
    **{"¥": "JPY CNY", "KR": "DKK ISK NOK SEK", "$": "ARS AUD CAD CLP COP HKD MXN NZD SGD TWD USD"},
}
SECOND_CURRENCY = (
    f"is in {private('{}')}, a second currency beside {private('{}')}. Convert it; or, if the amounts are converted "
    f"already, set {setting('input.columns.currency', '')}."
)


def row_currencies(
    table: RawTable, numbers: Callable[[int], pl.DataFrame], breaks: Mapping[int, int]
) -> pl.Series | None:
    """By the currency column, else the sign beside the amount, else the header. None where nothing tells.

    `breaks` are those of the files that one balance proves. If it runs on where the currency changes, the column only
    says what each purchase was made in.
    """
    money = [role for role in MONEY if role in table.roles]
    claims = [parsed["currency"] for role in money if "currency" in (parsed := numbers(table.roles[role]))]
    if "currency" in table.roles:
        named = table.places.with_columns(named=map_distinct(table.column("currency"), plain_word, pl.String()))
        changes = (pl.col("named") != pl.col("named").shift()).sum().over("file")
        allowed = pl.col("file").replace_strict(breaks, default=None, return_dtype=pl.Int64)
        is_mixed = (
            (changes > 2 * allowed).fill_null(False) if breaks and named["named"].n_unique() > 1 else pl.lit(False)
        )
        claims.insert(0, named.select(pl.when(~is_mixed).then(pl.col("named").str.to_uppercase())).to_series())
    if unit := re.search(rf"(?<![A-Z])({CODES})\b|[$£€]|\bŁ\b", table.title(money[0]).upper()):
        claims.append(pl.repeat(unit[0], table.cells.height, eager=True))
    return pl.select(pl.coalesce(claims)).to_series() if claims else None


def settle_currency(found: pl.DataFrame, saved: Conventions | None) -> tuple[str | None, pl.DataFrame]:
    """The portfolio's currency; and NOTES on the rows in another, which `currency` names."""
    found = found.filter(topic=notes.CURRENCY).with_columns(currency="answer")
    if found.is_empty():
        return None, found
    currency = pl.col("currency")
    commonest = currency.sort_by(pl.col("count").sum().over("currency"), "currency").last()
    main = saved.currency if saved else found.select(commonest).item()
    # Where training saw no currency, each file need only agree with itself.
    expected = pl.lit(main) if main else currency.sort_by("count", "currency").last().over("file")
    found = found.with_columns(expected=expected)
    differs = [not _meanings(one) & _meanings(other) for one, other in found["currency", "expected"].rows()]
    foreign = found.filter(differs).with_columns(answer=pl.format(SECOND_CURRENCY, "currency", "expected"))
    return main, foreign.drop("expected")


def _meanings(sign: str) -> set[str]:
    return set(SIGNS.get(sign, sign).split())

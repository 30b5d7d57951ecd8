"""Turns debit and credit columns, flags and marks into signed amounts."""

from collections.abc import Mapping

import polars as pl

from txscore_core.ingest.formats.table import RawTable
from txscore_core.ingest.values.codes import plain_word
from txscore_core.ingest.values.parsing import map_distinct
from txscore_core.settings.input import InputSettings

DEBIT_FLAGS = ("d", "dr", "db", "debit", "dbit", "out", "outgoing", "outflow", "withdrawal", "expense")
CREDIT_FLAGS = ("c", "cr", "k", "credit", "crdt", "in", "incoming", "inflow", "deposit", "income", "+")
DEBIT, CREDIT, UNKNOWN = -1, 1, 0


def signed_amounts(table: RawTable, numbers: Mapping[str, pl.DataFrame], settings: InputSettings) -> pl.DataFrame:
    """`amount` and `other_amount`; `directed` where the file itself tells money in from money out.

    The amount is null where a number or a flag is unreadable.
    """
    if "amount" not in numbers:
        return _from_two_columns(table, numbers["debit"], numbers["credit"])
    amounts = numbers["amount"].with_columns(table.places["file"], side=_sides(table, numbers["amount"], settings))
    if amounts["side"].null_count() == amounts.height:
        return amounts.select(amount="value", other_amount="other", directed=False)
    value, side = pl.col("value"), pl.col("side")
    has_marks = "mark" in amounts.columns and amounts["mark"].is_not_null().any()
    marked = _any_in_file(pl.col("mark").is_not_null()) if has_marks else pl.lit(False)
    directed = _any_in_file(side.is_not_null()) if "flag" in table.roles else marked | _type_is_a_flag()
    # A statement may flag only its credits, or mark only its debits.
    debits, credits = _any_in_file(side == DEBIT), _any_in_file(side == CREDIT)
    unflagged = pl.when(~debits | (value == 0)).then(DEBIT).when(marked & ~credits).then(CREDIT)
    amounts = amounts.with_columns(directed=directed, side=side.fill_null(unflagged).replace(UNKNOWN, None))
    factor = pl.when("directed").then(side * _usual_sign(value, "file", "side")).otherwise(1)
    return amounts.select(amount=value * factor + 0.0, other_amount=pl.col("other") * factor, directed="directed")


def _type_is_a_flag() -> pl.Expr:
    """Beside signed amounts, a type of "debit" or "credit" only describes them, and may name the card."""
    value, side = pl.col("value"), pl.col("side")

    def mostly_positive(condition: pl.Expr) -> pl.Expr:
        return pl.when(condition).then(value.sign()).sum().over("file") > 0

    has_minuses = _any_in_file((value < 0) & side.ne_missing(CREDIT))
    are_reversals = mostly_positive(side == DEBIT) & mostly_positive(side.ne_missing(CREDIT))
    only_credits = _any_in_file(side == CREDIT) & ~_any_in_file(side == UNKNOWN)
    return (~has_minuses | are_reversals) & (_any_in_file(side == DEBIT) | only_credits)


def _any_in_file(condition: pl.Expr) -> pl.Expr:
    return condition.any().over("file")


def _sides(table: RawTable, amounts: pl.DataFrame, settings: InputSettings) -> pl.Expr:
    marks = pl.col("mark") if "mark" in amounts.columns else pl.lit(None, pl.Int8)
    role = next((role for role in ("flag", "type") if role in table.roles), None)
    if role is None:
        return marks
    sides = dict.fromkeys(DEBIT_FLAGS, DEBIT) | dict.fromkeys(CREDIT_FLAGS, CREDIT)
    sides |= {plain_word(flag) or "": DEBIT for flag in settings.debit_flags}
    sides |= {plain_word(flag) or "": CREDIT for flag in settings.credit_flags}

    def side(text: str) -> int | None:
        if word := plain_word(text):
            return sides.get(word, UNKNOWN)
        return DEBIT if text == "-" and role == "flag" else None

    return marks.fill_null(map_distinct(table.column(role), side, pl.Int8()))


def _from_two_columns(table: RawTable, debits: pl.DataFrame, credits: pl.DataFrame) -> pl.DataFrame:
    def money_of(numbers: pl.DataFrame) -> pl.DataFrame:
        sign, value = _usual_sign(pl.col("value"), "file"), pl.when("blank").then(0.0).otherwise("value")
        return numbers.with_columns(table.places["file"]).select(
            "blank", value=value * sign, other=pl.col("other").fill_null(value) * sign
        )

    out, into = money_of(debits), money_of(credits)
    amount, other = into["value"] - out["value"], into["other"] - out["other"]
    return pl.select(
        amount=pl.when(~(out["blank"] & into["blank"])).then(amount),
        other_amount=pl.when(other != amount).then(other),
        directed=True,
    )


def _usual_sign(value: pl.Expr, *group: str) -> pl.Expr:
    """Banks write debits with a minus or without; the few with the other sign are reversals."""
    return pl.when(value.sign().sum().over(*group) < 0).then(-1).otherwise(1)

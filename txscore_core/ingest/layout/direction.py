"""Turns debit and credit columns, flags, marks and fees into signed amounts."""

from functools import cache

import polars as pl

from txscore_core.ingest.layout.cells import ParsedCells
from txscore_core.ingest.layout.statuses import NO, YES
from txscore_core.ingest.values.codes import plain_word
from txscore_core.ingest.values.parsing import map_distinct
from txscore_core.ingest.vocabulary import keys, word_key

DEBIT, CREDIT, UNKNOWN = -1, 1, 0
# Columns of yes and no, and the side that yes stands for.
YES_MEANS = {"isdebit": DEBIT, "iscredit": CREDIT}
VALUE, SIDE = pl.col("value"), pl.col("side")


def money(cells: ParsedCells) -> pl.DataFrame:
    """The `amount` with its fees and the `balance`, and the `other_` of each under the other decimal mark.

    `directed` is true where the file itself tells money in from money out. Where a flag is unknown,
    `unflagged` is true and the amount keeps its written sign. A `blank` or unreadable amount is null.
    """
    roles = cells.roles
    amounts = _from_one_column(cells) if "amount" in roles else _from_two_columns(cells)
    amount, other = pl.col("amount"), pl.col("other_amount")
    for at, sign in cells.layout.fees:
        fee = _sizes(cells, at)
        only_fee = pl.col("blank") & fee["value"].ne_missing(0) & (at == roles.get("fee"))
        before = pl.when(only_fee).then(0.0).otherwise(amount)
        amounts = amounts.with_columns(
            amount=(before + sign * fee["value"]).round(6),
            other_amount=(other.fill_null(before) + sign * fee["other"]).round(6),
            blank=pl.col("blank") & ~only_fee,
        ).with_columns(other_amount=pl.when(other != amount).then(other))
    if "balance" not in roles:
        return amounts
    numbers = cells.numbers(roles["balance"])
    side = numbers.select(_sides(cells, numbers, "balance_flag").replace(UNKNOWN, None).fill_null(CREDIT)).to_series()
    amounts = amounts.with_columns(balance=numbers["value"] * side, other_balance=numbers["other"] * side)
    if not cells.layout.balance_before_row:
        return amounts
    balance = pl.col("balance")
    after, other_after = balance + amount, pl.col("other_balance").fill_null(balance) + other.fill_null(amount)
    return amounts.with_columns(balance=after.round(6), other_balance=pl.when(other_after != after).then(other_after))


def flag_role(cells: ParsedCells) -> str | None:
    return next((role for role in ("flag", "type") if role in cells.roles), None)


def _from_one_column(cells: ParsedCells) -> pl.DataFrame:
    numbers, role = _with_plus_marks(cells, cells.numbers(cells.roles["amount"])), flag_role(cells)
    amounts = numbers.with_columns(cells.files, side=_sides(cells, numbers, role))
    if amounts["side"].null_count() == amounts.height:
        given = bool(cells.layout.source)
        return amounts.select("blank", amount="value", other_amount="other", directed=given, unflagged=False)
    has_marks = "mark" in amounts.columns and amounts["mark"].is_not_null().any()
    marked = _any_in_file(pl.col("mark").is_not_null()) if has_marks else pl.lit(False)
    directed = _any_in_file(SIDE.is_not_null()) if role == "flag" else marked | _type_is_a_flag()
    # A statement may flag only its credits, or mark only its debits.
    debits, credits = _any_in_file(SIDE == DEBIT), _any_in_file(SIDE == CREDIT)
    unflagged = pl.when(~debits | (VALUE == 0)).then(DEBIT).when(marked & ~credits).then(CREDIT)
    amounts = amounts.with_columns(directed=directed, side=SIDE.fill_null(unflagged).replace(UNKNOWN, None))
    factor = pl.when("directed").then(SIDE * _usual_sign(VALUE, "file", "side")).fill_null(1)
    return amounts.select(
        "blank",
        amount=VALUE * factor + 0.0,
        other_amount=pl.col("other") * factor,
        directed="directed",
        unflagged=pl.col("directed") & SIDE.is_null() & (VALUE != 0).fill_null(False),
    )


def _with_plus_marks(cells: ParsedCells, numbers: pl.DataFrame) -> pl.DataFrame:
    """In a statement with no minus and no balance, a plus on the fewer amounts marks the credits, as CR does."""
    texts = cells.table.column("amount")
    is_told = cells.settings.sign != "auto" or not cells.roles.keys().isdisjoint(["client_id", "balance", "flag"])
    if is_told or texts.dtype != pl.String or not texts.str.contains("+", literal=True).any():
        return numbers
    plus, mark = pl.col("plus"), pl.col("mark") if "mark" in numbers.columns else pl.lit(None, pl.Int8)
    is_mark = plus & ~_any_in_file(VALUE < 0) & (2 * plus.sum() < (VALUE > 0).sum()).over("file")
    marked = numbers.with_columns(cells.files, plus=texts.str.contains(r"^\D*\+"))
    return marked.with_columns(mark=pl.when(is_mark).then(CREDIT).otherwise(mark).cast(pl.Int8)).drop("file", "plus")


def _type_is_a_flag() -> pl.Expr:
    """Beside signed amounts, a type of "debit" or "credit" only describes them, and may name the card."""

    def mostly_positive(condition: pl.Expr) -> pl.Expr:
        return pl.when(condition).then(VALUE.sign()).sum().over("file") > 0

    has_minuses = _any_in_file((VALUE < 0) & SIDE.ne_missing(CREDIT))
    are_reversals = mostly_positive(SIDE == DEBIT) & mostly_positive(SIDE.ne_missing(CREDIT))
    only_credits = _any_in_file(SIDE == CREDIT) & ~_any_in_file(SIDE == UNKNOWN)
    return (~has_minuses | are_reversals) & (_any_in_file(SIDE == DEBIT) | only_credits)


def _any_in_file(condition: pl.Expr) -> pl.Expr:
    return condition.any().over("file")


@cache
def _known_sides(debit_flags: tuple[str, ...], credit_flags: tuple[str, ...]) -> dict[str, int]:
    sides = dict.fromkeys(keys("flags", "debit"), DEBIT) | dict.fromkeys(keys("flags", "credit"), CREDIT)
    sides |= {word_key(flag) or flag: DEBIT for flag in debit_flags}
    return {"+": CREDIT} | sides | {word_key(flag) or flag: CREDIT for flag in credit_flags}


def _sides(cells: ParsedCells, numbers: pl.DataFrame, role: str | None) -> pl.Expr:
    marks = pl.col("mark") if "mark" in numbers.columns else pl.repeat(None, pl.len(), dtype=pl.Int8)
    if role is None or role not in cells.roles:
        return marks
    sides = _known_sides(cells.settings.debit_flags, cells.settings.credit_flags)
    if yes := YES_MEANS.get(word_key(cells.table.title(role))):
        sides = dict.fromkeys(YES, yes) | dict.fromkeys(NO, -yes) | sides
    minus_is_debit = role != "type" or (cells.table.column(role).cast(pl.String, strict=False) == "+").any()

    def side(text: str) -> int | None:
        if word := plain_word(text):
            parts = {sides.get(word_key(part)) for part in word.split()} if role == "flag" else set()  # Two languages.
            whole = sides.get(word if word.startswith("-") else word_key(word) or word)
            return whole or (len(parts) == 1 and parts.pop()) or UNKNOWN
        return DEBIT if text == "-" and minus_is_debit else None

    return marks.fill_null(map_distinct(cells.table.column(role), side, pl.Int8()))


def _from_two_columns(cells: ParsedCells) -> pl.DataFrame:
    out, into = _sizes(cells, cells.roles["debit"]), _sizes(cells, cells.roles["credit"])
    amount, other, blank = into["value"] - out["value"], into["other"] - out["other"], out["blank"] & into["blank"]
    if "second_amount" in cells.roles:  # A card check of 0.00 is neither a debit nor a credit.
        blank &= cells.numbers(cells.roles["second_amount"])["value"].ne_missing(0)
    return pl.select(
        blank=blank,
        amount=pl.when(~blank).then(amount),
        other_amount=pl.when(other != amount).then(other),
        directed=not cells.layout.is_guessed,
        unflagged=False,
    )


def _sizes(cells: ParsedCells, at: int) -> pl.DataFrame:
    """A column of debits, credits or fees as positive numbers, with 0 for a blank."""
    sign, value = _usual_sign(VALUE, "file"), pl.when("blank").then(0.0).otherwise("value")
    numbers = cells.numbers(at).with_columns(cells.files)
    return numbers.select("blank", value=value * sign, other=pl.col("other").fill_null(value) * sign)


def _usual_sign(value: pl.Expr, *group: str) -> pl.Expr:
    """Banks write debits with a minus or without; the few with the other sign are reversals."""
    return pl.when(value.sign().sum().over(*group) < 0).then(-1).otherwise(1)

"""Amounts as banks and spreadsheets write them."""

import polars as pl

from txscore_core.ingest.formats.table import NUMBER_CELL
from txscore_core.ingest.values.parsing import ANSWER, FIRST, MISSING, OPEN, SECOND, as_text, by_distinct, tidy
from txscore_core.ingest.values.shapes import CODES, CURRENCY_WORDS, MARKS
from txscore_core.schema import LARGEST_AMOUNT

UNREADABLE_NUMBER = "is not a number below a trillion. Correct or clear it."
CURRENCY = rf"[A-Z]{{0,2}}\p{{Sc}}|{CODES}|{CURRENCY_WORDS}"
NUMBER = (
    rf"^(?<before>[-+(]?) ?(?<prefix>(?:FR|KR|RS|RP)\.|{CURRENCY})? ?(?<inside>[-+(]?) ?"
    r"(?<digits>[.,]?\d(?:[\d.,' ]*\d)?(?:E[-+]?\d+)?)(?:[.,]-{1,2}|\.)? ?(?<after>[-+)]?) ?"
    rf"(?:(?<suffix>{CURRENCY})\.?)? ?(?<last>[-)]?) ?(?<mark>{MARKS})?\.?$"
)
READINGS = pl.col("value", "other")
MANY_TEXTS = 1_000
# 4.507,20 has the shape 1.101,10. Texts of one shape have the same sign, marks and decimal places.
TO_SHAPE = bytes.maketrans(b"23456789", b"1" * 8)
NOT_DIGITS = bytes(set(range(256)) - set(b"0123456789\0"))


def parse_numbers(cells: pl.Series) -> pl.DataFrame:
    """Columns `value`, `other`, `answer` (the first reading has a decimal point) and `blank`.

    Also the `currency` and the `mark` (1 for CR, -1 for DR) written beside a number, if any is.
    The value of a blank or unreadable cell is null.
    """
    if cells.dtype == pl.Float32 or cells.dtype.is_decimal():  # By its digits, so 19.99 stays 19.99.
        cells = as_text(cells).cast(pl.Float64)
    cell, number = pl.first(), pl.first().cast(pl.Float64, strict=False)
    value: pl.Expr = pl.when(number.abs() < LARGEST_AMOUNT).then(number)
    answer = pl.lit(None, ANSWER)
    if not cells.dtype.is_numeric():
        cells = as_text(cells)
        point = cell.str.find(".", literal=True)
        value = pl.when((cell.str.len_bytes() - point).ne_missing(4)).then(value)  # 1.234 may be a thousand.
        answer = pl.when(point.is_not_null()).then(pl.lit(FIRST, ANSWER))
    plain = (
        cells.to_frame()
        .lazy()
        .select(value=value, other=pl.lit(None, pl.Float64), answer=answer, blank=cell.is_null())
        .collect(engine="in-memory")
    )
    if cells.dtype.is_numeric() or plain["value"].null_count() == cells.null_count():
        return plain
    rest = (plain["value"].is_null() & cells.is_not_null()).arg_true()
    written = _parse_by_shape(cells.gather(rest))
    order = pl.int_range(len(cells), dtype=pl.UInt32, eager=True)
    order.scatter(rest, pl.int_range(len(cells), len(cells) + len(rest), dtype=pl.UInt32, eager=True))
    return pl.concat([plain, written], how="diagonal")[order]


def _parse_by_shape(texts: pl.Series) -> pl.DataFrame:
    """As `_parse_written`, but far sooner: only the shapes go through it, and each text's digits are put back."""
    if len(texts) < MANY_TEXTS:
        return by_distinct(texts, _parse_written)
    joined = texts.str.join("\0").cast(pl.Binary).item()
    shapes = _split(joined.translate(TO_SHAPE))
    if len(shapes) != len(texts) or shapes.unique().to_frame().select(_is_unusual(pl.first()).any()).item():
        return by_distinct(texts, _parse_written)

    def with_divisors(distinct: pl.Series) -> pl.DataFrame:
        """In place of each reading, the signed power of ten that turns the digits into it."""
        digits = pl.lit(distinct.str.replace_all(r"\D", "").cast(pl.Float64, strict=False))
        divisors = pl.when(READINGS != 0).then((READINGS.pow(-1) * digits).round()).otherwise(READINGS.pow(-1).sign())
        return _parse_written(distinct).with_columns(divisors)

    found = by_distinct(shapes, with_divisors)
    digits = _split(joined.translate(None, NOT_DIGITS)).cast(pl.Float64, strict=False)
    return found.with_columns(value=digits / found["value"], other=digits / found["other"])


def _split(joined: bytes) -> pl.Series:
    return pl.Series([joined]).cast(pl.String).str.split("\0").explode()


def _is_unusual(shape: pl.Expr) -> pl.Expr:
    """Whether it has an exponent, digits of another script, or more of them than a float holds."""
    return shape.str.contains(r"[\pN--[01]]") | tidy(shape).str.contains(r"\d\W?[eE]\W?\d|(?:\d\D*){16}")


def _parse_written(texts: pl.Series) -> pl.DataFrame:
    text = tidy(pl.first()).str.replace_all("[\u2212\u2010-\u2014]", "-").str.replace_all("[\u2019`]", "'")
    parts = (
        texts.to_frame()
        .select(text=text.str.to_uppercase().str.strip_prefix("'"))
        .with_columns(pl.col("text").str.strip_prefix(NUMBER_CELL).str.extract_groups(NUMBER).alias("parts"))
        .unnest("parts")
    )
    signs = pl.concat_str("before", "inside", "after", "last")
    sign = signs.replace_strict({"": 1, "+": 1, "-": -1, "()": -1}, default=None, return_dtype=pl.Int8)
    readings = parts.with_columns(first=sign * _reading(".", ","), second=sign * _reading(",", "."))
    is_number_cell = pl.col("text").str.starts_with(NUMBER_CELL)
    exact = pl.col("text").str.strip_prefix(NUMBER_CELL).cast(pl.Float64, strict=False)
    exact = pl.when(exact.abs() < LARGEST_AMOUNT).then(exact)
    first, second = (pl.when(is_number_cell).then(exact).otherwise(name) for name in ("first", "second"))
    return readings.select(
        **_evidence(first, second),
        blank=pl.col("text").str.to_lowercase().is_in(MISSING),
        currency=pl.coalesce("prefix", "suffix").str.strip_suffix("."),
        mark=pl.col("mark").str.contains("^[CH]").cast(pl.Int8) * 2 - 1,
    )


def _evidence(first: pl.Expr, second: pl.Expr) -> dict[str, pl.Expr]:
    """The `value`, its `other` reading where that differs, and the `answer` that it supports."""
    differ = first != second
    answer = (
        pl.when(differ)
        .then(pl.lit(OPEN, ANSWER))
        .when(first.is_not_null() & second.is_null())
        .then(pl.lit(FIRST, ANSWER))
        .when(first.is_null() & second.is_not_null())
        .then(pl.lit(SECOND, ANSWER))
    )
    return {"value": first.fill_null(second), "other": pl.when(differ).then(second), "answer": answer}


def _reading(point: str, group: str) -> pl.Expr:
    """The digits' value if `point` is the decimal mark. Groups of two are the Indian style."""
    whole = rf"\d*|[1-9]\d{{0,2}}(?:[{group}' ]\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}"
    digits = pl.col("digits")
    valid = digits.str.contains(rf"^(?:{whole})(?:[{point}]\d+)?$|^\d(?:[{point}]\d+)?E[-+]?\d+$")
    plain = digits.str.replace_many([group, "'", " ", point], ["", "", "", "."])
    number = plain.cast(pl.Float64, strict=False)
    return pl.when(valid & (number < LARGEST_AMOUNT)).then(number)

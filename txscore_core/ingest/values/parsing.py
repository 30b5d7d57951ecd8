"""What the parsers of dates, numbers and codes have in common."""

from collections.abc import Callable

import polars as pl

# How exports spell "no value", in columns that may have none.
MISSING = ["", "-", "--", "\u2013", "\u2014", "n/a", "na", "#n/a", "null", "none", "\\n"]

# A value that can be read two ways has a `first` and a `second` reading: day first and month first,
# or decimal point and decimal comma. Where only one is valid, that is evidence for its whole file.
FIRST, SECOND, OPEN = "first", "second", "open"
ANSWER = pl.Enum([FIRST, SECOND, OPEN])


def by_distinct(cells: pl.Series, parse: Callable[[pl.Series], pl.DataFrame]) -> pl.DataFrame:
    """Parses each distinct text once. Rows of empty cells are null."""
    distinct = cells.unique().drop_nulls()
    places = cells.cast(pl.Enum(distinct)).to_physical().cast(pl.UInt32)
    return pl.DataFrame([column[places] if column.count() else column.clear(len(cells)) for column in parse(distinct)])


def map_distinct(cells: pl.Series, parse: Callable[[str], object], kind: pl.DataType) -> pl.Series:
    """`by_distinct` for a plain function of one text."""

    def parse_all(distinct: pl.Series) -> pl.DataFrame:
        return pl.Series([parse(text) for text in distinct], dtype=kind).to_frame()

    return by_distinct(as_text(cells), parse_all).to_series()


def as_text(cells: pl.Series) -> pl.Series:
    return cells.cast(pl.String, strict=False)


def tidy(text: pl.Expr) -> pl.Expr:
    """Text without padding, invisible characters or typographic variants."""
    visible = text.str.normalize("NFKC").str.replace_all(r"[\p{Cf}\x00]", "")
    return visible.str.replace_all(r"\s+", " ").str.strip_chars()

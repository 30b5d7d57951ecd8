"""Client ids, categories and merchant category codes, in one spelling each."""

import re
import unicodedata
from functools import lru_cache

import polars as pl

from txscore_core.errors import setting
from txscore_core.ingest.formats.table import NUMBER_CELL
from txscore_core.ingest.values.parsing import MISSING, as_text, by_distinct, tidy

MAX_CATEGORIES = 20_000
# A spreadsheet keeps fifteen digits of a number.
LARGEST_NUMERIC_ID = 1e15
TOO_MANY_CATEGORIES = (
    f"takes one client past the limit of {MAX_CATEGORIES:,} distinct categories. "
    f"If the column is free text, leave it out with {setting('input.columns.category', '')}."
)
UNREADABLE_ID = "is no client id: it is blank, or a spreadsheet has rounded it. Export ids as text."


def parse_ids(cells: pl.Series) -> pl.Series:
    """Ids as text: `007` stays, `123.0` is `123`. Null where blank, or rounded by a spreadsheet."""
    if cells.dtype.is_float():
        number = pl.first()
        whole = number.cast(pl.Int64, strict=False)
        text = pl.when(whole == number).then(whole.cast(pl.String)).otherwise(number.cast(pl.String))
        return cells.to_frame().select(pl.when(number.abs() < LARGEST_NUMERIC_ID).then(text)).to_series()
    cells = as_text(cells)
    runs = cells.rle().struct["value"]  # A client's rows mostly come together.
    if not runs.str.contains(r"[^A-Za-z0-9_-]|^-*$").any():
        return cells
    text = tidy(pl.first()).str.replace(r"""^="(.*)"$|^'(\d+)$|^(\d+)[.,]0+$""", "$1$2$3")
    usable = pl.when(~text.str.contains(r"^-*$|^#|^\d([.,]\d+)?[eE]\+\d+$")).then(text)
    return by_distinct(cells, lambda distinct: distinct.to_frame().select(usable)).to_series()


def parse_accounts(cells: pl.Series) -> pl.Series:
    """Letters and digits alone, in lower case."""
    text = pl.first().str.strip_suffix(".0").str.replace_all(r"[\W_]", "").str.to_lowercase()
    account = pl.when(text != "").then(text)
    return by_distinct(as_text(cells), lambda distinct: distinct.to_frame().select(account)).to_series()


def too_many_categories(cells: pl.Series, clients: pl.Series) -> pl.Series:
    """True on the row where a client passes the limit. Other clients' categories do not count."""
    is_new = pl.col("cell").is_first_distinct()
    passes = (is_new & (is_new.cum_sum() == MAX_CATEGORIES + 1)).over("client")
    rows = pl.DataFrame({"cell": cells, "client": clients})
    return rows.select(passes if cells.n_unique() > MAX_CATEGORIES else pl.repeat(False, pl.len())).to_series()


def parse_categories(cells: pl.Series) -> pl.Series:
    """As an Enum, so that what is asked of categories is asked once of each."""

    def parse(distinct: pl.Series) -> pl.DataFrame:
        words = [plain_word(text) for text in distinct]
        return pl.Series(words, dtype=pl.Enum(sorted(set(filter(None, words))))).to_frame()

    return by_distinct(as_text(cells), parse).to_series()


@lru_cache(maxsize=1 << 16)
def plain_word(text: str) -> str | None:
    """Lower case, with single spaces, no full stop and nothing invisible; None for a blank."""
    text = " ".join(unicodedata.normalize("NFKC", text).lower().split())
    text = re.sub(r"^(\d+)\.0$", r"\1", "".join(filter(str.isprintable, text))).rstrip(". ").lstrip()
    return None if text in MISSING else text


def parse_mccs(cells: pl.Series) -> pl.DataFrame:
    """The four-digit `value`, and `blank` where the cell claims none."""

    def parse(distinct: pl.Series) -> pl.DataFrame:
        words = [plain_word(text.strip(f"'\"{NUMBER_CELL}")) for text in distinct]
        word = pl.first()
        code = word.str.extract(r"^(\d{1,4})(?:[.,]0+|[ :-]+\p{L}.*)?$").str.zfill(4)
        blank = word.is_null() | (word == "nan") | code.eq_missing("0000")
        return pl.Series(words, dtype=pl.String).to_frame().select(value=pl.when(~blank).then(code), blank=blank)

    return by_distinct(as_text(cells), parse).with_columns(pl.col("blank").fill_null(True))

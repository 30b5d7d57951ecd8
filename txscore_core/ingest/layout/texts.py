"""Each transaction's description, from all the columns and lines that hold a part of it."""

import polars as pl

from txscore_core.ingest.formats.table import RawTable
from txscore_core.ingest.layout.layout import MEMO_ROLES
from txscore_core.ingest.layout.non_transactions import TEXT
from txscore_core.ingest.values.parsing import as_text


def descriptions(table: RawTable, rows: pl.DataFrame) -> pl.Series | None:
    """The payee comes first. A part that another one holds is not repeated."""
    parts = [_text(table, role) for role in ("payee", "description", *MEMO_ROLES) if role in table.roles]
    if not parts:
        return None
    text, more = pl.col("text"), pl.col("more")
    both = pl.concat_str(text, more, separator=" ", ignore_nulls=True).replace("", None)
    joined = pl.when(more.str.contains(text, literal=True)).then(more).when(text.str.contains(more, literal=True))
    found = rows.select("file", "reason", text=parts[0])
    for part in parts[1:]:
        found = found.with_columns(more=part).with_columns(text=joined.then(text).otherwise(both))
    if not (rows["reason"] == TEXT).any():
        return found["text"]
    runs_on = pl.col("reason").eq_missing(TEXT) & text.is_not_null() & table.column("date").is_null()
    whole = pl.when(text.is_not_null().any()).then(text.str.join(" ")).over("file", "lines")
    return found.with_columns(lines=(~runs_on).cum_sum()).select(whole).to_series()


def _text(table: RawTable, role: str) -> pl.Series:
    """Runs of spaces stay, as they part the fields of a card's descriptor."""
    text = as_text(table.column(role))
    if len(odd := text.str.contains("[^ -~]").arg_true()):
        plain = text.gather(odd).str.normalize("NFC").str.replace_all(r"[\s\p{Cc}]", " ")
        text = text.clone().scatter(odd, plain)
    text = text.str.strip_chars(" ")
    return text.replace("", None) if (text == "").any() else text

"""Recognises the loans that a model was trained on, without holding their clients' ids."""

from hashlib import blake2b

import polars as pl

TRAINED_ON_FILE = "trained_on.parquet"
# One list of loans may give the day of the application, and another the day of the payout.
SAME_LOAN_DAYS = 14


def training_loans(loans: pl.DataFrame, model_id: str, *, dated: bool) -> pl.DataFrame:
    """The content of TRAINED_ON_FILE. Without real dates, every loan of a client counts as trained on."""
    day = pl.col("as_of") if dated else pl.lit(None, pl.Date)
    return loans.select(client=_fingerprints(loans["client_id"], model_id), day=day).sort("client", "day")


def was_trained_on(loans: pl.DataFrame, training: pl.DataFrame, model_id: str) -> pl.Series:
    """`loans` has client_id, as_of and as_of_inferred."""
    rows = loans.select("as_of", "as_of_inferred", client=_fingerprints(loans["client_id"], model_id)).with_row_index()
    near = (pl.col("as_of") - pl.col("day")).dt.total_days().abs() <= SAME_LOAN_DAYS
    matched = rows.join(training, "client").filter(pl.col("as_of_inferred") | near.fill_null(True))
    return rows["index"].is_in(matched["index"].implode())


def _fingerprints(ids: pl.Series, model_id: str) -> pl.Series:
    """Keyed by the model, so that two models' lists cannot be matched with each other."""
    key = model_id.encode()
    return pl.Series([blake2b(each.encode(), key=key, digest_size=8).digest() for each in ids], dtype=pl.Binary)

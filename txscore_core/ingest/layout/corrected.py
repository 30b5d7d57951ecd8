"""Applies to parsed rows what was settled after parsing: the day order, the decimal mark and the signs."""

import polars as pl

from txscore_core.ingest.layout.conventions import Corrections, Statements


def corrected(rows: pl.LazyFrame, corrections: Corrections) -> pl.LazyFrame:
    amount, balance = (second_reading(name, corrections.decimal_comma) for name in ("amount", "balance"))
    is_reversed = _within(corrections.money_out_positive)
    return rows.with_columns(
        date=second_reading("date", corrections.month_first),
        amount=pl.when(is_reversed).then(0.0 - amount).otherwise(amount),
        balance=pl.when(_within(corrections.balance_is_reversed)).then(0.0 - balance).otherwise(balance),
        card=pl.col("card").fill_null(
            pl.when(_within(corrections.cards) | pl.col("against") & ~is_reversed).then(True)
        ),
    )


def second_reading(name: str, files: list[int]) -> pl.Expr:
    value = pl.col(name)
    return pl.when(_in_files(files)).then(pl.col(f"other_{name}")).fill_null(value).alias(name) if files else value


def _in_files(files: list[int]) -> pl.Expr:
    return pl.col("file").is_in(pl.Series(files, dtype=pl.UInt32).implode())


def _within(statements: Statements) -> pl.Expr:
    chosen = [_in_files(statements.files)] if statements.files else []
    if statements.clients:
        chosen.append(pl.format("{} {}", "file", "client_id").is_in(statements.clients))
    return pl.any_horizontal(chosen) & ~pl.col("directed") if chosen else pl.lit(False)

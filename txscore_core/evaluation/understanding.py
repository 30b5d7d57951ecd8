"""How much of the training rows' money was understood. A model's folder keeps this, so it has no payee or amount."""

from typing import Self

import polars as pl

from txscore_core.features.unknown_money import largest_unknown, understood_share
from txscore_core.records import Record

LEAST_UNDERSTOOD = 0.6


class UnknownPayee(Record):
    share: float  # Of all the money, in and out.
    mostly_in: bool
    transactions: int


class Understanding(Record):
    share: float
    from_text: bool  # Otherwise what is unknown has a category, which is an input as it stands.
    largest_unknown: list[UnknownPayee]

    @classmethod
    def of(cls, money: pl.DataFrame) -> Self:
        largest = largest_unknown(money)
        return cls(
            share=understood_share(money),
            from_text=largest["payee"].count() > 0,
            largest_unknown=[
                UnknownPayee(**row)
                for row in largest.select(
                    "share", mostly_in=pl.col("money_in") > pl.col("money_out"), transactions="count"
                ).iter_rows(named=True)
            ],
        )

    @property
    def is_poor(self) -> bool:
        return self.from_text and self.share < LEAST_UNDERSTOOD

"""The balances that a source, or an account of several sources, held on a day."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from txscore_core.ingest.ledger.sources import DAY, are_different
from txscore_core.schema import MONEY_UNIT

# A source that ended this many days ago can still be the one that a statement goes on from.
RECENT_DAYS = 14


class Source(NamedTuple):
    """Money is in MONEY_UNITs, and a day is a number."""

    client: int
    source: int
    first: int
    number: str | None
    layout: str
    card: bool
    checked: bool
    starts: list[int]  # The balances from which the first day's rows start.
    opening: int  # Before the oldest row, and after the newest, in the order of the file.
    closing: int
    days: Sequence[int]  # These two have an entry for each row.
    balances: Sequence[int]

    def on(self, day: int) -> Sequence[int]:
        return self.balances[bisect_left(self.days, day) : bisect_right(self.days, day)]


@dataclass(eq=False)
class Account:
    sources: list[Source]
    recent: list[Source]  # Those that can still hold its last balance.
    label: str | None = None
    ended_on: int | None = None
    maybe_after: list["Account"] = field(default_factory=list)

    def last_day(self, before: int) -> int | None:
        found = (source.days[at - 1] for source in self.recent if (at := bisect_left(source.days, before)))
        return max(found, default=None)

    def on(self, day: int | None) -> list[int]:
        return [] if day is None else [balance for source in self.recent for balance in source.on(day)]

    def counts_on(self, day: int) -> bool:
        return self.ended_on is None or (self.last_day(day + 1) or 0) >= self.ended_on

    def forget_before(self, day: int) -> None:
        if len(self.recent) > 1 and (last := self.last_day(day - RECENT_DAYS)) is not None:
            self.recent = [source for source in self.recent if source.days[-1] >= last]

    def is_told_from(self, source: Source) -> bool:
        numbers = {own.number for own in (self.sources[0], *self.recent)} - {None}
        return bool(numbers) and all(are_different(number, source.number) for number in numbers)

    def days(self) -> list[int]:
        return sorted({day for source in self.sources for day in source.days})


def sources_of(rows: pl.DataFrame) -> Iterator[Source]:
    """By client and first day. `rows` are by source and date, each source's from its first day with a balance."""
    amount, balance = ((pl.col(name) * MONEY_UNIT).round() for name in ("amount", "balance"))
    so_far, start, on_first_day = pl.col("so_far"), pl.col("balance") - pl.col("amount"), DAY.first() == DAY
    rows = rows.with_columns(amount, balance, so_far=amount.cum_sum().over("source"), date=DAY.to_physical())
    if rows["balance"].has_nulls():
        offset = (pl.col("balance") - so_far).forward_fill().backward_fill().over("source")
        rows = rows.with_columns(balance=so_far + offset)
    # A balance follows its own row, or else is the day's closing one repeated on every row.
    before_day = pl.col("balance").first() - pl.col("amount").filter(on_first_day).sum()
    table = (
        rows.with_row_index("at")
        .group_by("source", maintain_order=True)
        .agg(
            pl.col("client", "account", "layout", "export", "at").first(),
            first=DAY.first(),
            card=pl.col("card").first().fill_null(False),
            checked=pl.col("checked").first().fill_null(True),
            starts=start.filter(on_first_day).append(before_day).cast(pl.Int64, strict=False).fill_null(0),
            opening=start.get(pl.col("place").arg_min()).cast(pl.Int64, strict=False).fill_null(0),
            closing=pl.col("balance").get(pl.col("place").arg_max()).cast(pl.Int64, strict=False).fill_null(0),
            lowest=pl.col("balance").filter(on_first_day).min(),
            rows=pl.len(),
        )
    )
    days = rows["date"].to_numpy().data
    balances = rows["balance"].cast(pl.Int64, strict=False).fill_null(0).to_numpy().data
    table = table.sort("client", "first", "lowest", "account", "export").rename({"account": "number"})
    for *fields, at, count in table.select(*Source._fields[:-2], "at", "rows").iter_rows():
        yield Source._make([*fields, days[at : at + count], balances[at : at + count]])


def distance(some: Sequence[int], others: Sequence[int]) -> float:
    ordered = sorted(others)
    near = ((one, ordered[max(0, (at := bisect_left(ordered, one)) - 1) : at + 1]) for one in some)
    return min((abs(one - other) for one, close in near for other in close), default=math.inf)

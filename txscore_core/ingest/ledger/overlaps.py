"""Finds the rows that overlapping exports of one account share, so that they count once.

*Twins* are rows of two files with the same date and amount. Whether they are one transaction is
decided from the two files' rows up to that day, so later rows never change an earlier score.
"""

from functools import cached_property

import numpy as np
import polars as pl

from txscore_core.arrays import Flags, Ints, opens_run
from txscore_core.ingest.ledger.sources import DAY, MAX_ACCOUNTS, are_different

TEXTS = ("description", "category", "mcc")
# Banks book a few transactions late, so each export may lack a row of the other's for this many twins.
TWINS_PER_MISS = 5
# With twins of this many different amounts and no misses, two files are one account whatever else they say.
BEYOND_CHANCE = 3
# From this size, an amount in whole or half units is a round one, such as two standing orders may share.
ROUND_FROM = 20


def without_copies(rows: pl.DataFrame) -> pl.DataFrame:
    """`rows` are by source and date. `too_many` is set where more accounts than the limit have twins."""
    has_twin = (pl.col("export").min() != pl.col("export").max()).over("client", "date", "amount")
    clients = rows.select(pl.col("client").filter(has_twin).unique()).to_series()
    if clients.is_empty():
        return rows
    own = _in_order(rows.with_row_index("at").filter(pl.col("client").is_in(clients.implode())))
    exports = _Exports(own)
    exports.compare_all()
    too_many = pl.int_range(pl.len()).is_in(own["at"].filter(exports.too_many).implode())
    is_kept = np.ones(len(rows), dtype=np.bool_)
    is_kept[own["at"].to_numpy()] = exports.is_kept
    return rows.with_columns(too_many=too_many).filter(is_kept)


def _in_order(rows: pl.DataFrame) -> pl.DataFrame:
    """Sources in the order in which they start, and with each row the place of the last `twin` before it."""
    details = pl.struct(*TEXTS).hash()
    on_first_day = DAY.min() == DAY
    rows = rows.with_columns(details=(details // 2**40).cast(pl.Int64)).with_columns(
        first=DAY.min().over("source"),
        fewer=-on_first_day.sum().cast(pl.Int64).over("source"),
        content=pl.col("details").filter(on_first_day).sum().over("source"),
    )
    rows = rows.sort("client", "first", "fewer", "content", "export", "account", "date", "amount", "details", "balance")
    # The nth equal fare of one file matches the nth of another.
    key = pl.struct("client", "date", "amount", nth=pl.int_range(pl.len()).over("source", "date", "amount")).hash()
    rows = rows.with_columns(key=key, twin=pl.int_range(pl.len()))
    return rows.with_columns(pl.col("twin").shift(fill_value=-1).over("key"))


class _Exports:
    """Each source is compared only with those that still hold a twin of one of its rows.

    The later of two copies stays, so a year of daily exports takes one comparison for each.
    """

    def __init__(self, rows: pl.DataFrame) -> None:
        self._rows = rows
        self.day, self.key, self.amount, self.balance, self.details = (
            rows[name].to_physical().to_numpy() for name in ("date", "key", "amount", "balance", "details")
        )
        weights = {"balance": 8, "description": 4, "category": 2, "mcc": 1}
        fullness = pl.sum_horizontal(pl.col(name).is_not_null() * weight for name, weight in weights.items())
        self.fullness = rows.select(fullness.cast(pl.Int8)).to_series().to_numpy()
        self.twin = rows["twin"].to_numpy(writable=True)
        opens = opens_run(rows["source"].to_numpy())
        self.source, self.edges = np.cumsum(opens) - 1, [*np.flatnonzero(opens).tolist(), len(rows)]
        self.export, self.number = (rows[name].filter(opens).to_list() for name in ("export", "account"))
        self.is_kept, self.too_many = np.ones(len(rows), dtype=np.bool_), np.zeros(len(rows), dtype=np.bool_)

    def compare_all(self) -> None:
        matched = np.zeros(len(self.day), dtype=np.bool_)
        for later in np.unique(self.source[self.twin >= 0]).tolist():
            for earlier in self._holders(later):
                if self.export[earlier] == self.export[later] or are_different(
                    self.number[earlier], self.number[later]
                ):
                    continue
                old, new, new_stays = self._copies(earlier, later)
                is_free = self.is_kept[old] & ~matched[new]
                matched[new[is_free]] = True
                self.is_kept[np.where(new_stays, old, new)[is_free]] = False

    def _holders(self, source: int) -> list[int]:
        """Follows each row's twins back, and unlinks those that have been dropped."""
        holders = set[int]()
        rows = np.arange(self.edges[source], self.edges[source + 1])
        for _ in range(MAX_ACCOUNTS):
            while len(stale := (rows := rows[self.twin[rows] >= 0])[~self.is_kept[self.twin[rows]]]):
                self.twin[stale] = self.twin[self.twin[stale]]
            if not len(rows := self.twin[rows]):
                return sorted(holders, reverse=True)
            holders.update(np.unique(self.source[rows]).tolist())
        self.too_many[self.edges[source]] = True
        self.twin[self.edges[source] :][self._client[self.edges[source] :] == self._client[rows[0]]] = -1
        return []

    def _copies(self, earlier: int, later: int) -> tuple[Ints, Ints, Flags]:
        """The twins that are copies: their places in each source, and whether the later source's stays."""
        first = self.day[self.edges[later]]
        last = min(self.day[self.edges[source + 1] - 1] for source in (earlier, later))
        ours, theirs = (self._between(source, first, last) for source in (earlier, later))
        _, at_ours, at_theirs = np.intersect1d(self.key[ours], self.key[theirs], True, return_indices=True)
        order = np.argsort(at_theirs)
        old, new = ours[at_ours[order]], theirs[at_theirs[order]]
        on = self.day[new] - first

        def daily(rows: Ints, weights: Ints | Flags | None = None) -> Ints:
            return np.bincount(self.day[rows] - first, weights, last - first + 1)

        def so_far(flags: Flags) -> Ints:
            return np.asarray(daily(new, flags).cumsum()[on])

        twins = daily(new)
        only_old, only_new = daily(ours) - twins, daily(theirs) - twins
        surplus_today = only_new - only_old
        only_old[0] *= only_new[0] > 0  # An export may start part-way through a day,
        counts = np.array([twins, only_old, only_new])
        now = counts.cumsum(axis=1)
        before = (now - counts)[:, on]  # or stop so.
        now = now[:, on]
        same_text, same_description = self._compare_texts(old, new)
        few_misses = (now[1:].min(axis=0) * TWINS_PER_MISS <= now[0]) & (
            (now[1:].max(axis=0) < now[0]) | (before[1:].max(axis=0) < before[0]) | same_description
        )

        gap = np.abs(self.balance[old] - self.balance[new])
        meets = gap < 1
        if (gap >= 1).any():  # The bank may have put a day's rows in another order.
            shared = np.isin(self._dated_balance[theirs], self._dated_balance[ours]) & ~np.isnan(self.balance[theirs])
            meets |= daily(theirs, shared)[on] > 0
        is_new_amount = np.zeros(len(new), dtype=np.bool_)
        is_new_amount[np.unique(self.amount[new], return_index=True)[1]] = True
        is_odd = (np.abs(self.amount[new]) < ROUND_FROM) | (self.amount[new] % 0.5 != 0)
        looks_same = (so_far(gap >= 1) == 0) & (2 * so_far(same_text | is_odd & is_new_amount) > now[0])
        is_copy = meets | few_misses & (looks_same | (so_far(meets) > 0) | (so_far(is_new_amount) >= BEYOND_CHANCE))

        # A day is taken from the fuller export, then from the one with the late bookings, whose balances hold.
        started_together = self.day[self.edges[earlier]] == first
        lead = daily(new, self.details[new] - self.details[old])[on] * started_together
        for better in (surplus_today[on], now[2] - now[1], daily(new, self.fullness[new] - self.fullness[old])[on]):
            lead = np.where(better != 0, better, lead)
        return old[is_copy], new[is_copy], lead[is_copy] >= 0

    def _between(self, source: int, first: int, last: int) -> Ints:
        start, end = self.edges[source : source + 2]
        return np.arange(*(start + np.searchsorted(self.day[start:end], [first, last + 1])))

    def _compare_texts(self, old: Ints, new: Ints) -> tuple[Flags, Flags]:
        """Whether nothing that both state differs, and whether both have the same description."""
        agree = np.ones(len(new), dtype=np.bool_)
        described = self.fullness[old] & self.fullness[new] & 4 > 0
        for at in np.flatnonzero(self.details[old] != self.details[new]):
            (words, *kinds), (other_words, *other_kinds) = self._texts[old[at]], self._texts[new[at]]
            if described[at]:  # One format may add a reference, or cut the text short.
                agree[at] = words in other_words or other_words in words
            else:
                agree[at] = all(None in pair or pair[0] == pair[1] for pair in zip(kinds, other_kinds, strict=True))
        return agree, agree & described

    @cached_property
    def _texts(self) -> np.ndarray:
        words = pl.col("description").str.to_lowercase().str.replace_all(r"\W", "")
        return self._rows.select(words, "category", "mcc").to_numpy()

    @cached_property
    def _dated_balance(self) -> Ints:
        return self._rows.select(pl.struct("date", pl.col("balance").round(2)).hash()).to_series().to_numpy()

    @cached_property
    def _client(self) -> Ints:
        return self._rows["client"].to_numpy()

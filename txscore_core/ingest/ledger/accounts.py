"""Decides which of a client's sources are one account, by their numbers and their balances.

A source is placed on the day of its first balance, from what was known on that day. Whether an
account has ended is never known then, so an account that another *follows* only stops counting
until it has a row again.
"""

import math
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise
from operator import attrgetter
from typing import NamedTuple

import polars as pl

from txscore_core.ingest.ledger.held_balances import Account, Source, distance, sources_of
from txscore_core.ingest.ledger.sources import MAX_ACCOUNTS, MISSING_DAYS, are_different
from txscore_core.schema import MONEY_UNIT

COARSEST_ROUNDING = 100 * MONEY_UNIT
# A statement is taken to follow a like one if it starts this near to its balance, or after this long a silence.
NEAR_SHARE, LONG_WEEKEND = 0.01, 4
# An account has ended when, after this many days with rows, it is silent for two of its longest pauses and this long.
LEAST_DAYS, LEAST_SILENCE = 4, 14
ACCOUNTS = pl.Schema({"source": pl.UInt32, "account_id": pl.UInt32, "label": pl.String})
# From `date`, `ended` stops counting. `miss` is by how much the account's opening balance exceeds its last one,
# where the two must agree.
HANDOVERS = pl.Schema({"account_id": pl.UInt32, "ended": pl.UInt32, "date": pl.Int32, "miss": pl.Float64})


class Placed(NamedTuple):
    accounts: pl.DataFrame
    handovers: pl.DataFrame
    too_many: list[int]  # Of each client who passes MAX_ACCOUNTS, the source that does so.


def place_sources(rows: pl.DataFrame) -> Placed:
    """`rows` are by source and date, each source's from its first day with a balance."""
    placed, handovers, too_many = [], list[tuple[int, int, int, int | None]](), list[int]()
    for _, sources in groupby(sources_of(rows), attrgetter("client")):
        accounts = _accounts(sources, handovers, too_many)
        placed += [(each.source, one.sources[0].source, one.label) for one in accounts for each in one.sources]
        handovers += filter(None, map(_late_handover, accounts))
    return Placed(
        pl.DataFrame(placed, ACCOUNTS, orient="row"), pl.DataFrame(handovers, HANDOVERS, orient="row"), too_many
    )


def _accounts(
    sources: Iterable[Source], handovers: list[tuple[int, int, int, int | None]], too_many: list[int]
) -> list[Account]:
    """One client's sources, which come in order of their first day, by account."""
    accounts, live = list[Account](), list[Account]()
    for day, starting in groupby(sources, attrgetter("first")):
        live = [one for one in live if one.ended_on is None or max(own.days[-1] for own in one.recent) >= one.ended_on]
        older, opened = [account for account in live if account.counts_on(day)], list[Account]()
        for account in older:
            account.forget_before(day)
        for source in starting:
            if len(older) + len(opened) > MAX_ACCOUNTS:
                too_many.append(source.source)
                return accounts
            # Rows of one day may be dealt among several files, each starting from another's balance.
            met = [one for one in opened if _goes_on_in(one, source) or _leads_to(source, one)]
            opened = [one for one in opened if one not in met]
            together = [*(own for one in met for own in one.sources), source]
            if continued := _continued(older, source):
                continued.sources += together
                continued.recent += together
            else:
                opened.append(Account(together, [*together]))
        for account in opened:
            source = account.sources[0]
            account.label = source.number or (f"account{len(accounts) + 1}" if accounts else None)
            candidates = [one for one in older if one.counts_on(day) and not one.is_told_from(source)]
            if ended := _followed(candidates, source):
                ended.ended_on, account.label = day, source.number or ended.label
                carries_on = distance(source.starts, ended.on(ended.last_day(day))) < MONEY_UNIT  # As from nothing.
                handovers.append((source.source, ended.sources[0].source, day, 0 if carries_on else None))
            if source.checked and abs(source.opening) >= MONEY_UNIT:
                account.maybe_after = [one for one in ([ended] if ended else candidates) if _is_like(one, source)]
            accounts.append(account)
        live += opened
    return accounts


def _continued(older: Sequence[Account], source: Source) -> Account | None:
    same_number = (account for account in older if _has_number(account, source))
    return next(same_number, None) or next((account for account in older if _goes_on_in(account, source)), None)


def _has_number(account: Account, source: Source) -> bool:
    """Two banks may each call an account "Current", so a mere name holds only within a layout."""
    return source.number is not None and any(
        own.number is not None
        and not are_different(own.number, source.number)
        and (own.layout == source.layout or source.number[-4:].isdigit())
        for own in (account.sources[0], *account.recent)
    )


def _goes_on_in(account: Account, source: Source) -> bool:
    """Whether the source starts from a balance that the account held at the time."""
    day, own = source.first, source.on(source.first)
    today = account.on(day)
    if _meet(source.starts, today + account.on(account.last_day(day)), own):
        return True
    if account.is_told_from(source):
        return False
    # A bank may date its rows in another order than it books them, and may repeat a day's closing balance.
    is_next = any(source.opening == other.closing != 0 for other in account.recent)
    return is_next or _has_number(account, source) or _meet(own, today, own)


def _leads_to(source: Source, account: Account) -> bool:
    own = source.on(source.first)
    return any(_meet(other.starts, own, other.on(other.first)) for other in account.sources)


def _meet(starts: Sequence[int], held: Sequence[int], own: Sequence[int]) -> bool:
    """Every new account starts from nothing, so that says nothing."""
    rounding = math.gcd(MONEY_UNIT, *held, *own)
    return distance([start for start in starts if abs(start) >= MONEY_UNIT], held) <= rounding * (rounding > 100)


def _is_like(account: Account, source: Source) -> bool:
    return (account.sources[0].layout, account.sources[0].card) == (source.layout, source.card)


def _followed(candidates: Sequence[Account], source: Source) -> Account | None:
    """The account that a source is taken to follow from its first day, although their balances do not meet."""
    found = list[tuple[bool, float, int, Account]]()
    for account in candidates:
        if (last := account.last_day(source.first + 1)) is None or last == source.first:
            continue
        held = account.on(last)
        apart, is_like = distance(source.starts, held), _is_like(account, source)
        rounding = math.gcd(COARSEST_ROUNDING, *held, *source.on(source.first))
        is_near = is_like and apart <= max(rounding, NEAR_SHARE * abs(source.starts[0]))
        is_over = source.first - last > (LONG_WEEKEND if is_like else MISSING_DAYS)
        is_over |= is_like and last - account.sources[0].first >= LEAST_SILENCE
        is_over &= account.sources[0].card == source.card and abs(source.opening) >= MONEY_UNIT
        if is_near or is_over or not source.checked:
            found.append((not is_like, apart, len(found), account))
    return min(found)[-1] if found else None


def _late_handover(account: Account) -> tuple[int, int, int, int | None] | None:
    """A busy account that falls silent just as a like one starts was the same one, and rows are missing between."""
    source, found = account.sources[0], []
    for other in account.maybe_after:
        days = other.days()
        past = days[: bisect_right(days, source.first)]
        if len(past) < LEAST_DAYS or past[-1] - past[0] < LEAST_SILENCE or source.first - past[-1] > MISSING_DAYS:
            continue
        due = past[-1] + max(LEAST_SILENCE, 2 * max(late - early for early, late in pairwise(past)))
        day = next((day for day in account.days() if day >= due), None)
        if day is not None and bisect_right(days, day) == len(past):
            held = [balance for own in other.sources for balance in own.on(past[-1])]
            miss = source.opening - held[-1]
            found.append((day, distance(source.starts, held), other.sources[0].source, miss))
    if not found:
        return None
    day, apart, ended, miss = min(found)
    return source.source, ended, day, int(math.copysign(apart, miss))

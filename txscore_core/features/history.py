"""Each application's own past, in batches, with the streams and transfers that it shows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise

import numpy as np

from txscore_core.arrays import Flags, Floats, Ints, accumulated, opens_run, sums
from txscore_core.categories.past import Past
from txscore_core.categories.patterns import find_patterns
from txscore_core.categories.streams import NO_STREAMS
from txscore_core.coded import CodedText
from txscore_core.features.cycles import SPANS, WINDOWS, Cycles
from txscore_core.features.row_codes import RowCodes
from txscore_core.features.sorted_ledger import WHOLE_CLIENT, SortedLedger
from txscore_core.schema import MONEY_UNIT

# Batches bound memory when clients apply many times. In smaller ones, threads mostly wait for Python's lock.
BATCH_ROWS = 300_000
ROWS_PER_APPLICATION = 20


@dataclass(frozen=True)
class Histories:
    """Some applications that all have transactions. The arrays that follow `past` have an entry for each of those."""

    positions: Ints  # Among the sorted ledger's applications.
    numbers: Ints
    end: Ints  # The day from which ages count: `as_of`, less the `silence` after the statements end.
    silence: Ints
    first: Ints  # The place of each one's first transaction.
    failed: Ints  # The failed payments in each window.
    past: Past
    cycles: Cycles
    ledger_rows: Ints
    entry: Ints  # In `RowCodes`.
    window: Ints  # The shortest that reaches back to the transaction.
    balance: Floats | None
    understood: Flags

    def by_window(self, slot: Ints, slots: int, *values: Floats | Flags) -> Iterator[Floats]:
        """For each of `values`, sums with a row per window and a column per slot. Streams count in whole cycles."""
        rows, size = self.cycles.rows, len(SPANS) * slots
        cell = self.window * np.int64(slots) + slot
        cell[rows] = size
        cycle_cells = np.arange(0, size, slots)[:, None] + slot[rows]
        for each in values:
            totals = accumulated(np.add, sums(cell, each, size + 1)[:-1].reshape(-1, slots))
            np.add.at(totals.reshape(-1), cycle_cells.ravel(), self.cycles.in_windows(each[rows]).ravel())
            yield totals

    def total(self, values: Floats | Flags) -> Floats:
        """Per application, of a value per transaction."""
        return np.add.reduceat(values, self.first, dtype=np.float64)


def batches(ledger: SortedLedger, codes: RowCodes, *, finds_patterns: bool) -> Iterator[Histories]:
    frame, present = ledger.frame, np.flatnonzero(ledger.count)
    amount = frame["amount"].to_numpy()
    balance = frame["balance"].to_numpy() if frame["balance"].count() else None
    on_card = frame["card"].fill_null(False).to_numpy() if frame["card"].any() else None
    account = CodedText.of(frame["account"]).codes if frame["account"].count() else None
    if on_card is not None:
        account = on_card + 2 * (np.zeros((), np.int64) if account is None else account.astype(np.int64))
    batch = np.cumsum(ledger.count[present] + ROWS_PER_APPLICATION) // BATCH_ROWS
    for first, last in pairwise([*np.flatnonzero(opens_run(batch)), len(present)]):
        positions = present[first:last]
        rows, owner, age, calendar_age = _dated_rows(ledger, positions)
        entry = codes.entry.take(rows).astype(np.intp)
        said = (
            codes.role.take(entry),
            codes.kind.take(entry),
            codes.counterparty.take(entry),
            codes.has_payee.take(entry),
        )
        accounts, history = None if account is None else account.take(rows), ledger.observed_days[positions]
        past = Past(owner, age, calendar_age, _whole(amount.take(rows)), *said, accounts, history)
        role, streams = past.role, NO_STREAMS
        if finds_patterns:
            role, streams = find_patterns(past, None if on_card is None else on_card.take(rows))
        yield Histories(
            positions=positions,
            numbers=ledger.applications["application"].to_numpy()[positions],
            end=(ledger.as_of - ledger.silence)[positions],
            silence=ledger.silence[positions],
            first=np.cumsum(ledger.count[positions]) - ledger.count[positions],
            failed=_failed(ledger, positions),
            past=replace(past, role=role),
            cycles=Cycles.of(past, streams),
            ledger_rows=rows,
            entry=entry,
            window=reduce(np.add, [(age > days).view(np.int8) for days in WINDOWS]),
            balance=None if balance is None else _whole(balance.take(rows)),
            understood=codes.understood.take(entry) | (role != past.role),
        )


def _dated_rows(ledger: SortedLedger, positions: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """The ledger's rows that the applications may see, with each one's application, age and calendar age."""
    count, start = ledger.count[positions], ledger.start[positions]
    places = np.repeat(start - (np.cumsum(count) - count), count)
    places += np.arange(len(places))
    end = ledger.origin[positions] + ledger.as_of[positions] - ledger.silence[positions]
    age = calendar_age = np.repeat(end, count) - ledger.keys.take(places)
    if ledger.unobserved is not None:
        age = age - (np.repeat(ledger.unobserved[start + count - 1], count) - ledger.unobserved.take(places))
    if (age[np.cumsum(count) - count] > ledger.observed_days[positions]).any():  # A mistyped date.
        age = np.minimum(age, np.repeat(ledger.observed_days[positions], count))
    return ledger.order.take(places), np.repeat(np.arange(len(positions)), count), age, calendar_age


def _failed(ledger: SortedLedger, positions: Ints) -> Ints:
    origin = ledger.origin[positions]
    end = origin + ledger.as_of[positions]
    since = np.searchsorted(
        ledger.failed_keys, np.maximum(end - ledger.silence[positions] - SPANS, origin - WHOLE_CLIENT)
    )
    return np.asarray(np.searchsorted(ledger.failed_keys, end) - since)


def _whole(money: Floats) -> Floats:
    return np.asarray(np.rint(money * MONEY_UNIT))

"""What each transaction adds to an applicant's monthly income and commitments, as they stand at the application."""

from typing import NamedTuple

import numpy as np

from txscore_core.arrays import Flags, Floats, Ints, latest_marked, opens_run, run_numbers, sums
from txscore_core.categories.past import Past, has_role
from txscore_core.categories.streams import FIXED, LONGEST_CYCLE, MONTH, STEADY, could_be_monthly
from txscore_core.features.cycles import MONTH_DAYS, Cycles
from txscore_core.settings.features import Role

OWED: tuple[Role, ...] = ("bills", "loan", "repayment", "collections")
PAY_DAYS, IRREGULAR_INCOME_DAYS = 180, 365  # What each figure is averaged over, at most.
BILL_DAYS, IRREGULAR_BILL_DAYS = 90, 180
MAIN_SHARE, LEAST_SHARE = 0.5, 0.2  # Of income without its one-offs, and with them: two invoices may be a living.
MOST_ONE_OFFS = 2
ONE_OFF_SIZES = (1, 0.2)  # In months of regular income. Small extra earnings must not make a windfall look usual.
SETTLED_DAYS = 56  # For which a new amount must have been paid, before it replaces the old one.
PEAK_SHARE = 0.25  # Of a stream's payments. Peaks that come more often, as quarterly commission does, are usual.


class MonthlyParts(NamedTuple):
    """Some transactions, and the MONEY_UNITs a month that each adds."""

    rows: Ints
    amounts: Floats

    def totals(self, past: Past) -> Floats:
        return sums(past.owner[self.rows], self.amounts, len(past.history))


class _Payments(NamedTuple):
    """A cycle's rows are one payment."""

    of_row: Ints
    size: Floats
    opens: Flags  # Its stream.


def monthly_income(past: Past, cycles: Cycles, is_income: Flags) -> MonthlyParts:
    """Running streams at their own level, and the average of the rest. Without a main stream, all is averaged."""
    rows = np.flatnonzero(is_income)
    average = _averaged(past, rows, np.minimum(past.history, IRREGULAR_INCOME_DAYS + MONTH))
    stream_rows = cycles.rows[cycles.last]
    earner = past.owner[stream_rows]
    parts = _levels(past, cycles, PAY_DAYS) * is_income[cycles.rows]
    level = sums(cycles.streams.number, parts, len(earner))
    loose = is_income.copy()
    loose[cycles.rows] = False
    running = sums(earner, level * cycles.running, len(past.history))
    usual = _without_one_offs(
        past, np.flatnonzero(loose), running, cycles.rows[cycles.running[cycles.streams.number] & (parts > 0)]
    )
    lately = np.minimum(past.history, PAY_DAYS + MONTH)
    streamed = _averaged(past, cycles.rows[is_income[cycles.rows]], lately).totals(past)
    main = np.maximum(
        MAIN_SHARE * (streamed + _averaged(past, usual, lately).totals(past)),
        LEAST_SHARE * _averaged(past, rows, lately).totals(past),
    )
    recent = sums(earner, level * (cycles.start[cycles.last] < IRREGULAR_INCOME_DAYS), len(main))
    is_regular = np.maximum(recent, streamed) > main
    counted = (cycles.running & is_regular[earner])[cycles.streams.number] & (parts > 0)
    regular = MonthlyParts(cycles.rows[counted], parts[counted])

    # After a main stream has ended, only what came later tells what has replaced it.
    days = np.minimum(past.history, IRREGULAR_INCOME_DAYS + MONTH)
    ended = ~cycles.running & (level > main[earner])
    np.minimum.at(days, earner[ended], past.age[stream_rows[ended]])
    others = usual[is_regular[past.owner[usual]]]
    irregular = ~is_regular[past.owner[rows]]
    return _joined(regular, _averaged(past, others, days), MonthlyParts(rows[irregular], average.amounts[irregular]))


def monthly_commitments(past: Past, cycles: Cycles) -> MonthlyParts:
    """Bills and debts, and any other payment that recurs with a fixed amount. A stream that has ended is none."""
    owed = has_role(past.role, *OWED) & (past.amount < 0)
    fixed = cycles.streams.fixed[cycles.streams.number] & has_role(past.role[cycles.rows], "ordinary")
    counted = (owed[cycles.rows] | fixed & (past.amount[cycles.rows] < 0)) & cycles.running[cycles.streams.number]
    regular = MonthlyParts(cycles.rows[counted], _levels(past, cycles, BILL_DAYS)[counted])
    owed[cycles.rows] = False
    return _joined(
        regular, _averaged(past, np.flatnonzero(owed), np.minimum(past.history, IRREGULAR_BILL_DAYS + MONTH))
    )


def _levels(past: Past, cycles: Cycles, days: int) -> Floats:
    """Each stream row's part in what its stream paid a month, over its last `days` or as long as it has run."""
    number, payments = cycles.streams.number, _payments(past, cycles)
    latest = cycles.start[cycles.last][number]
    history = np.maximum(past.history[past.owner[cycles.rows]], latest + cycles.length)
    reach = np.minimum(np.minimum(cycles.stop[cycles.first][number], history), latest + days)
    reach = np.minimum(reach, _since_change(cycles, payments)[number])
    share = np.maximum(np.minimum(cycles.stop, reach) - cycles.start, 0) / cycles.length
    usual = np.abs(past.amount[cycles.rows]) * _without_peaks(cycles, payments)
    return np.asarray(np.rint(usual * share * MONTH_DAYS / (reach - latest)))


def _payments(past: Past, cycles: Cycles) -> _Payments:
    opens = opens_run(cycles.streams.number)
    begins = opens | (cycles.start != np.roll(cycles.start, 1))
    payment = run_numbers(begins)
    return _Payments(payment, np.abs(np.bincount(payment, past.amount[cycles.rows])), opens[begins])


def _since_change(cycles: Cycles, payments: _Payments) -> Floats:
    """Per stream, the days since it stepped from one fixed amount to another, as with a rise. Infinite if never."""
    payment, size, opens = payments
    holds = (np.abs(size - np.roll(size, 1)) <= FIXED * size) & ~opens
    step = latest_marked(~holds)[payment[cycles.last]]
    since = cycles.stop[np.searchsorted(payment, step)]
    settled = since - cycles.start[cycles.last] >= SETTLED_DAYS
    was_fixed = ~opens[step] & (holds | opens)[step - 1]
    return np.where(cycles.streams.fixed & was_fixed & settled, since, np.inf)


def _without_peaks(cycles: Cycles, payments: _Payments) -> Floats:
    """The share of each stream row that is usual. A rare peak, such as a bonus, counts like the payments nearest it."""
    payment, size, opens = payments
    place, stream = np.arange(len(size)), run_numbers(opens)
    closes, count = np.roll(opens, -1), np.bincount(stream).take(stream)
    before = size.take(np.where(opens, place + 2, place - 1), mode="clip")
    after = size.take(np.where(closes, place - 2, place + 1), mode="clip")
    usual = (before + after) / 2
    stands_out = usual < np.where(cycles.streams.fixed[stream], 1 - STEADY, 0.5) * size
    peak = (count > 2) & stands_out & (np.minimum(before, after) > (1 - STEADY) * usual)
    rare = np.bincount(stream, peak).take(stream) <= np.maximum(PEAK_SHARE * count, 1)
    return np.divide(usual, size, out=np.ones(len(size)), where=peak & rare)[payment]


def _averaged(past: Past, rows: Ints, days: Floats) -> MonthlyParts:
    """The mean over each applicant's last `days`, with each row spread over the month that follows it.

    So a row enters and leaves the mean by degrees, and anything that comes once a month counts exactly once.
    """
    age, span = past.age[rows] - 0.5, np.maximum(days - MONTH, 0.5)[past.owner[rows]]
    within = np.maximum(np.minimum(age, span) - np.maximum(age - MONTH, 0), 0)
    return MonthlyParts(rows, np.rint(np.abs(past.amount[rows]) * within / span))


def _without_one_offs(past: Past, rows: Ints, regular: Floats, regular_rows: Ints) -> Ints:
    """Beside regular income, a rare large receipt is a bonus, a gift or a loan, unless it may be new pay."""
    for months in ONE_OFF_SIZES:
        owner, age, named = past.owner[rows], past.age[rows], has_role(past.role[rows], "income")
        large = (regular[owner] > 0) & (past.amount[rows] > months * regular[owner]) & ~could_be_monthly(past, rows)
        is_new = (age <= LONGEST_CYCLE) & ~np.isin(past.payee_keys(rows), past.payee_keys(regular_rows))
        may_recur = named & (is_new | (sums(owner, large & named, len(regular)) > 1)[owner])
        rows = rows[~(large & ~may_recur & (sums(owner, large, len(regular)) <= MOST_ONE_OFFS)[owner])]
    return rows


def _joined(*parts: MonthlyParts) -> MonthlyParts:
    return MonthlyParts(np.concatenate([part.rows for part in parts]), np.concatenate([part.amounts for part in parts]))

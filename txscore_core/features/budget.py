"""What each transaction adds to an applicant's monthly income and commitments, as they stand at the application."""

from typing import NamedTuple

import numpy as np

from txscore_core.arrays import Flags, Floats, Ints, sums
from txscore_core.categories.past import Past, has_role
from txscore_core.categories.streams import MONTH
from txscore_core.features.cycles import MONTH_DAYS, Cycles
from txscore_core.settings.features import Role

OWED: tuple[Role, ...] = ("bills", "loan", "repayment", "collections")
PAY_DAYS, IRREGULAR_INCOME_DAYS = 180, 365  # What each figure is averaged over, at most.
BILL_DAYS, IRREGULAR_BILL_DAYS = 90, 180
MAIN_SHARE = 0.5
MOST_ONE_OFFS = 2


class MonthlyParts(NamedTuple):
    """Some transactions, and the MONEY_UNITs a month that each adds."""

    rows: Ints
    amounts: Floats

    def totals(self, past: Past) -> Floats:
        return sums(past.owner[self.rows], self.amounts, len(past.history))


def monthly_income(past: Past, cycles: Cycles, is_income: Flags) -> MonthlyParts:
    """Running streams at their own level, and the average of the rest. Without a main stream, all is averaged."""
    rows = np.flatnonzero(is_income)
    average = _averaged(past, rows, np.minimum(past.history, IRREGULAR_INCOME_DAYS + MONTH))
    stream_rows = cycles.rows[cycles.last]
    earner, parts = past.owner[stream_rows], _levels(past, cycles, PAY_DAYS) * is_income[cycles.rows]
    level = sums(cycles.streams.number, parts, len(earner))
    main = MAIN_SHARE * _averaged(past, rows, np.minimum(past.history, PAY_DAYS + MONTH)).totals(past)
    is_regular = sums(earner, level * (cycles.start[cycles.last] < IRREGULAR_INCOME_DAYS), len(main)) > main
    counted = (cycles.running & is_regular[earner])[cycles.streams.number] & (parts > 0)
    regular = MonthlyParts(cycles.rows[counted], parts[counted])

    # After a main stream has ended, only what came later tells what has replaced it.
    days = np.minimum(past.history, IRREGULAR_INCOME_DAYS + MONTH)
    ended = ~cycles.running & (level > main[earner])
    np.minimum.at(days, earner[ended], past.age[stream_rows[ended]])
    loose = is_income.copy()
    loose[cycles.rows] = False
    others = _without_one_offs(past, np.flatnonzero(loose & is_regular[past.owner]), regular.totals(past))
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
    number = cycles.streams.number
    latest = cycles.start[cycles.last][number]
    history = np.maximum(past.history[past.owner[cycles.rows]], latest + cycles.length)
    reach = np.minimum(np.minimum(cycles.stop[cycles.first][number], history), latest + days)
    share = np.maximum(np.minimum(cycles.stop, reach) - cycles.start, 0) / cycles.length
    return np.asarray(np.rint(np.abs(past.amount[cycles.rows]) * share * MONTH_DAYS / (reach - latest)))


def _averaged(past: Past, rows: Ints, days: Floats) -> MonthlyParts:
    """The mean over each applicant's last `days`, with each row spread over the month that follows it.

    So a row enters and leaves the mean by degrees, and anything that comes once a month counts exactly once.
    """
    age, span = past.age[rows] - 0.5, np.maximum(days - MONTH, 0.5)[past.owner[rows]]
    within = np.maximum(np.minimum(age, span) - np.maximum(age - MONTH, 0), 0)
    return MonthlyParts(rows, np.rint(np.abs(past.amount[rows]) * within / span))


def _without_one_offs(past: Past, rows: Ints, regular: Floats) -> Ints:
    """A rare receipt of more than a month's regular income is a windfall or a loan, unless words call it income."""
    owner = past.owner[rows]
    can_tell = (regular > 0) & (past.history > 2 * MONTH)  # Otherwise a second job may have paid only once.
    large = (past.amount[rows] > regular[owner]) & can_tell[owner] & ~has_role(past.role[rows], "income")
    return rows[~(large & (sums(owner, large, len(regular)) <= MOST_ONE_OFFS)[owner])]


def _joined(*parts: MonthlyParts) -> MonthlyParts:
    return MonthlyParts(np.concatenate([part.rows for part in parts]), np.concatenate([part.amounts for part in parts]))

"""End-of-day balances, found without relying on the order of a day's rows."""

import numpy as np

from txscore_core.features.arrays import Floats, Ints, latest_marked, opens_run, sums
from txscore_core.ingest.ledger.closing_balance import closing_balances


def balance_offsets(day: Ints, amount: Floats, balance: Floats, owner: Ints, net_so_far: Floats) -> Floats:
    """Per day, the end-of-day balance less the running net flow; NaN for an application with no balances.

    `day`, `amount` and `balance` are per transaction; `owner` and `net_so_far` are per day. A day
    that does not settle its own balance takes the offset of the last day that did, or else the next.
    """
    offset = np.full(len(owner), np.nan)
    stated = np.flatnonzero(np.isfinite(balance))
    if not len(stated):
        return offset
    opens_day = opens_run(day[stated])
    days = day[stated][opens_day]
    closing, settled = closing_balances(opens_day, amount[stated], balance[stated])
    settled |= (sums(owner[days], settled, owner[-1] + 1) == 0)[owner[days]]  # Better than nothing.
    days = days[settled]
    offset[days] = closing[settled] - net_so_far[days]
    opening = np.full(owner[-1] + 1, np.nan)
    earliest = days[opens_run(owner[days])]
    opening[owner[earliest]] = offset[earliest]
    first_day = opens_run(owner)
    offset[first_day] = opening
    return offset[latest_marked(first_day | ~np.isnan(offset))]

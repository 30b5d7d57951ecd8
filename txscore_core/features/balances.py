"""End-of-day balances, found without relying on the order of a day's rows."""

import numpy as np

from txscore_core.features.arrays import Flags, Floats, Ints, latest_marked, least, opens_run, sums

# When a day's flows nearly cancel, rounded balances no longer show which row came last.
LEAST_NET_SHARE = 0.01


def balance_offsets(day: Ints, amount: Floats, balance: Floats, owner: Ints, net_so_far: Floats) -> Floats:
    """Per day, the end-of-day balance less the running net flow; NaN for an application with no balances.

    `day`, `amount` and `balance` are per transaction; `owner` and `net_so_far` are per day. A day
    that does not settle its own balance takes the offset of the last day that did, or else the next.
    """
    offset = np.full(len(owner), np.nan)
    stated = np.flatnonzero(np.isfinite(balance))
    if not len(stated):
        return offset
    days, closing, settled = _closing_balances(day[stated], amount[stated], balance[stated])
    settled |= (sums(owner[days], settled, owner[-1] + 1) == 0)[owner[days]]  # Better than nothing.
    days = days[settled]
    offset[days] = closing[settled] - net_so_far[days]
    opening = np.full(owner[-1] + 1, np.nan)
    earliest = days[opens_run(owner[days])]
    opening[owner[earliest]] = offset[earliest]
    first_day = opens_run(owner)
    offset[first_day] = opening
    return offset[latest_marked(first_day | ~np.isnan(offset))]


def _closing_balances(day: Ints, amount: Floats, balance: Floats) -> tuple[Ints, Floats, Flags]:
    """The days that state a balance, the one that closes each, and whether the rows settle it.

    The closing balance is the one that no other row starts from. Along a chain of rows the squared
    balances telescope, sum(after^2 - before^2) = closing^2 - opening^2, and closing - opening is the
    net flow, so two sums give it. The stated balance nearest to that forgives rounding.
    """
    first = opens_run(day)
    days, run = day[first], np.cumsum(first) - 1
    size = len(days)
    above, net = balance - least(run, balance, size)[run], sums(run, amount, size)
    clear = np.abs(net) > LEAST_NET_SHARE * sums(run, np.abs(amount), size)
    terms = np.rint(amount * (2 * above - amount) / np.where(clear, net, np.inf)[run])
    miss = np.abs(above - ((sums(run, terms, size) + net) / 2)[run])
    nearest = miss == least(run, miss, size)[run]
    return days, least(run[nearest], balance[nearest], size), clear | (sums(run, above, size) == 0)

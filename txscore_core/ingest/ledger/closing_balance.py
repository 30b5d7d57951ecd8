"""Which of a day's stated balances closes it, found without relying on the order of the rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# When a day's flows nearly cancel, rounded balances no longer show which row came last.
LEAST_NET_SHARE = 0.01


def closing_balances(opens_day: Array, amount: Array, balance: Array) -> tuple[Array, Array]:
    """For each day, the balance that closes it, and whether the rows settle that.

    A day's rows stand together, and `opens_day` marks the first. Money is in MONEY_UNITs.

    The closing balance is the one that no other row starts from. Along a chain of rows the squared
    balances telescope, sum(after^2 - before^2) = closing^2 - opening^2, and closing - opening is the
    net flow, so two sums give it. The stated balance nearest to that forgives rounding.
    """
    day, days = np.cumsum(opens_day) - 1, np.count_nonzero(opens_day)

    def total(values: Array) -> Array:
        return np.bincount(day, values, days)

    def least(values: Array) -> Array:
        smallest = np.full(days, np.inf)
        np.minimum.at(smallest, day, values)
        return smallest

    above, net = balance - least(balance)[day], total(amount)
    clear = np.abs(net) > LEAST_NET_SHARE * total(np.abs(amount))
    terms = np.rint(amount * (2 * above - amount) / np.where(clear, net, np.inf)[day])
    miss = np.abs(above - ((total(terms) + net) / 2)[day])
    nearest = miss == least(miss)[day]
    return least(np.where(nearest, balance, np.inf)), clear | (total(above) == 0)

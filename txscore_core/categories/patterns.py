"""The roles that words do not give, and an applicant's own past does: pay, own transfers and card repayments."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from txscore_core.arrays import Flags, Ints, sums
from txscore_core.categories.kinds import ROLES
from txscore_core.categories.past import Past, has_kind, has_role
from txscore_core.categories.streams import Streams, find_streams
from txscore_core.categories.transfers import equal_and_opposite, first_legs, lent, returned, sharing_a_counterparty
from txscore_core.settings.features import Role

INCOME, TRANSFER, REPAYMENT, LOAN = (ROLES.index(role) for role in ("income", "transfer", "repayment", "loan"))
# What money in is, from a payee who was paid as much under one of these roles.
MONEY_BACK: dict[Role, tuple[Role, ...]] = {
    "refund": ("ordinary", "essentials", "bills"),
    "loan": ("loan", "repayment"),
    "gambling": ("gambling",),
}
OTHER_INCOME_SHARE = 0.25


class Patterns(NamedTuple):
    role: Ints
    streams: Streams


def find_patterns(past: Past, on_card: Flags | None) -> Patterns:
    role, incoming = past.role.copy(), past.amount > 0
    unexplained = has_kind(past.kind, "unknown", "person")
    if on_card is not None:
        role[on_card & incoming & ~has_role(role, "refund", "gambling", "penalty")] = REPAYMENT
    # Paying a card whose purchases are all in the ledger is no second spending. Paying a loan is.
    moved = equal_and_opposite(past, has_role(role, "ordinary", "transfer", "repayment"), across_accounts=True)
    _mark_money_back(past, role, unexplained)
    role[moved] = TRANSFER

    unpaired = has_role(role, "transfer") | unexplained & has_role(role, "ordinary")
    unpaired[moved] = False
    pairs = equal_and_opposite(past, unpaired, across_accounts=False)
    # Steady pay from a named payer stays pay, even if all of it moves on at once. So these pairs must wait.
    waits = (has_kind(past.kind[pairs], "unknown") & past.has_payee[pairs] & incoming[pairs]).any(axis=0)
    role[pairs[:, ~waits]] = TRANSFER
    role[first_legs(past, unpaired, pairs[:, ~waits])] = TRANSFER

    streams = find_streams(replace(past, role=role))
    steady = streams.rows[streams.steady[streams.number] & incoming[streams.rows]]
    role[steady[unexplained[steady] & has_role(role[steady], "ordinary")]] = INCOME
    role[_wages_from_merchants(past, steady)] = INCOME
    role[pairs[:, (role[pairs] != INCOME).all(axis=0) | _beside_other_income(past, role, pairs)]] = TRANSFER
    return Patterns(role, streams)


def _mark_money_back(past: Past, role: Ints, unexplained: Flags) -> None:
    """Give their roles to the rows of payees with whom money went both ways."""
    incoming, is_open = past.amount > 0, has_role(role, "ordinary", "income")
    # Whoever sends money can write "salary" on it.
    received = incoming & is_open & (unexplained | has_role(role, "income")) & past.has_payee
    named = sharing_a_counterparty(past, received, unexplained & ~incoming)
    role[named[returned(past, named)]] = TRANSFER
    paid = ~incoming & (unexplained | has_kind(past.kind, "purchase"))
    role[lent(past, sharing_a_counterparty(past, received & unexplained, paid))] = LOAN
    role[equal_and_opposite(past, has_role(role, "cash"), across_accounts=False)] = TRANSFER

    is_overridden = has_kind(past.kind, "ordinary")
    received = incoming & (unexplained | past.has_payee) & has_role(role, "ordinary") & ~is_overridden
    for name, paid_as in MONEY_BACK.items():
        rows = sharing_a_counterparty(past, received, ~incoming & ~unexplained & has_role(past.role, *paid_as))
        role[rows[returned(past, rows) & incoming[rows]]] = ROLES.index(name)


def _beside_other_income(past: Past, role: Ints, pairs: Ints) -> Flags:
    """Whether each pair went on to someone unknown, while the applicant lives on income that stays."""
    earned = past.amount * ((role == INCOME) & (past.amount > 0))
    owner, applicants = past.owner[pairs[0]], len(past.history)
    passed = sums(owner, earned[pairs].sum(axis=0), applicants)
    stayed = sums(past.owner, earned, applicants) - passed
    return np.asarray((stayed > OTHER_INCOME_SHARE * passed)[owner] & (past.role[pairs] != TRANSFER).all(axis=0))


def _wages_from_merchants(past: Past, steady: Ints) -> Ints:
    """A shop's steady payments to someone are their pay, unless the shop is returning what they spent there."""
    credits = steady[has_kind(past.kind[steady], "merchant credit")]
    if not len(credits):
        return credits
    key = past.payee_keys(slice(None))
    shops, shop = np.unique(key[credits], return_inverse=True)
    rows = np.flatnonzero(np.isin(key, shops))
    net = np.bincount(np.searchsorted(shops, key[rows]), past.amount[rows])
    return credits[net[shop] > 0]

"""Money that only changed place: it came and went in equal amounts, or to and from one payee."""

import numpy as np
from numpy.typing import NDArray

from txscore_core.arrays import Flags, Ints, distinct, latest_marked, opens_run, run_numbers, sums
from txscore_core.categories.past import Past, has_kind

MOST_DAYS_APART = 7
ROUNDS = 3
RETURNED_SHARE = 0.75
LOAN_DAYS, LOAN_COST = (5, 45), (1.08, 1.45)  # When a short loan is repaid, and with how many times its sum.
# A text with so many payments for each receipt, and with such a share of all payments, names nobody.
MOST_ROWS_PER_ROW, VAGUE_SHARE = 3, 0.4


def equal_and_opposite(past: Past, eligible: Flags, *, across_accounts: bool) -> Ints:
    """A column for each pair of rows that are a receipt and a payment of the same size, a few days apart."""
    paired: list[Ints] = [np.empty((2, 0), dtype=np.intp)]
    if across_accounts and past.account is None:
        return paired[0]
    rows = _with_opposite(past, np.flatnonzero(eligible & (past.amount != 0)))
    for _ in range(ROUNDS):
        if len(rows) < 2:
            break
        rows = _alternating(past, rows)
        amount, age, owner = past.amount[rows], past.calendar_age[rows], past.owner[rows]
        linked = (amount[1:] == -amount[:-1]) & (owner[1:] == owner[:-1]) & (age[:-1] - age[1:] <= MOST_DAYS_APART)
        if across_accounts and past.account is not None:
            linked &= past.account[rows[1:]] != past.account[rows[:-1]]
        # Along a chain of links, every other one is a pair.
        starts = np.flatnonzero(linked & ((np.arange(len(linked)) - latest_marked(~linked)) % 2 == 1))
        if not len(starts):
            break
        paired.append(rows[[starts, starts + 1]])
        rows = np.delete(rows, np.concatenate([starts, starts + 1]))
    return np.hstack(paired)


def first_legs(past: Past, eligible: Flags, pairs: Ints) -> Ints:
    """Receipts too recent to have gone out again, of a size that has gone round at least twice before."""
    recent = np.flatnonzero(eligible & (past.age <= MOST_DAYS_APART) & (past.amount > 0))
    sizes, times = np.unique(_owned_size(past, pairs[0]), return_counts=True)
    return recent[np.isin(_owned_size(past, recent), sizes[times > 1])]


def _owned_size(past: Past, rows: Ints) -> NDArray[np.complex128]:
    """Applicant and size as one value."""
    return np.asarray(past.owner[rows] + 1j * np.abs(past.amount[rows]))


def _with_opposite(past: Past, rows: Ints) -> Ints:
    """The rows whose size the applicant has both received and paid, and a few more: hashes save sorting the rest."""
    slot, slots = past.size_hashes(rows)
    incoming = past.amount[rows] > 0
    received, paid = np.zeros((2, slots), dtype=np.bool_)
    received[slot[incoming]], paid[slot[~incoming]] = True, True
    return np.asarray(rows[received[slot] & paid[slot]])


def _alternating(past: Past, rows: Ints) -> Ints:
    """By applicant, size and date, with a day's receipts and payments taking turns. Row order plays no part."""
    account = past.owner if past.account is None else past.account
    alike = [past.amount < 0, -past.age, np.abs(past.amount), past.owner]
    keys = [column[rows] for column in (past.kind, past.counterparty, account, *alike)]
    order = np.lexsort(keys)
    outgoing, *day = (key[order] for key in keys[3:])
    opens = np.logical_or.reduce([opens_run(key) for key in (outgoing, *day)])
    turn = np.arange(len(rows)) - latest_marked(opens)
    return rows[order[np.lexsort([outgoing, turn, *day])]]


def sharing_a_counterparty(past: Past, received: Flags, paid: Flags) -> Ints:
    """The rows of both kinds, less most of those whose counterparty has only one kind."""
    if not (received.any() and paid.any()):
        return np.empty(0, dtype=np.intp)
    has_paid, has_received = np.zeros((2, int(past.counterparty.max()) + 1), dtype=np.bool_)
    has_paid[past.counterparty.compress(paid)], has_received[past.counterparty.compress(received)] = True, True
    return np.flatnonzero((received | paid) & (has_paid & has_received).take(past.counterparty))


def returned(past: Past, rows: Ints) -> Flags:
    """For each of `rows`, whether most of the money that went its way, with its payee, also went the other way."""
    if not len(rows):
        return np.zeros(0, dtype=np.bool_)
    payee, payees = distinct(past.payee_keys(rows))
    amount = past.amount[rows]
    own = 2 * payee + (amount < 0)
    money, count = sums(own, np.abs(amount), 2 * len(payees)), np.bincount(own, minlength=2 * len(payees))
    payments = np.bincount(past.owner[past.amount < 0], minlength=len(past.history))[past.owner[rows]]
    is_vague = count[own | 1] > np.maximum(MOST_ROWS_PER_ROW * count[own & ~1], VAGUE_SHARE * payments)
    is_person = np.bincount(payee, has_kind(past.kind[rows], "person"), len(payees))[payee] > 0
    return np.asarray((is_person | ~is_vague) & (money[own ^ 1] >= RETURNED_SHARE * money[own]))


def lent(past: Past, rows: Ints) -> Ints:
    """Those of `rows` whose payee is no friend, and was only paid what it had just sent, with interest."""
    rows = rows[np.lexsort([past.amount[rows], -past.age[rows], past.payee_keys(rows)])]
    opens, amount, age = opens_run(past.payee_keys(rows)), past.amount[rows], past.calendar_age[rows]
    sent, days = np.roll(amount, 1), np.roll(age, 1) - age
    with_interest = (sent > 0) & (-amount >= LOAN_COST[0] * sent) & (-amount <= LOAN_COST[1] * sent)
    repays = ~opens & with_interest & (days >= LOAN_DAYS[0]) & (days <= LOAN_DAYS[1])
    outstanding = (amount > 0) & np.roll(opens, -1) & ~opens
    payee = run_numbers(opens)
    to_friend = (amount < 0) & has_kind(past.kind[rows], "person")
    others = np.bincount(payee, ~(repays | np.roll(repays, -1) | outstanding) | to_friend)
    return np.asarray(rows[others[payee] == 0])

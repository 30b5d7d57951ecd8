"""Some applicants' own transactions, as the arrays in which streams and transfers are looked for."""

from dataclasses import dataclass

import numpy as np

from txscore_core.arrays import Flags, Floats, Ints, distinct
from txscore_core.categories.kinds import KINDS, ROLES
from txscore_core.settings.features import Role

KIND_NAMES = tuple(KINDS)
# A busy account that falls silent just before the application has a statement that ends there.
LEAST_SILENCE, MOST_SILENCE, SILENT_GAPS = 7, 45, 8
MOST_ACCOUNT_SILENCE = 92  # While another account goes on. Some banks send a statement each quarter.


@dataclass(frozen=True)
class Past:
    """An entry per transaction, in (applicant, date) order. Codes keep their order whoever else is in the batch."""

    owner: Ints
    age: Ints  # Days before the application, so 1 or more, leaving out those that no statement covers.
    calendar_age: Ints  # With those that are missing between two statements.
    amount: Floats  # In MONEY_UNITs.
    role: Ints
    kind: Ints
    counterparty: Ints  # A code for the payee, or else for the category or spending group.
    has_payee: Flags
    account: Ints | None  # None where nobody has a second one.
    history: Ints  # Per applicant: the age of the first transaction.

    def covered(self, rows: Ints, first: Ints) -> tuple[Ints, Ints]:
        """For the groups of `rows` that start at `first`, the ages from and to which their accounts' statements go."""
        if self.account is None or not len(first):
            return self.history[self.owner[rows[first]]], np.zeros(len(first), dtype=np.int64)
        width = int(self.account.max()) + 1
        account, keys = distinct(self.owner * width + self.account)
        owner, count = keys // width, np.bincount(account)
        oldest, newest = np.zeros(len(keys), self.age.dtype), np.full(len(keys), self.age.max())
        np.maximum.at(oldest, account, self.age)
        np.minimum.at(newest, account, self.age)
        can_tell = (np.bincount(owner)[owner] > 1) & (count > SILENT_GAPS)
        silent = np.where(can_tell, np.maximum(LEAST_SILENCE, SILENT_GAPS * (oldest - newest) / count), np.inf)
        began = np.where(self.history[owner] - oldest > silent, oldest, self.history[owner])
        ended = np.where((newest > silent) & (newest <= MOST_ACCOUNT_SILENCE), newest - 1, 0)
        return np.maximum.reduceat(began[account[rows]], first), np.minimum.reduceat(ended[account[rows]], first)

    def payee_keys(self, rows: Ints | slice) -> Ints:
        """Applicant and counterparty as one value."""
        return self.owner[rows] * (int(self.counterparty.max()) + 1) + self.counterparty[rows]

    def size_hashes(self, rows: Ints) -> tuple[Ints, int]:
        """A slot for each row, the same for one applicant's equal sizes, and the number of slots. It saves a sort."""
        bits = (4 * len(rows) + 1).bit_length()
        size = np.abs(self.amount.take(rows)).astype(np.float32).view(np.int32)
        keys = ((self.owner.take(rows) << 32) + size).view(np.uint64)
        return (keys * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - bits)).view(np.int64), 1 << bits


def has_role(codes: Ints, *roles: Role) -> Flags:
    return _is_among(codes, ROLES, roles)


def has_kind(codes: Ints, *kinds: str) -> Flags:
    return _is_among(codes, KIND_NAMES, kinds)


def _is_among(codes: Ints, names: tuple[str, ...], wanted: tuple[str, ...]) -> Flags:
    """Comparing bytes a few times is much quicker than looking each one up."""
    found = np.zeros(codes.shape, dtype=np.bool_)
    for name in wanted:
        found |= codes == names.index(name)
    return found

"""Each application's own past, as arrays in (application, date) order."""

from collections.abc import Iterator
from functools import cached_property, reduce
from itertools import pairwise

import numpy as np
import polars as pl

from txscore_core.arrays import Floats, Ints, opens_run
from txscore_core.categories.categoriser import Categoriser
from txscore_core.coded import CodedText
from txscore_core.errors import InputError
from txscore_core.schema import APPLICATIONS, LARGEST_AMOUNT, LEDGER, MONEY_UNIT

WINDOWS = (30, 90, 180)  # In days; all history is the last window.
# Batches keep the work in the processor's cache, and bound memory when clients apply many times.
BATCH_ROWS = 120_000
ROWS_PER_APPLICATION = 20
DAY_BITS = 32


class SortedLedger:
    """A ledger in (client, date) order, and the stretch of it that each application may see."""

    def __init__(self, ledger: pl.DataFrame, applications: pl.DataFrame | None, categoriser: Categoriser) -> None:
        self._ledger = ledger = _typed(ledger)
        self.amount = ledger["amount"].to_numpy()
        if ledger["client_id"].has_nulls() or ledger["date"].has_nulls() or not np.isfinite(self.amount).all():
            raise InputError("Each row of a ledger needs a `client_id`, a `date` and a finite `amount`.")
        if any(_too_large(ledger[name]) for name in ("amount", "balance")):
            raise InputError(f"No `amount` or `balance` in a ledger may be beyond {LARGEST_AMOUNT:,.0f} either way.")
        if applications is None:
            applications = ledger["client_id"].unique().sort().to_frame()
        applications = _numbered(applications)
        keys, self.origin = _day_zero_keys(ledger["client_id"], applications["client_id"])
        keys += ledger["date"].to_physical().to_numpy()
        self.order = np.argsort(keys, kind="stable")
        self.keys = keys.take(self.order)
        self.meanings = categoriser.apply(ledger).folded()
        self.applications = self._locate(applications)

    @cached_property
    def balance(self) -> Floats:
        return self._ledger["balance"].to_numpy()

    def _locate(self, applications: pl.DataFrame) -> pl.DataFrame:
        half = 1 << (DAY_BITS - 1)
        self.start, end = np.searchsorted(self.keys, [self.origin - half, self.origin + half])
        has_rows = end > self.start
        first_day, last_day = np.zeros((2, len(end)), dtype=np.int64)
        first_day[has_rows] = self.keys[self.start[has_rows]] - self.origin[has_rows]
        last_day[has_rows] = self.keys[end[has_rows] - 1] - self.origin[has_rows]
        given = applications["as_of"].to_numpy()
        inferred = np.isnat(given)
        self.as_of = np.where(inferred, last_day + 1, given.view(np.int64))
        self.count = np.searchsorted(self.keys, self.origin + self.as_of) - self.start
        located = {
            "as_of": np.where(inferred & has_rows, self.as_of.view(given.dtype), given),
            "as_of_inferred": inferred,
            "history_days": np.where(self.count > 0, self.as_of - first_day, 0),
            "transactions": self.count,
            "later_transactions": end - self.start - self.count,
        }
        return pl.DataFrame(applications.to_dict() | located)

    def batches(self) -> Iterator["Histories"]:
        present = np.flatnonzero(self.count)
        batch = np.cumsum(self.count[present] + ROWS_PER_APPLICATION) // BATCH_ROWS
        for first, last in pairwise([*np.flatnonzero(opens_run(batch)), len(present)]):
            yield Histories(self, present[first:last])


class Histories:
    """The applications at `positions` in a sorted ledger, which all have transactions.

    `numbers` and `as_of` have an entry per application, and the other arrays one per transaction.
    """

    def __init__(self, ledger: SortedLedger, positions: Ints) -> None:
        self._ledger, self.positions = ledger, positions
        self.numbers = ledger.applications["application"].to_numpy()[positions]
        self.as_of = ledger.as_of[positions]
        count = ledger.count[positions]
        places = np.repeat(ledger.start[positions] - (np.cumsum(count) - count), count)
        places += np.arange(len(places))
        self._rows = ledger.order.take(places)
        self.owner = np.repeat(np.arange(len(positions)), count)
        # Days before `as_of`, so 1 or more, and the shortest window that reaches back so far.
        self.age = np.repeat(ledger.origin[positions] + self.as_of, count) - ledger.keys.take(places)
        self.window = reduce(np.add, [(self.age > days).view(np.int8) for days in WINDOWS])
        self.amount = np.rint(ledger.amount.take(self._rows) * MONEY_UNIT)
        self._pair = ledger.meanings.index.take(self._rows).astype(np.intp)

    @property
    def balance(self) -> Floats:
        return np.asarray(np.rint(self._ledger.balance.take(self._rows) * MONEY_UNIT))

    @cached_property
    def role(self) -> Ints:
        return self._ledger.meanings.table["role"].to_physical().to_numpy().astype(np.int8).take(self._pair)

    def named_by(self, kind: str) -> CodedText | None:
        """Each transaction's `category` or `mcc_group`; None if the ledger has no such thing."""
        group = pl.when(pl.col("group_source") != "category").then("spending_group")
        names = CodedText.of(self._ledger.meanings.table.select(kind if kind == "category" else group).to_series())
        return names.take(self._pair) if any(names.names) else None


def _too_large(money: pl.Series) -> bool:
    return any(isinstance(end, float) and abs(end) > LARGEST_AMOUNT for end in (money.min(), money.max()))


def _typed(ledger: pl.DataFrame) -> pl.DataFrame:
    """A frame from Python may have other types, and lack the optional columns."""
    if ledger.schema == LEDGER:
        return ledger
    return ledger.select(
        (pl.col(name) if name in ledger.columns else pl.lit(None).alias(name)).cast(kind)
        for name, kind in LEDGER.items()
    )


def _numbered(applications: pl.DataFrame) -> pl.DataFrame:
    """From Python, a `client_id` is all that an application needs. Unnumbered ones keep their order."""
    if "application" not in applications.columns:
        applications = applications.with_row_index("application")
    if "as_of" not in applications.columns:
        applications = applications.with_columns(as_of=pl.lit(None, pl.Date))
    if not APPLICATIONS.items() <= applications.schema.items():
        applications = applications.cast(APPLICATIONS)
    return applications if applications["application"].is_sorted() else applications.sort("application")


def _day_zero_keys(in_ledger: pl.Series, in_applications: pl.Series) -> tuple[Ints, Ints]:
    """For each row and each application, its client's number, shifted to leave room for a day."""
    lengths, ids = in_ledger.rle().struct.unnest()  # A client's rows mostly come together.
    ids = ids.append(in_applications)
    clients = CodedText.of(ids)
    # Numbered in order of appearance, a ledger that is grouped by client needs next to no sorting.
    number = np.full(len(clients.names), len(ids))
    np.minimum.at(number, clients.codes, np.arange(len(ids)))
    keys = number[clients.codes] << DAY_BITS
    return np.repeat(keys[: len(lengths)], lengths.to_numpy()), keys[len(lengths) :]

"""The `as_of` cut: each application's own past, as arrays in (application, date) order."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from txscore_core.errors import InputError
from txscore_core.features.arrays import Floats, Ints, distinct, opens_run
from txscore_core.features.coded import Coded
from txscore_core.features.roles import OTHER, ROLES, UNCATEGORISED, meanings
from txscore_core.schema import APPLICATIONS, LEDGER
from txscore_core.settings.features import FeatureSettings

# Money is held in whole ten-thousandths, so that sums are exact and row order cannot change them.
MONEY_UNIT = 10_000
WINDOWS = (30, 90, 180)  # In days; all history is the last window.
# Batches keep the work in the processor's cache, and bound memory when clients apply many times.
BATCH_ROWS = 250_000
ROWS_PER_APPLICATION = 20
DAY_BITS = 32


@dataclass(frozen=True)
class History:
    """A batch of applications, all with transactions, and one array entry per transaction."""

    positions: Ints  # Per application, its row in `Cut.applications`.
    as_of: Ints  # Per application, in days since 1970.
    owner: Ints  # The transaction's application, counted within the batch.
    age: Ints  # Days before `as_of`: 1 or more.
    window: Ints  # The shortest window that holds the transaction.
    amount: Floats
    balance: Floats
    role: Ints
    category: Coded
    mcc_group: Coded


class Cut:
    """A sorted ledger, and the stretch of it that each application may see."""

    def __init__(
        self, ledger: pl.DataFrame, applications: pl.DataFrame | None, settings: FeatureSettings
    ) -> None:
        ledger = _checked(ledger)
        applications = _numbered(
            ledger["client_id"].unique().sort().to_frame() if applications is None else applications
        )
        client, applicant = _client_numbers(ledger["client_id"], applications["client_id"])
        self._day = ledger["date"].to_physical().to_numpy()
        keys = (client << DAY_BITS) + self._day
        self._order = np.argsort(keys, kind="stable")
        self._amount = ledger["amount"].to_numpy()
        self._balance = ledger["balance"].to_numpy()
        self._role, self._category, self._mcc_group = _classified(ledger, settings)
        self.applications = self._locate(applications, applicant << DAY_BITS, keys[self._order])

    def _locate(self, applications: pl.DataFrame, origin: Ints, keys: Ints) -> pl.DataFrame:
        """Find each application's rows among the sorted keys, in which `origin` is its client's day zero."""
        half = 1 << (DAY_BITS - 1)
        self._start, end = np.searchsorted(keys, [origin - half, origin + half])
        padded = np.append(keys, 0)
        given = applications["as_of"].to_physical().to_numpy().astype(np.float64)
        as_of = np.where(np.isnan(given) & (end > self._start), padded[end - 1] - origin + 1, given)
        self._as_of = np.nan_to_num(as_of).astype(np.int64)
        stop = np.searchsorted(keys, origin + self._as_of)
        self._count = stop - self._start
        days = np.where(self._count > 0, origin + self._as_of - padded[self._start], 0)
        dates = np.where(np.isnan(as_of), np.datetime64("NaT"), self._as_of.astype("datetime64[D]"))
        located = {
            "as_of": dates,
            "as_of_inferred": np.isnan(given),
            "history_days": days,
            "transactions": self._count,
            "later_transactions": end - stop,
        }
        return pl.DataFrame(applications.to_dict() | located)

    def batches(self) -> Iterator[History]:
        present = np.flatnonzero(self._count)
        batch = np.cumsum(self._count[present] + ROWS_PER_APPLICATION) // BATCH_ROWS
        for first, last in pairwise([*np.flatnonzero(opens_run(batch)), len(present)]):
            yield self._history(present[first:last])

    def _history(self, positions: Ints) -> History:
        count = self._count[positions]
        shift = self._start[positions] - (np.cumsum(count) - count)
        rows = self._order[np.arange(count.sum()) + np.repeat(shift, count)]
        age = np.repeat(self._as_of[positions], count) - self._day[rows]
        return History(
            positions=positions,
            as_of=self._as_of[positions],
            owner=np.repeat(np.arange(len(positions)), count),
            age=age,
            window=np.sum([age > days for days in WINDOWS], axis=0, dtype=np.int8),
            amount=np.rint(self._amount[rows] * MONEY_UNIT),
            balance=np.rint(self._balance[rows] * MONEY_UNIT),
            role=self._role[rows],
            category=self._category.take(rows),
            mcc_group=self._mcc_group.take(rows),
        )


def _checked(ledger: pl.DataFrame) -> pl.DataFrame:
    """A frame from Python may lack the optional columns, or hold what the file reader would refuse."""
    if ledger.schema != LEDGER:
        ledger = ledger.select(
            (pl.col(name) if name in ledger.columns else pl.lit(None).alias(name)).cast(kind)
            for name, kind in LEDGER.items()
        )
    for name in ("client_id", "date", "amount"):
        if ledger[name].has_nulls() or (name == "amount" and not np.isfinite(ledger[name].to_numpy()).all()):
            raise InputError(f"The ledger has rows without a usable `{name}`. Mend or remove them.")
    return ledger


def _numbered(applications: pl.DataFrame) -> pl.DataFrame:
    """From Python, a `client_id` is all that an application needs. Unnumbered ones keep their order."""
    if "application" not in applications.columns:
        applications = applications.with_row_index("application")
    if "as_of" not in applications.columns:
        applications = applications.with_columns(as_of=pl.lit(None, pl.Date))
    if not APPLICATIONS.items() <= applications.schema.items():
        applications = applications.cast(APPLICATIONS)
    return applications if applications["application"].is_sorted() else applications.sort("application")


def _client_numbers(in_ledger: pl.Series, in_applications: pl.Series) -> tuple[Ints, Ints]:
    lengths, ids = in_ledger.rle().struct.unnest()  # A client's rows mostly come together.
    numbers = Coded.of(ids.append(in_applications)).codes.astype(np.int64)
    return np.repeat(numbers[: len(lengths)], lengths.to_numpy()), numbers[len(lengths) :]


def _classified(ledger: pl.DataFrame, settings: FeatureSettings) -> tuple[Ints, Coded, Coded]:
    """Each row's role, category and MCC group, worked out once for each distinct pair of category and MCC."""
    table = meanings(settings)
    category, mcc = Coded.of(ledger["category"]), Coded.of(ledger["mcc"])
    pair, pairs = distinct(category.codes * np.int64(len(mcc.names)) + mcc.codes)
    category_roles = [table.category_role(name or "") for name in category.names]
    roles: list[int] = []
    categories: list[str | None] = []
    groups: list[str | None] = []
    for category_code, mcc_code in zip(*np.divmod(pairs, len(mcc.names)), strict=True):
        name, code = category.names[category_code], mcc.names[mcc_code]
        own, merchant = category_roles[category_code], table.mcc_role(code or "")
        role = merchant if own == "ordinary" or merchant == "sensitive" else own
        if role == "sensitive" and settings.fold_sensitive:
            role, name, code = "ordinary", OTHER, None
        roles.append(ROLES.index(role))
        categories.append(name or (None if code else UNCATEGORISED))
        groups.append(code and table.mcc_group(code))
    return (
        np.array(roles, dtype=np.int8)[pair],
        Coded.of_list(categories).take(pair),
        Coded.of_list(groups).take(pair),
    )

"""A ledger in (client, date) order, and the stretch of it that each application may see."""

import numpy as np
import polars as pl

from txscore_core.arrays import Flags, Floats, Ints
from txscore_core.categories.past import LEAST_SILENCE, MOST_SILENCE, SILENT_GAPS
from txscore_core.coded import CodedText
from txscore_core.errors import InputError
from txscore_core.schema import APPLICATIONS, LARGEST_AMOUNT, LEDGER

DAY_BITS = 32
WHOLE_CLIENT = 1 << (DAY_BITS - 1)
# At either end of a history, this many rows may have a mistyped date: one that lies far beyond all the others.
MOST_STRAYS, LEAST_STRAY_DAYS, STRAY_GAPS = 3, 180, 20


class SortedLedger:
    """Failed payments are no transactions, and are left out of `order`.

    A key is a client's number and a day in one integer. `origin` is each application's key for day zero.
    """

    def __init__(self, ledger: pl.DataFrame, applications: pl.DataFrame | None, *, skips_unobserved: bool) -> None:
        self.frame = ledger = _checked(ledger)
        if applications is None:
            applications = ledger["client_id"].unique().sort().to_frame()
        applications = _numbered(applications)
        keys, self.origin = _day_zero_keys(ledger["client_id"], applications["client_id"])
        keys += ledger["date"].to_physical().to_numpy()
        self.order, self.failed = np.argsort(keys, kind="stable"), _rows_where(ledger["failed"])
        if len(self.failed):
            self.order = self.order[~ledger["failed"].fill_null(False).to_numpy().take(self.order)]
        self.keys, self.failed_keys = keys.take(self.order), np.sort(keys[self.failed])
        self._skips, self._breaks = skips_unobserved, np.sort(keys[_rows_where(ledger["unreconciled"].is_not_null())])
        gaps = _rows_where(ledger["unobserved_days"] > 0)
        # For each sorted row, the days so far that no statement covers.
        self.unobserved = None
        if len(gaps) and skips_unobserved:
            self.unobserved = _unobserved_so_far(self.keys, keys[gaps], ledger["unobserved_days"][gaps].to_numpy())
        self.applications = self._locate(applications)

    def _locate(self, applications: pl.DataFrame) -> pl.DataFrame:
        self.start, end = np.searchsorted(self.keys, [self.origin - WHOLE_CLIENT, self.origin + WHOLE_CLIENT])
        given = applications["as_of"].to_numpy()
        inferred = np.isnat(given)
        last_day = self._days(end - 1 - self._strays(self.start, end, at_end=True), end > self.start)
        self.as_of = np.where(inferred, last_day + 1, given.view(np.int64))
        stop = np.searchsorted(self.keys, self.origin + self.as_of)
        self.count = stop - self.start
        seen = self.count > 0
        strays = self._strays(self.start, stop, at_end=False)
        first = self.start + strays
        silence = self.as_of - self._days(stop - 1, seen) - 1
        ended = (silence >= np.maximum(LEAST_SILENCE, SILENT_GAPS * self._usual_gap(self.start, stop))) & self._skips
        self.silence = np.where(ended & (silence <= MOST_SILENCE), silence, 0)
        missing = 0 if self.unobserved is None else self.unobserved[stop - 1] - self.unobserved[first * seen]
        # Strays count as the day before the first of the other rows.
        self.observed_days = seen * (self.as_of - self._days(first, seen) - self.silence - missing + (strays > 0))
        breaks = np.searchsorted(self._breaks, [self.origin - WHOLE_CLIENT, self.origin + self.as_of])
        located = {
            "as_of": np.where(inferred & (end > self.start), self.as_of.view(given.dtype), given),
            "as_of_inferred": inferred,
            "history_days": seen * (self.as_of - self._days(first, seen)),
            "observed_days": self.observed_days,
            "transactions": self.count,
            "later_transactions": end - stop,
            "unreconciled": breaks[1] > breaks[0],
        }
        return pl.DataFrame(applications.to_dict() | located)

    def _days(self, places: Ints, wanted: Flags) -> Ints:
        days = np.zeros(len(places), dtype=np.int64)
        days[wanted] = self.keys[places[wanted]] - self.origin[wanted]
        return days

    def _usual_gap(self, start: Ints, stop: Ints) -> Floats:
        """The mean days between rows, away from both ends. Infinite where there are too few to tell."""
        gaps = stop - start - 2 * MOST_STRAYS - 1
        enough = gaps >= MOST_STRAYS
        span = self._days(stop - 1 - MOST_STRAYS, enough) - self._days(start + MOST_STRAYS, enough)
        return np.where(enough, span / np.maximum(gaps, 1), np.inf)

    def _strays(self, start: Ints, stop: Ints, *, at_end: bool) -> Ints:
        """How many rows at one end of each stretch have a mistyped date."""
        strays = np.zeros(len(start), dtype=np.int64)
        longest = np.maximum(LEAST_STRAY_DAYS, STRAY_GAPS * self._usual_gap(start, stop))
        judged = np.flatnonzero(np.isfinite(longest) & self._skips)
        for rows in range(1, MOST_STRAYS + 1):
            after = stop[judged] - rows if at_end else start[judged] + rows
            strays[judged[self.keys[after] - self.keys[after - 1] > longest[judged]]] = rows
        return strays


def _unobserved_so_far(keys: Ints, gap_keys: Ints, days: Ints) -> Ints:
    places = np.searchsorted(keys, gap_keys)
    between = np.diff(keys, prepend=keys[:1], append=keys[-1:])
    missing = np.zeros(len(keys) + 1, dtype=np.int64)
    np.maximum.at(missing, places, np.minimum(days, between[places] - 1) if len(keys) else 0)
    return np.cumsum(missing)


def _rows_where(flags: pl.Series) -> Ints:
    return flags.arg_true().to_numpy() if flags.any() else np.empty(0, dtype=np.intp)


def _checked(ledger: pl.DataFrame) -> pl.DataFrame:
    """A frame from Python may have other types, and lack the optional columns."""
    if ledger.schema != LEDGER:
        ledger = pl.DataFrame(
            ledger[name].cast(kind) if name in ledger else pl.Series(name, dtype=kind).clear(len(ledger))
            for name, kind in LEDGER.items()
        )
    if any(ledger[name].has_nulls() for name in ("client_id", "date", "amount")) or ledger["amount"].is_nan().any():
        raise InputError("Each row of a ledger needs a `client_id`, a `date` and a finite `amount`.")
    ends = (end for name in ("amount", "balance") for end in (ledger[name].min(), ledger[name].max()))
    if any(isinstance(end, float) and abs(end) > LARGEST_AMOUNT for end in ends):
        raise InputError(f"No `amount` or `balance` in a ledger may be beyond {LARGEST_AMOUNT:,.0f} either way.")
    return ledger


def _numbered(applications: pl.DataFrame) -> pl.DataFrame:
    """From Python, a `client_id` is all that an application needs. Unnumbered ones keep their order."""
    if "application" not in applications.columns:
        applications = applications.with_row_index("application")
    if "as_of" not in applications.columns:
        if dated := applications.select(pl.selectors.date() | pl.selectors.datetime()).columns:
            raise InputError(
                f"The applications have dates in {dated[0]!r}, and no `as_of`. If those are the days of the decisions, "
                "rename the column, so that later transactions are left out. Otherwise drop it."
            )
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

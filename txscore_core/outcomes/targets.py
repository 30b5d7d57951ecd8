"""A loan book to targets: the label, and the book's other columns as they stood at origination."""

import re
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import polars as pl

from txscore_core.errors import InputError, option, setting
from txscore_core.ingest.layout.names import LABEL_NAMES, name_key
from txscore_core.outcomes.labels import Definition, label_loans
from txscore_core.outcomes.loan_book import LoanBook
from txscore_core.schema import DEFINITION, LABEL
from txscore_core.settings.input import InputSettings

OWN_NAMES = {*map(name_key, ["client_id", "as_of", DEFINITION, *LABEL_NAMES.split(",")])}
AFTER_ORIGINATION = re.compile(
    r"^(loan|account|payment|repayment|final|contract|credit)?(status|state|stage)$|^current|^last|^latest|^final|"
    r"default|arrear|delinq|pastdue|dpd|overdue|dayslate|missed|chargeoff|chargedoff|writeoff|writtenoff|recover|"
    r"collect|loss|balance|outstanding|remaining|paid|received|closed|closure|settle|outcome|restructur|forbear"
)
AT_ORIGINATION = re.compile(
    r"prior|previous|bureau|application|origina|initial|opening|expected|givendefault|ofdefault|atdefault|^delinq2yrs$"
)
# With this many defaults, a column that tells them all from the other loans does not do so by chance.
TELLING_DEFAULTS = 15
TELLING_LEVELS = 12


@dataclass(frozen=True)
class Targets:
    table: pl.DataFrame
    definition: Definition
    left_out: list[str]
    ended_in_arrears: int
    unwatched: int

    def lines(self) -> list[str]:
        labels, kept = self.table[LABEL], self.table.columns[3:-1]
        young = labels.null_count() - self.unwatched
        lines = [f"Default: {self.definition}."]
        lines.append(
            f"{len(labels):,} loans: {labels.count():,} have an outcome, of which {labels.sum():,} defaulted "
            f"({labels.sum() / labels.count():.1%}). {young:,} are too young to have one."
        )
        if self.unwatched:
            lines.append(
                f"{self.unwatched:,} loans have no outcome because the book does not report their first months."
            )
        if self.ended_in_arrears:
            lines.append(
                f"{self.ended_in_arrears:,} loans count as repaid although their rows end in arrears. "
                "If they were written off or sold, give them a `default_date`."
            )
        lines += [f"Columns kept: {', '.join(kept)}."] if kept else []
        if self.left_out:
            lines.append(
                f"Columns left out, as they may tell what happened later: {', '.join(self.left_out)}. "
                f"To keep one, list it as {setting('input.book.keep')}."
            )
        return lines


def label_book(
    path: str | Path,
    settings: InputSettings = InputSettings(),  # noqa: B008 (frozen)
    *,
    as_at: date | None = None,
    months: int = 12,
    days_past_due: int = 90,
) -> Targets:
    """`as_at` is the day up to which the book is complete. Unset, it is the book's latest date."""
    book = LoanBook(Path(path), settings)
    if as_at and as_at > date.today():  # No book is complete up to a day that has not come.
        as_at = min(as_at, max(date.today(), book.last_day()))
    definition = Definition(months, days_past_due if book.is_monthly else None, as_at or book.last_day())
    loans = label_loans(book.rows, definition)
    if not loans[LABEL].count() and loans["unwatched"].any():
        raise InputError(
            f"{path}: it reports no matured loan's first months, so it cannot tell which defaulted in them."
        )
    if not loans[LABEL].count():
        raise InputError(
            f"{path}: no loan had been on the book for {months} months on {definition.as_at}, so none has an outcome "
            f"yet. Give fewer {option('months')}, or the day of the book as {option('as_at')}."
        )
    others = book.other_columns()
    firsts = book.rows["loan"].is_first_distinct()  # In the order of `loans`.
    asked = set(map(name_key, settings.book.keep))
    kept = [
        column.filter(firsts)
        for column in others
        if name_key(column.name) not in OWN_NAMES
        and _never_changes(column, book.rows["loan"])
        and (name_key(column.name) in asked or not _tells_of_later(column.filter(firsts), book.rows.filter(firsts)))
    ]
    table = loans.select("client_id", "as_of", LABEL, *kept, pl.lit(str(definition)).alias(DEFINITION))
    left_out = [name for name in others.columns if name not in {column.name for column in kept}]
    in_arrears, unwatched = loans.select(pl.sum("ended_in_arrears", "unwatched")).row(0)
    return Targets(table.sort("as_of", "client_id", pl.all()), definition, left_out, in_arrears, unwatched)


def _never_changes(column: pl.Series, loans: pl.Series) -> bool:
    return pl.DataFrame({"loan": loans, "value": column}).n_unique() == loans.n_unique()


def _tells_of_later(column: pl.Series, loans: pl.DataFrame) -> bool:
    """By its name, by dates after origination, or by marking exactly the loans that failed."""
    name = name_key(column.name)
    if AFTER_ORIGINATION.search(name) and not AT_ORIGINATION.search(name):
        return True
    if column.dtype == pl.Date and (column > loans["origination_date"]).any():
        return True
    if "default_date" not in loans.columns:
        return False
    failed = loans["default_date"].is_not_null()
    if min(failed.sum(), (~failed).sum()) < TELLING_DEFAULTS:
        return False
    if column.n_unique() > TELLING_LEVELS:
        column = column.fill_null(0) == 0 if column.dtype.is_numeric() else column.is_null()
    return pl.DataFrame({"value": column, "failed": failed}).n_unique() == column.n_unique()

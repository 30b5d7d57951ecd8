"""Reads a loan book: a row per loan with the date of any default, or a row per loan and month with its arrears."""

from collections.abc import Collection
from datetime import date
from pathlib import Path

import polars as pl

from txscore_core.errors import InputError, option, private, setting
from txscore_core.ingest.layout.header import HeaderFinder
from txscore_core.ingest.layout.names import LABEL_NAMES, TARGET_NAMES, name_key
from txscore_core.outcomes.columns import LABELS, ROW, Column, Sheet
from txscore_core.outcomes.decision_date import DECISION_NAMES, LOAN_START_NAMES, is_stray
from txscore_core.settings.input import InputSettings

WRITE_OFF_NAMES = "charge off date, charged off date, charged off on, write off date, written off date, written off on"
FAILED_STATUS = r"^(in )?(default(ed)?|charged?[- _]?off|writ(e|ten)[- _]?off)$"
BOOK_NAMES = {
    "loan_id": "loan id, loan number, loan no, loan, loan ref, loan reference, contract id, contract number, "
    "agreement id, agreement number, facility id",
    "client_id": f"{TARGET_NAMES['client_id']}, member id, member number",
    "origination_date": f"{LOAN_START_NAMES}, {DECISION_NAMES}, start date, open date, date opened, booking date, "
    "origination month, issue d",
    "default_date": "default date, date of default, defaulted on, defaulted at, first default date, default dt, "
    f"date defaulted, default month, {WRITE_OFF_NAMES}",
    "write_off_date": WRITE_OFF_NAMES,
    "flag": f"{LABEL_NAMES}, loan status, status",
    "year": "year, report year, reporting year",
    "month": "month, report date, reporting date, report month, reporting month, reporting period, period, "
    "month end, period end, snapshot date, snapshot month, observation date, observation month, performance month, "
    "as at, as at date, as of, as of date, statement date, year month, date",
    "months_on_book": "months on book, month on book, mob, loan age",
    "days_past_due": "days past due, dpd, days in arrears, arrears days, days overdue, days late, days delinquent",
}


class LoanBook:
    """`rows` has `loan`, `client_id`, `origination_date`, and `default_date` or `month` and `days_past_due`."""

    def __init__(self, path: Path, settings: InputSettings) -> None:
        self._path = path
        finder = HeaderFinder(BOOK_NAMES, _lacks, "book", settings)
        self._sheet = sheet = Sheet(path, settings, finder)
        roles = sheet.table.roles
        has_months = "days_past_due" in roles and ("month" in roles or "months_on_book" in roles)
        rows = _with_dates(sheet.checked(self._columns(has_months=has_months)))
        # A book with a single month is a list of loans as they stood on that day.
        self.is_monthly = has_months and rows["month"].n_unique() > 1
        if not self.is_monthly and "default_date" not in roles:
            raise InputError(
                f"{path}: it has days past due but {'only one' if has_months else 'no'} month, so it cannot tell when "
                f"a loan fell behind. Give a row per loan and month ({setting('input.book.month')} names that "
                "column), or a `default_date`."
            )
        self._used = {"client_id", "origination_date", "default_date", "write_off_date"}
        self._used |= {"month", "months_on_book", "days_past_due"} if has_months else set()
        same_loan = pl.struct("client_id", "origination_date", *{"loan_id"}.intersection(rows.columns))
        self.rows = rows.with_columns(loan=same_loan.rank("dense") if self.is_monthly else pl.col(ROW))
        self._check_order()
        if "flagged" in rows.columns and not self.is_monthly:
            self._check_defaults_are_dated()

    def other_columns(self) -> pl.DataFrame:
        """The columns that play no part in the label, row for row."""
        taken = {at for role, at in self._sheet.table.roles.items() if role in self._used}
        named = {name: at for at, name in enumerate(self._sheet.table.layout.names) if name and at not in taken}
        columns = self._sheet.checked({name: self._sheet.as_written(at) for name, at in named.items()}).drop(ROW)
        whole = [each.name for each in columns if each.dtype.is_float() and (each == each.round()).all()]
        return columns.cast(dict.fromkeys(whole, pl.Int64))

    def last_day(self) -> date:
        """The latest day that the book is sure to cover."""
        names = [name for name in ("origination_date", "default_date", "month") if name in self.rows.columns]
        days = self.rows.unpivot(names, index=ROW)
        for row, name, day in days.filter(is_stray(days["value"])).iter_rows():
            raise InputError(
                f"{self._path}, row {row}: the {name.replace('_', ' ')} {private(day)} lies long after the book's "
                f"other dates. Correct it, or give the day of the book as {option('as_at')}."
            )
        last: date = days.select(pl.max("value")).item()
        return last

    def _columns(self, *, has_months: bool) -> dict[str, Column]:
        sheet, roles = self._sheet, self._sheet.table.roles
        columns: dict[str, Column] = {
            "client_id": sheet.ids(),
            "origination_date": sheet.days(roles["origination_date"]),
        }
        for role in roles.keys() & {"default_date", "write_off_date"}:
            columns[role] = sheet.days(roles[role], may_be_blank=True)
        if "flag" in roles:
            said = sheet.texts(roles["flag"])
            is_label = "status" not in name_key(sheet.table.layout.names[roles["flag"]])
            ones = [word for word, label in LABELS.items() if label and is_label]
            columns["flagged"] = said.str.contains(FAILED_STATUS) | said.is_in(ones)
        if has_months:
            columns["days_past_due"] = sheet.numbers(roles["days_past_due"], in_bands=True)
            if "month" in roles and not sheet.counts_months(roles["month"]):
                columns["month"] = sheet.months(roles["month"])
            elif "month" in roles and "year" in roles and "months_on_book" not in roles:
                columns["month"] = sheet.months(roles["month"], year=roles["year"])
            else:
                at = roles.get("months_on_book", roles.get("month", 0))
                columns["months_on_book"] = sheet.numbers(at, may_be_blank=False)
            columns |= {"loan_id": sheet.texts(roles["loan_id"])} if "loan_id" in roles else {}
        return columns

    def _check_order(self) -> None:
        start = pl.col("origination_date")
        for name, earliest in ("default_date", start), ("month", start.dt.month_start()):
            if name in self.rows.columns and (early := self.rows.filter(pl.col(name) < earliest)).height:
                raise InputError(
                    f"{self._path}, row {early[ROW][0]}: the {name.replace('_', ' ')} {private(early[name][0])} is "
                    f"before the loan's origination. Correct it, and any like it ({early.height:,} in all)."
                )

    def _check_defaults_are_dated(self) -> None:
        if (undated := self.rows.filter("flagged", pl.col("default_date").is_null())).height:
            name = self._sheet.table.layout.names[self._sheet.table.roles["flag"]]
            raise InputError(
                f"{self._path}, row {undated[ROW][0]}: {name!r} says that the loan defaulted, but it has no default "
                f"date, so it would count as repaid. Give the date, here and in any like it ({undated.height:,} in "
                "all), or remove that column."
            )


def _with_dates(rows: pl.DataFrame) -> pl.DataFrame:
    """A write-off is a default too, and a month on book is a month."""
    if "write_off_date" in rows.columns:
        rows = rows.with_columns(default_date=pl.min_horizontal("default_date", "write_off_date"))
    if "months_on_book" in rows.columns:
        months = pl.format("{}mo", pl.col("months_on_book").cast(pl.Int32))
        rows = rows.with_columns(month=pl.col("origination_date").dt.offset_by(months))
    return rows


def _lacks(roles: Collection[str]) -> list[str]:
    needed = ["client_id", "origination_date", *([] if "days_past_due" in roles else ["default_date"])]
    return [role for role in needed if role not in roles]

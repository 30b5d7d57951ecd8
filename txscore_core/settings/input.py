"""The `[input]` section: what the files cannot say for themselves."""

import re
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from txscore_core.settings.base import Section

# A name in the header, a position counted from 1, or "" for "the file has no such column".
Column = str | Annotated[int, Field(ge=1, le=5_000)] | None


class Columns(Section):
    """Columns of transaction files, each by name or by position from 1. Usual names need no entry."""

    client_id: Column = None
    """The client. Without this column the id comes from the file's name."""
    date: Column = None
    """The day of the transaction."""
    amount: Column = None
    """The amount, signed or with a flag."""
    debit: Column = None
    """Money out, where it has a column of its own."""
    credit: Column = None
    """Money in, where it has a column of its own."""
    flag: Column = None
    """Says whether the amount is a debit or a credit."""
    category: Column = None
    """The kind of transaction."""
    mcc: Column = None
    """The merchant category code."""
    balance: Column = None
    """The balance after the transaction."""
    currency: Column = None
    """The currency of the amount. Give "" if that column shows a purchase's original currency."""
    status: Column = None
    """Marks pending and declined transactions."""
    description: Column = None
    """The text that says what the transaction was."""
    fee: Column = None
    """A fee on top of the amount. Give "" if the amount holds it already."""
    account: Column = None
    """Tells a client's accounts apart, so that their like rows are not taken for copies."""


class TargetColumns(Section):
    """Columns of the targets or applications file, each by name or by position from 1."""

    client_id: Column = None
    """The client."""
    as_of: Column = None
    """The day of the loan decision."""
    default: Column = None
    """The outcome: 0/1, yes/no or true/false, or blank if there is none yet."""
    instalment: Column = None
    """The monthly payment on the loan applied for, which an applicant's page sets against their means."""


class BookColumns(Section):
    """Columns of a loan book, each by name or by position from 1."""

    client_id: Column = None
    """The client."""
    loan_id: Column = None
    """Tells apart the loans that a client took on one day."""
    origination_date: Column = None
    """The day on which the loan was made."""
    default_date: Column = None
    """The day of default, blank if there was none."""
    month: Column = None
    """The month that a row reports on, in a book with a row per loan and month."""
    days_past_due: Column = None
    """How far the loan was in arrears in that month."""
    keep: tuple[str, ...] = ()
    """Columns that were known at origination, although their names or values suggest otherwise."""


class StatementSettings(Section):
    """What can be said of all statements, or of those in one layout."""

    columns: Columns = Columns()
    date_format: str | None = Field(None, max_length=60)
    """Such as "%d/%m/%Y". Settles the order of day and month, and adds a form of date."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark of files whose numbers do not show it."""
    sign: Literal["auto", "money_in_positive", "money_out_positive"] = "auto"
    """What a positive amount means, where no flag or debit column says so."""
    debit_flags: tuple[str, ...] = ()
    """More words of the flag column that mean money out."""
    credit_flags: tuple[str, ...] = ()
    """More words of the flag column that mean money in."""
    booked_statuses: tuple[str, ...] = ()
    """More words of the status column that mean that the money moved."""
    pending_statuses: tuple[str, ...] = ()
    """More words of the status column whose rows are set aside."""
    failed_statuses: tuple[str, ...] = ()
    """More words of the status column that mean that a payment failed."""

    @field_validator("date_format")
    @classmethod
    def _names_a_whole_day(cls, value: str | None) -> str | None:
        if value is not None and not all(re.search(part, value) for part in ("%d", "%[mbB]", "%[Yy]")):
            raise ValueError('needs a day, a month and a year, such as "%d/%m/%Y"')
        return value


class LayoutSettings(StatementSettings):
    """Settings for the statements of one layout. They outrank the general ones."""

    header: tuple[str, ...] = ()
    """Applies to files whose header has all of these names."""
    width: int | None = Field(None, ge=2, le=5_000)
    """Applies to files with no header and this many columns."""

    @model_validator(mode="after")
    def _names_its_files(self) -> Self:
        if bool(self.header) == bool(self.width):
            raise ValueError("needs either header or width, to say which files it is for")
        return self


class InputSettings(StatementSettings):
    """How to read files that are ambiguous or use other column names."""

    targets: TargetColumns = TargetColumns()
    book: BookColumns = BookColumns()
    sheet: str | None = None
    """The sheet to read, in workbooks that have one of this name."""
    id_pattern: str | None = Field(None, max_length=200)
    """A regular expression whose one group finds the client's id in a file's path."""
    trust_names: bool = False
    """Where no balance says otherwise, unknown statuses count as booked, amounts as holding their fees, and
    an Account ID as the client."""
    layouts: tuple[LayoutSettings, ...] = ()
    """Settings for one layout each. The first that fits a file applies."""

    def for_layout(self, number: int | None) -> "InputSettings":
        """These settings under the entries of one of `layouts`."""
        if number is None:
            return self
        own = self.layouts[number]
        given = own.model_dump(exclude_defaults=True, include=set(StatementSettings.model_fields))
        columns = self.columns.model_copy(update=given.get("columns"))
        return self.model_copy(update=given | {"columns": columns})

    @field_validator("id_pattern")
    @classmethod
    def _has_one_group(cls, value: str | None) -> str | None:
        try:
            if value is not None and re.compile(value).groups != 1:
                raise ValueError("needs one group in brackets, around the id")
        except re.error as error:
            raise ValueError(f"is not a regular expression: {error}") from error
        return value

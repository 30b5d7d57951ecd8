"""Reads the columns of a targets, applications or vectors file, or of a loan book."""

import re
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from txscore_core.errors import InputError
from txscore_core.ingest import notes
from txscore_core.ingest.formats.reader import read_tables
from txscore_core.ingest.formats.table import NUMBER_CELL, OVERLONG, RawTable, RefusedFile
from txscore_core.ingest.layout.ambiguity import choose_reading
from txscore_core.ingest.layout.header import HeaderFinder
from txscore_core.ingest.layout.names import name_key
from txscore_core.ingest.summary import InputProblem, problems_error
from txscore_core.ingest.values.amounts import UNREADABLE_NUMBER, parse_numbers
from txscore_core.ingest.values.codes import UNREADABLE_ID, parse_ids, plain_word
from txscore_core.ingest.values.dates import UNREADABLE_DATE, note_dates, parse_dates
from txscore_core.ingest.values.parsing import MISSING, as_text, map_distinct, tidy
from txscore_core.schema import LABEL
from txscore_core.settings.input import InputSettings

LABELS = dict.fromkeys(["0", "no", "n", "false", "f"], 0) | dict.fromkeys(["1", "yes", "y", "true", "t"], 1)
# A column with a smaller share of numbers or dates is text; in one with more, the rest are mistakes.
MOST = 0.5
DATE_SAMPLE = 2_000
ROW = "row:"
TOTALS = r"(?i)^\s*((sub|grand )?totals?|sum):?\s*$"
# A month with no day, as in 2024-01, 202401, 01/2024 or Jan 2024, and its first day.
BARE_MONTHS = {
    r"^(\d{4})[-/.M]?(\d\d?)$": "$1-$2-01",
    r"^(\d{4})[-/. ]?(\pL+)$": "$1-$2-01",
    r"^(\d\d?)[-/. ](\d{4})$": "$2-$1-01",
    r"^(\pL+)[-/. ]?(\d{4}|\d\d)$": "01-$1-$2",
    r"^(\d\d?)/(\d\d)$": "20$2-$1-01",
}
BARE_NUMBER = r"^=?\d{1,7}([.,]\d+)?$"
# A spreadsheet's number for a day, 240131, 202401, or the seconds since 1970. Only a name tells them from amounts.
NUMBERED_DAY = r"^([2-5]\d{4}(\.\d+)?|\d{6}|1\d{9}(\d{3})*)(\.0)?$"
DATE_WORDS = r"(?i)date|datum|fecha|vintage|cohort|(^|[\W_])(day|dt|d|at|on|ts|time|timestamp|month|when)$"
# What databases hold in place of a date that has not come.
NEVER = r"(^|\D)(9999|2999|2099|1900|1899|1753|0001|0000)(\D|$)|^(0+|9{8}|99991231|19000101)$"
# Arrears given as a band count from its start.
BANDS = {r"(?i)^(current|up to date)$": "0", r"(?i)^(\d+) ?(\+|(-|\u2013|to) ?\d+)( ?(days|dpd))?$": "$1"}

# Values, or a question and both readings, until the whole file's evidence settles it.
Column = pl.Series | tuple[str, pl.DataFrame]


class Sheet:
    """One file's table. Its columns are read one by one, and their problems raised together."""

    def __init__(self, path: Path, settings: InputSettings, finder: HeaderFinder) -> None:
        if not path.is_file():
            raise InputError(f"{path}: there is no such file.")
        pieces = []
        for piece in read_tables([str(path)], finder):
            if isinstance(piece, RefusedFile):
                raise InputError(f"{path}: {piece.error.text}")
            pieces.append(piece)
        self.table = RawTable.joined(pieces)
        self.path, self._settings = path, settings
        self._counts = self._rows_that_count()
        self._notes = notes.note_overlong(self.table, self._counts)

    def position(self, name: str) -> int:
        names = self.table.layout.names
        found = [at for at, other in enumerate(names) if other == name]
        found = found or [at for at, other in enumerate(names) if name_key(other) == name_key(name)]
        if len(found) != 1:
            listed = ", ".join(map(repr, filter(None, names)))
            how_many = "several columns" if found else "no column"
            raise InputError(f"{self.path}: it has {how_many} {name!r}. Its columns are {listed}.")
        return found[0]

    def ids(self) -> pl.Series:
        ids = parse_ids(self.table.column("client_id"))
        self._fault(ids.is_null(), self.table.roles["client_id"], UNREADABLE_ID)
        return ids

    def days(self, at: int, *, may_be_blank: bool = False) -> Column:
        """A month with no day stands for its first, so that nothing later can leak."""
        cells, text, blanks = self._cells(at), self._text(at), self._blanks(at)
        if may_be_blank:
            blanks |= text.str.contains(NEVER).fill_null(False)
        given = text.filter(self._counts & ~blanks)
        if _are_months(given) and not given.str.contains(BARE_NUMBER).any():  # 200105 may be a day, or a month.
            cells = _replaced(text, BARE_MONTHS)
        days = parse_dates(cells, self._settings.date_format)
        self._fault(days["value"].is_null() & ~(blanks & may_be_blank), at, UNREADABLE_DATE)
        self._notes += note_dates(self.table, days, at)
        return notes.DAY_ORDER, days

    def months(self, at: int, year: int | None = None) -> Column:
        """Like `days`, but a month with no day stands for its last. Its `year` may have a column of its own."""
        text = self._text(at)
        if year is not None:
            text = (self._text(year) + "-" + text).str.replace_all(r"\.0\b", "")
        if not _are_months(text.filter(self._counts)):
            return self.days(at)
        days = parse_dates(_replaced(text, BARE_MONTHS), None)["value"]
        self._fault(days.is_null(), at, "is not a month. Write it as 2024-01.")
        return days.dt.month_end()

    def counts_months(self, at: int) -> bool:
        return self._text(at).filter(self._counts).str.contains(r"^\d{1,3}(\.0)?$").all()

    def has_dates(self, at: int, share: float = MOST) -> bool:
        given = self._text(at).filter(self._counts & ~self._blanks(at)).head(DATE_SAMPLE)
        written = _replaced(given.filter(~given.str.contains(BARE_NUMBER)), BARE_MONTHS)
        return parse_dates(written, self._settings.date_format)["value"].count() >= max(1, share * len(given))

    def rough_days(self, at: int) -> pl.Series:
        """Of the rows that count, in either day order and with no complaint."""
        return parse_dates(self._cells(at), self._settings.date_format)["value"].filter(self._counts)

    def has_numbered_days(self, at: int) -> bool:
        numbered = self._text(at).filter(self._counts & ~self._blanks(at)).str.contains(NUMBERED_DAY)
        return bool(re.search(DATE_WORDS, self.table.layout.names[at])) and numbered.sum() > MOST * len(numbered)

    def labels(self) -> pl.Series:
        """A blank is a loan with no outcome yet."""
        at = self.table.roles[LABEL]
        labels = self.texts(at).str.replace(r"[.,]0+$", "").replace_strict(LABELS, default=None, return_dtype=pl.Int8)
        advice = "is not a label. Use 0/1, yes/no or true/false, or leave it blank if there is no outcome yet."
        self._fault(labels.is_null() & ~self._blanks(at), at, advice)
        return labels

    def as_written(self, at: int) -> Column:
        """Dates and plain numbers as such, where every cell is one, and anything else as text."""
        text = self._text(at).set(self._blanks(at), None)
        given = text.filter(self._counts).drop_nulls()
        if self.has_dates(at, share=1) and not _are_months(given):
            return self.days(at, may_be_blank=True)
        numbers = self._parse_numbers(at)
        # Ids keep their noughts and their digits, and shares their percent sign.
        if numbers["value"].filter(self._counts).count() < len(given) or given.str.contains(r"^0\d|%|\pL").any():
            return text
        self._notes += notes.note(self.table, notes.DECIMAL, numbers["answer"], at)
        return notes.DECIMAL, numbers

    def texts(self, at: int) -> pl.Series:
        cells = self._cells(at)
        return map_distinct(cells, lambda text: plain_word(text.removeprefix(NUMBER_CELL)), pl.String())

    def kind(self, at: int, share: float = MOST) -> str:
        given = self._parse_numbers(at).filter(self._counts, ~pl.col("blank"))["value"]
        return "number" if given.count() >= share * len(given) else "text"

    def numbers(self, at: int, *, may_be_blank: bool = True, in_bands: bool = False) -> Column:
        numbers = self._parse_numbers(at, in_bands=in_bands)
        self._fault(numbers["value"].is_null() & ~(numbers["blank"] & may_be_blank), at, UNREADABLE_NUMBER)
        self._notes += notes.note(self.table, notes.DECIMAL, numbers["answer"], at)
        return notes.DECIMAL, numbers

    def shares(self, at: int) -> Column:
        """Like `numbers`, but 45% is 0.45."""
        self.numbers(at)
        divisor = 1 + 99 * self._text(at).str.ends_with("%").fill_null(False).cast(pl.Int8)
        return notes.DECIMAL, self._parse_numbers(at).with_columns(pl.col("value", "other") / divisor)

    def checked(self, columns: Mapping[str, Column]) -> pl.DataFrame:
        """The rows that count, with their ROW numbers and with what was open settled."""
        found = pl.concat([notes.NOTES.to_frame(), *self._notes])
        choices = {
            topic: choose_reading(found, topic, {0: ""}, self._settings, None)
            for topic in (notes.DAY_ORDER, notes.DECIMAL)
        }
        bad = pl.concat([found.filter(topic=notes.BAD_VALUE), *(choice.doubts for choice in choices.values())])
        if bad.height:
            raise problems_error(sorted(notes.as_problems(bad, [str(self.path)]), key=InputProblem.place))
        if not self._counts.any():
            raise InputError(f"{self.path}: it has no rows under its header.")

        def settled(column: Column) -> pl.Series:
            if isinstance(column, pl.Series):
                return column
            topic, readings = column
            first = readings["value"]
            return readings["other"].fill_null(first) if choices[topic].second_files else first

        values = {name: settled(column) for name, column in columns.items()}
        return pl.DataFrame({**values, ROW: self.table.places["row"]}).filter(self._counts)

    def _rows_that_count(self) -> pl.Series:
        """All but blank rows, repeated headers and totals."""
        cells, roles = self.table.cells.drop(OVERLONG, strict=False), self.table.roles
        key = roles.get("client_id", roles.get(LABEL, 0))
        texts = {
            at: pl.nth(at).str.strip_chars(" \t\xa0`\x1a").fill_null("")
            for at, kind in enumerate(cells.dtypes)
            if kind == pl.String
        }
        aside = pl.all_horizontal(texts[at] == "" if at in texts else pl.nth(at).is_null() for at in range(cells.width))
        header = self.table.layout.names[key].lower()
        for at in texts.keys() & {0, key}:
            aside |= texts[at].str.contains(TOTALS) | ((texts[at].str.to_lowercase() == header) & bool(header))
        return cells.select(~aside).to_series()

    def _cells(self, at: int) -> pl.Series:
        return self.table.cells.to_series(at)

    def _text(self, at: int) -> pl.Series:
        return as_text(self._cells(at)).to_frame().select(tidy(pl.first()).str.strip_prefix(NUMBER_CELL)).to_series()

    def _blanks(self, at: int) -> pl.Series:
        return self._text(at).str.to_lowercase().is_in([*MISSING, "nan", "nat"]).fill_null(True)

    def _parse_numbers(self, at: int, *, in_bands: bool = False) -> pl.DataFrame:
        """Unlike an amount, these may be missing, which Python and R write as NaN."""
        cells = self._cells(at)
        if cells.dtype == pl.String:
            cells = _replaced(cells, BANDS if in_bands else {}).str.replace(r"(?i)^nan$| ?%$", "")
        elif cells.dtype.is_float():
            cells = cells.fill_nan(None)
        return parse_numbers(cells)

    def _fault(self, faulty: pl.Series, at: int, message: str) -> None:
        self._notes += notes.note_faults(self.table, faulty & self._counts, at, message)


def _are_months(text: pl.Series) -> bool:
    return text.count() > 0 and text.str.contains("|".join(BARE_MONTHS)).all()


def _replaced(text: pl.Series, forms: Mapping[str, str]) -> pl.Series:
    for form, plain in forms.items():
        text = text.str.replace(form, plain)
    return text

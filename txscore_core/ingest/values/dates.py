"""Dates as banks and spreadsheets write them. A time or an offset never moves the day."""

import re
import unicodedata
from datetime import date, datetime, timedelta
from functools import lru_cache

import polars as pl

from txscore_core.errors import setting
from txscore_core.ingest.formats.table import RawTable
from txscore_core.ingest.notes import DAY_ORDER, note
from txscore_core.ingest.values.parsing import ANSWER, FIRST, OPEN, SECOND, as_text, by_distinct
from txscore_core.ingest.vocabulary import month_numbers

# The hundred years that two digits can stand for. Any other year is a slip or a placeholder.
EARLIEST, LATEST = date(1970, 1, 1), date(2069, 12, 31)
EXCEL_EPOCH = date(1899, 12, 30)
MONTHS = "january february march april may june july august september october november december"
MONTH_NAMES = "|".join(dict.fromkeys(name[:cut] for name in MONTHS.split() for cut in (3, 4, None)))
TIME = (
    r"(?i)(?:T|,? +(?:- |at )?)\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?(?: ?[a-z]{1,4})?(?: ?[+-]\d\d:?\d*)?\s*$"
)
FORMS = (
    r"(?P<year>\d{4})[-/. 年년] ?(?P<month>\d\d?|[a-z]+)[-/. 月월] ?(?P<day>\d\d?)[.日일]?"
    r"(?:z|[+-]\d\d:\d\d|-\d\d\.\d\d\.[\d.]+)?",
    r"(?P<year>(?:19|20)\d\d)(?P<month>[01]\d)(?P<day>\d\d)(?:\.0|t?\d{6}z?)?(?:\[.*\])?",
    r"(?P<day>\d\d?)(?:st|nd|rd|th|er| de )?[-/. ]*(?P<month>[^\W\d]+)(?: de )?[-/., ']*(?P<year>\d{4}|\d\d)",
    r"(?P<month>[^\W\d]+)[-/. ]+(?P<day>\d\d?)(?:st|nd|rd|th)?[-/., ]+(?P<year>\d{4}|\d\d)",
)
ISO = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
EITHER_ORDER = re.compile(r"(\d\d?) ?([-/. ]) ?(\d\d?) ?\2 ?(\d{4}|\d\d)\.?")
UNREADABLE_DATE = f"is not a date from 1970 to 2069. Correct it, or give {setting('input.date_format')}."
YEAR_FIRST = f"may start with its year. If so, set {setting('input.date_format', '%y-%m-%d')}, or the like."
MIN_SWAPPED = 5
HALF_CONVERTED = (
    "is text among date cells that all fall on days 1 to 12, so a spreadsheet has swapped their days and months. "
    "Use the bank's own export."
)
DATES = pl.Schema({"value": pl.Date(), "other": pl.Date(), "answer": ANSWER, "if_year_first": pl.Date()})


def parse_dates(cells: pl.Series, date_format: str | None) -> pl.DataFrame:
    """A frame of DATES. The first reading is day first; an unreadable value is null."""
    if cells.dtype in (pl.Date, pl.Datetime):
        day = pl.first().dt.date()
        return cells.to_frame().select(
            value=pl.when(day.is_between(EARLIEST, LATEST)).then(day),
            other=pl.lit(None, pl.Date),
            answer=pl.lit(None, ANSWER),
            if_year_first=pl.lit(None, pl.Date),
        )
    text = as_text(cells)
    if not re.search("%[HI]", date_format or "") and (text.str.len_bytes() > 10).any():
        text = text.str.replace(TIME, "")

    def parse(distinct: pl.Series) -> pl.DataFrame:
        readings = [(*_read(value, date_format), None if date_format else _year_first(value)) for value in distinct]
        return pl.DataFrame(readings, DATES, orient="row")

    return by_distinct(text, parse)


def note_dates(table: RawTable, dates: pl.DataFrame, position: int) -> list[pl.DataFrame]:
    """NOTES on the day order, and on dates that are each valid but together doubtful."""
    found = note(table, DAY_ORDER, dates["answer"], position)
    if found and not table.layout.separator:
        found += note(table, DAY_ORDER, _half_converted(dates, table.places["file"]), position)
    if dates["if_year_first"].count():
        found += note(table, DAY_ORDER, _year_first_doubts(dates, table.places["file"]), position)
    return found


def _half_converted(dates: pl.DataFrame, files: pl.Series) -> pl.Series:
    """A spreadsheet set to the other day order swaps every date that it can, and leaves the rest as text."""
    day, month, answer = pl.col("value").dt.day(), pl.col("value").dt.month(), pl.col("answer")
    converted = answer.is_null() & (day != month)
    swapped = (converted.sum() >= MIN_SWAPPED) & ~(converted & (day > 12)).any() & ~(answer == OPEN).any()
    return dates.select(pl.when(swapped.over(files) & answer.is_not_null()).then(pl.lit(HALF_CONVERTED))).to_series()


def _year_first_doubts(dates: pl.DataFrame, files: pl.Series) -> pl.Series:
    """Dates that span years as read, but far less as 24-01-31."""
    read, otherwise = pl.col("value"), pl.col("if_year_first")
    span, other_span = ((day.max() - day.min()).dt.total_days() for day in (read, otherwise))
    doubtful = (span > 5 * 365) & (span > 4 * other_span) & (otherwise.count() == read.count())
    return dates.select(pl.when(doubtful.over(files) & read.is_not_null()).then(pl.lit(YEAR_FIRST))).to_series()


def _year_first(text: str) -> date | None:
    found = re.fullmatch(r"\s*(\d\d)[-/.](\d\d)[-/.](\d\d)\s*", text)
    return _day(*found.groups()) if found else None


def day_order(date_format: str | None) -> str | None:
    """The reading that the user's format stands for."""
    if date_format and re.fullmatch(r"%[dm]\W+%[dm]\W+%[Yy].*", date_format):
        return FIRST if date_format.startswith("%d") else SECOND
    return None


@lru_cache(maxsize=1 << 16)
def _read(text: str, date_format: str | None) -> tuple[date | None, date | None, str | None]:
    if not date_format and ISO.fullmatch(text):
        return _day(*text.split("-")), None, None
    text = unicodedata.normalize("NFKC", text).strip().lstrip("'")
    either = EITHER_ORDER.fullmatch(re.sub(TIME, "", text))
    if date_format and not (either and day_order(date_format)):
        try:
            return _plausible(datetime.strptime(text, date_format).date()), None, None
        except ValueError:
            pass
    if not either:
        return _read_plain(re.sub(TIME, "", text).lower()), None, None
    first, second = _day(either[4], either[3], either[1]), _day(either[4], either[1], either[3])
    if first == second:
        return first, None, None
    return (first, second, OPEN) if first and second else (first or second, None, FIRST if first else SECOND)


def _read_plain(text: str) -> date | None:
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):
        return _plausible(EXCEL_EPOCH + timedelta(int(text[:5])))
    text = re.sub(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[,. ]+", "", text)
    found = next(filter(None, (re.fullmatch(form, text) for form in FORMS)), None)
    return _day(found["year"], found["month"], found["day"]) if found else None


def _day(year: str, month: str, day: str) -> date | None:
    if len(year) == 2 and 50 <= int(year) < 70:  # Likelier a Buddhist year, such as 2568, than one of 2050 to 2069.
        return None
    number = int(year) if len(year) == 4 else EARLIEST.year + (int(year) - EARLIEST.year) % 100
    try:
        return _plausible(date(number, month_numbers().get(month) or int(month), int(day)))
    except ValueError:
        return None


def _plausible(day: date) -> date | None:
    return day if EARLIEST <= day <= LATEST else None

"""Dates as PDF statements print them, which is often without their year."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta
from itertools import pairwise
from typing import NamedTuple

from txscore_core.errors import InputError, setting
from txscore_core.ingest.vocabulary import month_numbers

NAME, DAY = r"[^\W\d_]{3,12}", r"\d\d?(?:st|nd|rd|th|er)?"
# Two digits are no year where they are the day of a second date, or the start of an amount or a time.
YEAR = r"(?:(?:19|20)\d\d|'?\d\d(?![.,:/]\d))"
FORMS = [
    re.compile(rf"(?:{form})(?![\w/]|[.,]\d)")
    for form in (
        r"(?P<year>20\d\d)[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)日?",
        r"(?P<day>\d\d?)(?P<mark>[-/.]) ?(?P<month>\d\d?)"
        r"(?:(?P=mark) ?(?P<year>(?:19|20)\d\d)|(?P=mark)(?P<short>\d\d))",
        r"(?P<day>\d\d?)(?P<mark>[-/.])(?P<month>\d\d?)\.?",
        rf"(?P<day>{DAY})\.?[-/ \t]?(?:de )?(?P<name>{NAME})\.?(?:,?[-/ ]?(?:de )?(?P<year>{YEAR}))?",
        rf"(?P<name>{NAME})\.?[- \t]?(?P<day>{DAY})(?:,? (?P<year>(?:19|20)\d\d)|/(?P<short>\d\d))?",
    )
]
LEAD = re.compile(r"(?i)(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}[,.]? |buchungsdatum: ")
TIME = re.compile(r"(?i),? \d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?")
WORD_START = re.compile(r"(?<![\w/.,])\w")
UNTIL = re.compile(
    r"(?i)(?: \[\w+\])?\s*(?:-|~|to|through|thru|until|till|au|bis(?: zum)?|t/m|tot(?: en met)?|al?|do|até)\s*"
)
# A row may be dated some days before its statement's period, as a card's purchases are.
MARGIN = timedelta(10)
# A table in sections starts its dates again in each, by at most this many days.
MAX_STEP_BACK = 100
MAX_MENTIONS = 100

Period = tuple[date, date]


class Printed(NamedTuple):
    """Where `either_order` holds, the day and the month may be the other way round."""

    day: int
    month: int
    year: int | None
    either_order: bool
    start: int
    end: int

    def on(self, year: int, swapped: bool) -> date | None:
        day, month = (self.month, self.day) if swapped and self.either_order else (self.day, self.month)
        with suppress(ValueError):
            return date(self.year or year, month, day)
        return None


def date_at(text: str, start: int) -> Printed | None:
    at = lead.end() if (lead := LEAD.match(text, start)) else start
    for form in FORMS:
        if not (found := form.match(text, at)):
            continue
        parts, end = found.groupdict(), found.end()
        month = month_numbers().get(parts["name"].lower()) if "name" in parts else int(parts["month"])
        year = (parts.get("year") or parts.get("short") or "").lstrip("'")
        if "name" in parts and len(year) == 2 and date_at(text[found.start("year") :][:20], 0):
            year, end = "", found.start("year")
        end = time.end() if (time := TIME.match(text, end)) else end
        day, either_order = int(re.sub(r"\D", "", parts["day"])), parts.get("mark") in ("/", "-")
        printed = Printed(day, month or 0, int(f"20{year}"[-4:]) if year else None, either_order, start, end)
        if printed.on(2000, False) or printed.on(2000, True):
            return printed
    return None


def dates_in(text: str) -> Iterator[Printed]:
    end = 0
    for word in WORD_START.finditer(text):
        if word.start() >= end and (found := date_at(text, word.start())):
            end = found.end
            yield found


def starts_period(text: str, found: Printed) -> bool:
    until = UNTIL.match(text, found.end)
    return bool(until and "\t" not in until[0] and (last := date_at(text, until.end())) and last.year)


def is_newest_first(printed: Sequence[Printed]) -> bool:
    """By most of the steps between neighbours, which holds in either order of day and month."""
    keys = [(one.year or 0, one.month, one.day) for one in printed]
    steps = [(a, b) for a, b in pairwise(keys) if a[0] != b[0] or (a[1] == b[1]) != (a[2] == b[2])]
    return sum(1 if a > b else -1 for a, b in steps or pairwise(keys) if a != b) > 0


def resolve(rows: Sequence[Printed], prose: Sequence[str], swapped: bool | None) -> tuple[list[date], Period | None]:
    """The rows' dates, oldest first, and the period that holds them. `prose` is the text outside the table."""
    rows = _year_first(rows) or rows
    mentioned = [(text, [*dates_in(text)]) for text in prose if re.search(r"\d\d", text)]
    full = [one for _, found in mentioned for one in found if one.year]
    orders = [order for order in (False, True) if all(one.on(2000, order) for one in rows)]
    orders = [order for order in orders if all(one.on(2000, order) for one in full)] or orders
    orders = [swapped] if swapped in orders else orders
    years = {int(year) for text in prose for year in re.findall(r"(?<![\d.,])20[0-6]\d(?![\d.,]\d)", text)}
    years |= {one.year for one in [*full, *rows] if one.year}
    is_order_open = len(orders) > 1 and any(one.either_order for one in rows)
    scored: dict[tuple[date, ...], tuple[tuple[int, int], list[Period]]] = {}
    for order in orders:
        periods = [*dict.fromkeys(_periods(mentioned, bool(order)))][:MAX_MENTIONS]
        days = [day for one in full[: 10 * MAX_MENTIONS] if (day := one.on(0, bool(order)))]
        for year in [0] if rows[0].year else years | {year - 1 for year in years}:
            if dates := _in_sequence(rows, year, bool(order)):
                inside = sum(any(a - MARGIN <= day <= b + MARGIN for a, b in periods) for day in set(dates))
                # Failing a period, a statement is dated soon after its last row, or names only one year.
                last = max(dates)
                near = sum(last - MARGIN <= day <= last + 6 * MARGIN for day in days)
                score = inside, 0 if is_order_open else near + (not full and years == {last.year})
                scored[dates] = max((score, periods), scored.get(dates, (score, [])))
    ranked = sorted(scored, key=lambda dates: scored[dates][0], reverse=True)
    if not ranked or (len(ranked) > 1 and scored[ranked[0]][0] == scored[ranked[1]][0]):
        raise InputError(
            "nothing in it tells the year of its dates, or whether the day or the month comes first. "
            f"Export it as CSV or OFX; or, for the order, set {setting('input.date_format')}."
        )
    dates = ranked[0]
    first, last = min(dates), max(dates)
    holding = [(a, b) for a, b in scored[dates][1] if a <= first and last <= b]
    return list(dates), min(holding, key=lambda period: period[1] - period[0], default=None)


def _year_first(rows: Sequence[Printed]) -> list[Printed] | None:
    """25-03-03, 25-03-14 and 25-03-20 are days of one month, not of 2003, 2014 and 2020."""
    other = [Printed(one.year % 100, one.month, 2000 + one.day, False, 0, 0) for one in rows if one.year]
    usual, days = ([day for one in way if (day := one.on(2000, False) or one.on(2000, True))] for way in (rows, other))
    if not (len(days) == len(rows) and usual and all(a <= b for a, b in pairwise(days))):
        return None
    return other if max(usual) - min(usual) > max(timedelta(330), 4 * (days[-1] - days[0])) else None


def stated_period(prose: Sequence[str]) -> Period | None:
    """The period of a statement with no rows."""
    mentioned = [(text, [*dates_in(text)]) for text in prose]
    periods = {*_periods(mentioned, False), *_periods(mentioned, True)}
    return periods.pop() if len(periods) == 1 else None


def _periods(mentioned: Sequence[tuple[str, list[Printed]]], swapped: bool) -> Iterator[Period]:
    for text, found in mentioned:
        for one, other in pairwise(found):
            if other.year and UNTIL.fullmatch(text, one.end, other.start) and (last := other.on(0, swapped)):
                starts = (one.on(year, swapped) for year in (last.year, last.year - 1))
                if first := next((day for day in starts if day and day <= last), None):
                    yield first, last


def _in_sequence(rows: Sequence[Printed], year: int, swapped: bool) -> tuple[date, ...] | None:
    """The dates if the first is in this year, and each of the others follows on."""
    dates: list[date] = []
    for one in rows:
        years = [year] if not dates or one.year else range(dates[-1].year - 1, dates[-1].year + 2)
        days = [day for year in years if (day := one.on(year, swapped))]
        if dates and not one.year:
            days = [day for day in days if -MAX_STEP_BACK <= (day - dates[-1]).days <= 365 - MAX_STEP_BACK]
        if not days:
            return None
        dates.append(days[0])
    return tuple(dates)

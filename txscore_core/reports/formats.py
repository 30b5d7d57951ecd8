"""Numbers as the reports print them. A value that does not exist is a dash."""

from datetime import date

from txscore_core.errors import Origin, worded
from txscore_core.evaluation.records import Interval

ABSENT = "\N{EN DASH}"


def count(value: int | None) -> str:
    return ABSENT if value is None else f"{value:,}"


def number(value: float | None, digits: int = 3) -> str:
    return ABSENT if value is None else f"{value:z.{digits}f}"


def percent(value: float | None) -> str:
    """With two decimals under 1%, where good grades' PDs lie."""
    return ABSENT if value is None else f"{value:z.{2 if 0 < abs(value) < 0.01 else 1}%}"


def money(amount: float) -> str:
    """In the targets' own currency, or in loans where they give no exposure."""
    return f"{amount:z,.{0 if abs(amount) >= 100 or amount == round(amount) else 1}f}"


def p_value(value: float | None) -> str:
    return "< 0.001" if value is not None and value < 0.001 else number(value)


def interval(estimate: Interval | None, digits: int = 3) -> str:
    return ABSENT if estimate is None else f"{estimate:z.{digits}f}"


def percent_interval(estimate: Interval | None) -> str:
    return ABSENT if estimate is None else f"{estimate:z.1%}"


def difference(estimate: Interval | None) -> str:
    return ABSENT if estimate is None else f"{estimate:+z.3f}"


def period(first: date | None, last: date | None) -> str:
    return str(first or ABSENT) if first == last else f"{first} to {last}"


def message(text: str) -> str:
    return worded(text, Origin.COMMAND)

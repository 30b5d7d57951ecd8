"""The words of bank statements in the main languages, from vocabulary.toml."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from functools import cache, lru_cache
from importlib.resources import files

TABLES: dict[str, dict[str, str]] = tomllib.loads(files(__package__).joinpath("vocabulary.toml").read_text("utf-8"))


@lru_cache(maxsize=1 << 16)
def word_key(text: str) -> str:
    """A word or name without its case, accents, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", text.casefold()))


@cache
def phrases(table: str, entry: str) -> tuple[str, ...]:
    return tuple(phrase.strip() for phrase in TABLES[table][entry].split(","))


@cache
def keys(table: str, entry: str) -> tuple[str, ...]:
    return tuple(map(word_key, phrases(table, entry)))


def pattern(table: str, entry: str) -> str:
    """A regular expression, for Python or Polars, that matches any of the phrases."""
    return "|".join(phrases(table, entry))


@cache
def month_numbers() -> dict[str, int]:
    """By name, and by each start of three or more letters that only one month has."""
    months = defaultdict(set)
    lines = [line.split() for line in TABLES["dates"]["months"].strip().splitlines()]
    for number, names in enumerate(lines, 1):
        for name in names:
            for length in range(3, len(name) + 1):
                months[name[:length]].add(number)
    return {start: min(numbers) for start, numbers in months.items() if len(numbers) == 1}

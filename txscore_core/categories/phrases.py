"""The tables of names and phrases, and the search for them. `tables/README.md` explains how they are written."""

import re
from collections.abc import Iterator, Mapping
from enum import IntEnum
from functools import cached_property
from typing import Self

import polars as pl

from txscore_core.categories.payees import NAME_DIGITS, Cleaning, with_name_digits
from txscore_core.categories.word_lists import built_in_sections


class Tier(IntEnum):
    """Where a meaning was found, the most trusted first. Each tier up to the hints is a file in `tables/`."""

    EVENTS = 1
    FINANCE = 2
    SENSITIVE = 3
    BRANDS = 4
    TRADES = 5
    HINTS = 6
    MODEL = 7
    NONE = 8


# A row for each spelling, the most trusted first. `money` is "in", "out" or null for either.
SCHEMA = pl.Schema({"phrase": pl.String, "tier": pl.Int8, "kind": pl.String, "money": pl.String, "name": pl.String})
NAMED = "names"  # In a heading: the entries are counterparties, and an entry's first spelling is its payee.
STREETS = ("st", "street", "rd", "road", "lane", "ln", "ave", "avenue", "square", "sq", "way", "drive", "park", "hill")
SHORTEST_RUN_TOGETHER = 6
SHORTEST_CUT_OFF = 15
FEW_TEXTS = 3_000  # Below this, preparing to search for every phrase takes longer than the search.


class Phrases:
    """A phrase is stored with `_` for each edge of a word, such as `_sky__bet_`, so that stems can leave one out."""

    def __init__(self, table: pl.DataFrame) -> None:
        self.table = table

    @classmethod
    def built_in(cls, cleaning: Cleaning) -> Self:
        entries = pl.DataFrame(list(_entries()), SCHEMA, orient="row")
        spelled = with_name_digits(cleaning.spelled(entries["phrase"].str.strip_chars("=*")))
        as_listed: list[tuple[int, str]] = []
        derived: list[tuple[int, str]] = []
        addresses: list[str] = []
        for row, (entry, words, tier) in enumerate(zip(entries["phrase"], spelled, entries["tier"], strict=True)):
            first, *others = _spellings(entry, words.replace("/", " ").split())
            as_listed.append((row, first))
            derived.extend((row, other) for other in others)
            if tier == Tier.HINTS and entry.isalpha():
                addresses.extend(f"{first}_{street}_" for street in STREETS)
        taken = {phrase for _, phrase in as_listed}
        rows, phrases = zip(*sorted(as_listed + [pair for pair in derived if pair[1] not in taken]), strict=True)
        streets = pl.DataFrame({"phrase": addresses}).with_columns(
            tier=pl.lit(Tier.NONE, pl.Int8), kind=pl.lit("unknown")
        )
        table = pl.concat([entries[list(rows)].with_columns(phrase=pl.Series(phrases)), streets], how="diagonal")
        return cls(table.unique(["phrase", "money"], keep="first", maintain_order=True))

    @classmethod
    def from_bytes(cls, saved: bytes) -> Self:
        return cls(pl.read_csv(saved, separator="\t", schema=SCHEMA))

    def to_bytes(self) -> bytes:
        return self.table.write_csv(separator="\t").encode()

    @cached_property
    def with_digits(self) -> list[str]:
        """The phrases that hold digits, as they stand in plain text."""
        phrases = self._longest_first["phrase"]
        found = phrases.filter(phrases.str.contains_any(NAME_DIGITS))
        return [re.sub("[=_+]+", " ", phrase) for phrase in found]

    def find(self, searchable: pl.Series) -> pl.DataFrame:
        """Each phrase found, as positions: `text` in the texts and `row` in the table. A longer one hides a shorter."""
        phrases = self._longest_first
        if len(searchable) < FEW_TEXTS:
            words = searchable.str.split("_").explode().unique()
            phrases = phrases.filter(pl.col("word").is_null() | pl.col("word").is_in(words.implode()))
        found = searchable.str.extract_many(phrases["phrase"].implode(), leftmost=True)
        hits = found.to_frame("phrase").with_row_index("text").explode("phrase").drop_nulls()
        return hits.join(self.table.select("phrase").with_row_index("row"), on="phrase")

    @cached_property
    def _longest_first(self) -> pl.DataFrame:
        phrase = pl.col("phrase")
        word = phrase.str.split_exact("_", 2)
        return self.table.select(
            phrase, word=pl.when(phrase.str.starts_with("_") & word.struct[2].is_not_null()).then(word.struct[1])
        ).sort(phrase.str.len_bytes(), descending=True, maintain_order=True)


def searchable(plain: pl.Expr, *payees: pl.Expr) -> pl.Expr:
    """The words of a text, and then each payee as one more word, which only a whole payee matches."""
    words = plain.str.replace_many({" / ": "__", " ": "__"}, leftmost=True)
    return pl.concat_str(words, *("_=" + payee.str.replace_many({" ": "+"}) + "_" for payee in payees))


def longest_match(searchable: pl.Series, meanings: Mapping[str, str]) -> pl.Series:
    """For each text, the meaning of the longest phrase in it, or null."""
    phrases = sorted(meanings, key=lambda phrase: (-len(phrase.replace("__", "_").strip("=_")), phrase))
    places = pl.element().replace_strict(phrases, range(len(phrases)))
    first = searchable.str.extract_many(phrases, overlapping=True).list.eval(places).list.min()
    return pl.Series([meanings[phrase] for phrase in phrases])[first]


def anywhere(words: list[str]) -> str:
    return f"_{'__'.join(words)}_"


def whole_payee(words: list[str]) -> str:
    return f"_={'+'.join(words)}_"


def _entries() -> Iterator[tuple[str, int, str, str | None, str | None]]:
    for tier in Tier:
        for heading, entries in built_in_sections(tier.name.lower()) if tier <= Tier.HINTS else ():
            kind, *notes = heading.split(", ")
            money = next((note for note in notes if note != NAMED), None)
            level = Tier.NONE if kind == "unknown" else tier
            for entry in entries:
                spellings = entry.split(" / ")
                name = spellings[0].strip("=*()").upper() if NAMED in notes else None
                yield from ((spelling, level.value, kind, money, name) for spelling in spellings if spelling[0] != "(")


def _spellings(entry: str, words: list[str]) -> Iterator[str]:
    """As it is listed, and then as banks also print it: without "&", run together, or cut off."""
    if entry[0] == "=":
        yield whole_payee(words)
        return
    start, end = entry[0] == "*", -1 if entry[-1] == "*" else None
    yield anywhere(words)[start:end]
    bare = [word for word in words if word != "&"]
    if len(words) > 1 and len("".join(bare)) >= SHORTEST_RUN_TOGETHER:
        yield anywhere(["".join(bare)])[start:end]
        if bare != words:
            yield anywhere(bare)[start:end]
            yield anywhere(["".join(words).replace("&", "and")])[start:end]
        kept = max(4, SHORTEST_CUT_OFF - len(" ".join(words[:-1])) - 1)
        if len(words[-1]) > kept:
            yield anywhere([*words[:-1], words[-1][:kept]])[start:-1]

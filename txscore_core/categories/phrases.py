"""The tables of names and phrases, and the search for them. `tables/README.md` explains how they are written."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import Self

import numpy as np
import polars as pl

from txscore_core.arrays import Flags, Ints
from txscore_core.categories.clues import Tier
from txscore_core.categories.payees import NAME_DIGITS, Cleaning, with_name_digits
from txscore_core.categories.word_lists import built_in_sections

# A row for each spelling, the most trusted first. `money` is "in", "out" or null for either.
SCHEMA = pl.Schema({"phrase": pl.String, "tier": pl.Int8, "kind": pl.String, "money": pl.String, "name": pl.String})
NAMED = "names"  # In a heading: the entries are counterparties, and an entry's first spelling is its payee.
STREETS = ("st", "street", "rd", "road", "lane", "ln", "ave", "avenue", "square", "sq", "way", "drive", "park", "hill")
SHORTEST_RUN_TOGETHER = 6
SHORTEST_CUT_OFF = 12
FEW_TEXTS = 40_000  # Below this, preparing to search for every phrase takes longer than the search.


class Phrases:
    """A phrase is stored with `_` for each edge of a word, such as `_sky__bet_`, so that stems can leave one out."""

    def __init__(self, table: pl.DataFrame) -> None:
        self.table = table

    @classmethod
    def built_in(cls, cleaning: Cleaning) -> Self:
        entries, abbreviations = pl.DataFrame(list(_entries()), SCHEMA, orient="row"), _abbreviations()
        spelled = with_name_digits(cleaning.spelled(entries["phrase"].str.strip_chars("=*")))
        spellings = [
            list(_spellings(entry, words.replace("/", " ").split(), abbreviations))
            for entry, words in zip(entries["phrase"], spelled, strict=True)
        ]
        # A spelling that is listed keeps its meaning, even if an earlier entry can be shortened to it.
        listed = {first for first, *_ in spellings}
        kept = [[first, *(other for other in others if other not in listed)] for first, *others in spellings]
        table = pl.concat([entries.with_columns(phrase=pl.Series(kept)).explode("phrase"), _addresses(entries)])
        return cls(table.unique(["phrase", "money"], keep="first", maintain_order=True))

    @classmethod
    def from_bytes(cls, saved: bytes) -> Self:
        return cls(pl.read_csv(saved, separator="\t", schema=SCHEMA))

    def to_bytes(self) -> bytes:
        return self.table.write_csv(separator="\t").encode()

    @cached_property
    def with_digits(self) -> list[str]:
        """The phrases that hold digits, as they stand in plain text, the longest first."""
        found = self.table["phrase"].filter(self.table["phrase"].str.contains_any(NAME_DIGITS))
        return sorted((re.sub("[=_+]+", " ", phrase) for phrase in found), key=len, reverse=True)

    def find(self, searchable: pl.Series, money_in: Flags) -> tuple[Ints, Ints]:
        """For each phrase found, its text's position and its row in the table. A longer phrase hides a shorter."""
        phrases, hits = self._longest_first, []
        if len(searchable) < FEW_TEXTS:
            words = searchable.str.split("_").explode().unique()
            phrases = phrases.filter(phrases["word"].is_in(words.implode()))
        for other_way, positions in (("in", np.flatnonzero(~money_in)), ("out", np.flatnonzero(money_in))):
            listed = phrases.filter(phrases["money"].ne_missing(other_way))
            found = searchable[positions].str.extract_many(listed["phrase"].implode(), leftmost=True)
            hits.append(pl.DataFrame({"text": positions, "phrase": found}).explode("phrase").join(listed, on="phrase"))
        every = pl.concat(hits)
        return every["text"].to_numpy(), every["row"].to_numpy()

    def shown_payees(self, plain: pl.Series, payees: pl.Series, named: Ints) -> pl.Series:
        """In capitals, or under the name in each text's row `named`, unless that comes later, as a remark does."""
        text, payee, start = pl.col("plain"), pl.col("payee"), pl.col("start")
        # A hint, such as "target", may be a word in another name, so it must open the payee.
        reach = pl.when(pl.col("tier") < Tier.HINTS).then(payee.str.len_bytes()).otherwise(0)
        leads = text.str.find(start, literal=True) < text.str.find(payee, literal=True) + reach
        shown = pl.when(leads).then("name").otherwise(payee.str.normalize("NFKC").str.to_uppercase())
        return self._names[named].with_columns(plain=plain, payee=payees).select(shown).to_series()

    @cached_property
    def _names(self) -> pl.DataFrame:
        """With the first word of each spelling, and a last row for no name."""
        start = (
            " "
            + pl.col("phrase").str.strip_chars("_=").str.split_exact("_", 1).struct[0].str.split_exact("+", 1).struct[0]
        )
        names = self.table.select("name", "tier", start=start)
        return pl.concat([names, names.clear(1)])

    @cached_property
    def _longest_first(self) -> pl.DataFrame:
        """With a `word` that a text must have for each phrase to be in it. That is empty for a stem."""
        phrase = pl.col("phrase")
        parts = phrase.str.split_exact("_", 2)
        word = pl.when(phrase.str.starts_with("_") & parts.struct[2].is_not_null()).then(parts.struct[1])
        rows = self.table.with_row_index("row").select("row", "money", phrase, word=word.fill_null(""))
        return rows.sort(phrase.str.len_bytes(), descending=True, maintain_order=True)


def searchable(plain: pl.Series, *payees: pl.Series) -> pl.Series:
    """The words of a text, and then each payee as one more word, which only a whole payee matches."""
    words = pl.lit(plain).str.replace_many({" / ": "__", " ": "__"}, leftmost=True)
    wholes = ("_=" + pl.lit(payee).str.replace_all(" ", "+", literal=True) + "=_" for payee in payees)
    return pl.select(pl.concat_str(words, *wholes)).to_series()


def anywhere(words: Sequence[str]) -> str:
    return f"_{'__'.join(words)}_"


def whole_payee(words: list[str]) -> str:
    return f"_={'+'.join(words)}=_"


def _entries() -> Iterator[tuple[str, int, str, str | None, str | None]]:
    for tier in Tier:
        for heading, entries in built_in_sections(tier.name.lower()) if tier <= Tier.HINTS else ():
            kind, *notes = heading.split(", ")
            money = next((note for note in notes if note != NAMED), None)
            kind, level = ("unknown", Tier.NONE) if kind == "nothing" else (kind, tier)
            for entry in entries:
                spellings = entry.split(" / ")
                name = spellings[0].strip("=*()").upper() if NAMED in notes else None
                yield from ((spelling, level.value, kind, money, name) for spelling in spellings if spelling[0] != "(")


def _spellings(entry: str, words: list[str], abbreviations: Mapping[str, list[str]]) -> Iterator[str]:
    """As it is listed, and then as banks also print it: run together, without "&", abbreviated or cut off."""
    if entry[0] == "=":
        yield whole_payee(words)
        return
    start, end = entry[0] == "*", -1 if entry[-1] == "*" else None
    yield anywhere(words)[start:end]
    bare = [word for word in words if word != "&"]
    if len(words) == 1 or len("".join(bare)) < SHORTEST_RUN_TOGETHER:
        return
    together = [["".join(bare)], bare, ["".join(words).replace("&", "and")]]
    abbreviated = product(*(abbreviations.get(word, [word]) for word in words))
    yield from (anywhere(spelling)[start:end] for spelling in together)
    yield from (anywhere(spelling)[start : end if spelling[-1] == words[-1] else None] for spelling in abbreviated)
    shortest = max(3, SHORTEST_CUT_OFF - len(" ".join(words[:-1])) - 1)
    yield from (anywhere([*words[:-1], words[-1][:kept]])[start:] for kept in range(shortest, len(words[-1])))


def _addresses(entries: pl.DataFrame) -> pl.DataFrame:
    """Phrases such as "church street", which hide the hint in them."""
    hints = filter(str.isalpha, entries.filter(tier=Tier.HINTS.value)["phrase"])
    rows = [(anywhere([hint, street]), Tier.NONE.value, "unknown", None, None) for hint in hints for street in STREETS]
    return pl.DataFrame(rows, SCHEMA, orient="row")


def _abbreviations() -> dict[str, list[str]]:
    lines = (entry.split(" / ") for _, entries in built_in_sections("abbreviations") for entry in entries)
    return {line[0]: [word.replace("/", "__") for word in line] for line in lines}

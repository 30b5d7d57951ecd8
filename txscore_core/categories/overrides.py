"""The settings' entries for payees, which outrank everything else."""

from collections.abc import Mapping, Sequence
from typing import Generic, TypeVar

import numpy as np
import polars as pl

from txscore_core.arrays import Ints
from txscore_core.categories.payees import Cleaning
from txscore_core.categories.phrases import anywhere, searchable, whole_payee

Value = TypeVar("Value", bound=str)


class Overrides(Generic[Value]):
    """An entry matches any text that holds its words. One that loses a number in cleaning must be the payee."""

    def __init__(self, entries: Mapping[str, Value], cleaning: Cleaning, with_digits: Sequence[str]) -> None:
        self._cleaning = cleaning
        self.meanings: list[Value | None] = [None, *sorted(set(entries.values()))]
        self._phrases: dict[str, int] = {}  # The longest first, with positions in `meanings`.
        if not entries:
            return
        names = pl.Series(sorted(entries, key=lambda name: (-len(name), name)))
        plain = cleaning.without_numbers(cleaning.spelled(cleaning.without_references(names)), with_digits)
        texts = plain.str.replace(cleaning.legal_form, " ")
        for name, text, payee in zip(names, texts, cleaning.payees(plain), strict=True):
            words = text.replace("/", " ").split()
            is_whole = sum(map(str.isdigit, text)) == sum(map(str.isdigit, name))
            for phrase in (anywhere(words), whole_payee(words)) if is_whole else (whole_payee(payee.split()),):
                self._phrases.setdefault(phrase, self.meanings.index(entries[name]))

    def find(self, plain: pl.Series, payees: pl.Series, shown: pl.Series) -> Ints:
        """For each text, the position in `meanings` of its longest entry."""
        if not self._phrases:
            return np.zeros(len(plain), dtype=np.int8)
        phrases = list(self._phrases)
        texts = searchable(plain, payees, self._cleaning.spelled(shown).str.strip_chars())
        places = pl.element().replace_strict(phrases, range(len(phrases)))
        first = texts.str.extract_many(phrases, overlapping=True).list.eval(places).list.min().fill_null(len(phrases))
        return np.array([*self._phrases.values(), 0]).take(first.to_numpy())

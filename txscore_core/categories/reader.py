"""What a text says by itself: its payee, and its clue for money out and for money in."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from txscore_core.arrays import Flags, Ints
from txscore_core.categories.clues import Clue, Description, Tier, of_text
from txscore_core.categories.distinct import combinations, distinct_texts
from txscore_core.categories.kinds import Kind
from txscore_core.categories.overrides import Overrides
from txscore_core.categories.payees import Cleaning
from txscore_core.categories.phrases import Phrases, searchable
from txscore_core.categories.text_model import TextModel
from txscore_core.records import Record
from txscore_core.settings.features import Role, SpendingGroup

SAMPLE = 20_000


class TextRules(Record):
    cleaning: Cleaning
    kinds: dict[str, Kind]
    # The chances that the text model needs: of a merchant, to suggest a group; of the group, to call the row
    # understood; and of the kind, to give it a role.
    confidence: tuple[float, float, float]
    payee_roles: dict[str, Role]
    payee_groups: dict[str, SpendingGroup]


class TextClues(NamedTuple):
    """The distinct things that some texts say. `text_at` has an entry for each text, and points into the next two."""

    text_at: Ints
    payees: pl.Series
    description_at: Ints
    descriptions: list[Description | None]  # None is for a text with no words.


@dataclass(frozen=True)
class Reader:
    rules: TextRules
    phrases: Phrases
    model: TextModel | None

    def read(self, texts: pl.Series, money_in: Flags) -> TextClues:
        row, plain = self._plain(texts)
        row, (text, is_in) = combinations(row, money_in)
        plain, payees = plain[text], self.rules.cleaning.payees(plain)[text]
        phrase, seller, named = self._best_phrases(plain, payees, is_in > 0)
        shown = self.phrases.shown_payees(plain, payees, named)
        guess = self._guesses(plain, payees, self._needs_guess.take(phrase))
        own = (overrides.find(plain, payees, shown) for overrides in self._overrides)
        description_at, facts = combinations(is_in, phrase, seller, guess, *own, (shown != "").to_numpy())
        descriptions = [self._description(*each) for each in zip(*(codes.tolist() for codes in facts), strict=True)]

        payee_at, names = distinct_texts(shown)
        order = names.arg_sort()
        index, (payee_at, description_at) = combinations(np.argsort(order.to_numpy()).take(payee_at), description_at)
        return TextClues(index.take(row), names.set(names == "", None)[order[payee_at]], description_at, descriptions)

    def _description(
        self, money_in: int, phrase: int, seller: int, guess: int, own_role: int, own_group: int, has_words: int
    ) -> Description | None:
        clues, roles, groups = self._clues[1], self._overrides[0].meanings, self._overrides[1].meanings
        clue = of_text(clues[phrase], clues[seller], self._guess_clues[guess], money_in=bool(money_in))
        return Description(clue, roles[own_role], groups[own_group]) if has_words else None

    def _plain(self, texts: pl.Series) -> tuple[Ints, pl.Series]:
        """Each text's position among the distinct plain texts, and those. Each step works on what the last left."""
        cleaning, sample = self.rules.cleaning, texts.gather_every(len(texts) // SAMPLE + 1)
        repeats = texts.dtype != pl.String or (len(texts) > SAMPLE and sample.n_unique() < 0.9 * len(sample))
        row, texts = distinct_texts(texts) if repeats else (None, texts)
        stripped, texts = distinct_texts(cleaning.without_references(texts))
        plain, texts = distinct_texts(cleaning.without_numbers(cleaning.spelled(texts), self.phrases.with_digits))
        return plain.take(stripped if row is None else stripped.take(row)), texts

    def _best_phrases(self, plain: pl.Series, payees: pl.Series, money_in: Flags) -> tuple[Ints, Ints, Ints]:
        """For each text: its most trusted clue, the most trusted about a seller, and the row of its best-known name."""
        text, row = self.phrases.find(searchable(plain, payees), money_in)
        clue_at = self._clues[0]

        def best(eligible: Flags) -> Ints:
            rows, counted = np.full(len(plain), len(clue_at) - 1), eligible.take(row)
            np.minimum.at(rows, text[counted], row[counted])
            return rows

        phrase, seller, named = map(best, self._eligible)
        return clue_at.take(phrase), clue_at.take(seller), named

    def _guesses(self, plain: pl.Series, payees: pl.Series, wanted: Flags) -> Ints:
        """For each payee, the text model's answer as a position in `_guess_clues`."""
        guesses = np.zeros(len(payees), dtype=np.int32)
        wanted = wanted & (payees != "").to_numpy()
        if self.model and wanted.any():
            position, names = distinct_texts(
                self.rules.cleaning.with_context(payees.filter(wanted), plain.filter(wanted))
            )
            groups = [self.rules.kinds[kind].group for kind in self.model.kinds]
            kind, (of_kind, of_group, of_any) = self.model.likeliest(names, groups)
            least, likely, sure = self.rules.confidence
            found = 1 + 3 * kind + np.where(of_kind >= sure, 2, of_group >= likely)
            guesses[wanted] = np.where(of_any >= least, found, 0).take(position)
        return guesses

    @cached_property
    def _guess_clues(self) -> list[Clue]:
        """No guess, and then three clues for each of the model's kinds, by rising confidence."""
        clues = [Clue()]
        for name in self.model.kinds.tolist() if self.model else []:
            role, group = self.rules.kinds[name]
            # The group "health" would give away what folding hides, so even a doubtful guess at it is folded.
            guess = Clue("unknown", "ordinary", group, Tier.MODEL, group == "health") if group else Clue()
            sure = Clue(name, role, group, Tier.MODEL, role == "sensitive")
            clues += [guess, guess._replace(kind="purchase"), sure] if group else [guess] * 3
        return clues

    @cached_property
    def _clues(self) -> tuple[Ints, list[Clue]]:
        """Each phrase's position among the phrases' distinct clues, and those. The last entry is for no phrase."""
        table, names = self.phrases.table, list(self.rules.kinds)
        kind = np.append(table["kind"].cast(pl.Enum(names)).to_physical(), names.index("unknown"))
        position, (kinds, tiers) = combinations(kind, np.append(table["tier"], Tier.NONE))
        found = zip([names[kind] for kind in kinds], tiers, strict=True)
        return position, [Clue(name, *self.rules.kinds[name], Tier(tier)) for name, tier in found]

    @cached_property
    def _eligible(self) -> tuple[Flags, ...]:
        """Which phrases mean something, which tell of a seller, and which are a counterparty's name."""
        table, (clue_at, clues) = self.phrases.table, self._clues
        sells = np.array([bool(clue.group) and (clue.sells or clue.role == "sensitive") for clue in clues])
        return (table["tier"] < Tier.NONE).to_numpy(), sells.take(clue_at), table["name"].is_not_null().to_numpy()

    @cached_property
    def _needs_guess(self) -> Flags:
        return np.array([clue.yields or clue.kind in ("sensitive", "refund") for clue in self._clues[1]])

    @cached_property
    def _overrides(self) -> tuple[Overrides[Role], Overrides[SpendingGroup]]:
        rules, with_digits = self.rules, self.phrases.with_digits
        return (
            Overrides(rules.payee_roles, rules.cleaning, with_digits),
            Overrides(rules.payee_groups, rules.cleaning, with_digits),
        )

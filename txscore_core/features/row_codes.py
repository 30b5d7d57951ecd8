"""What the categoriser says of a ledger's rows, as small integers."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from txscore_core.arrays import Flags, Ints
from txscore_core.categories.clues import Meaning
from txscore_core.categories.distinct import combinations
from txscore_core.categories.kinds import OTHER, ROLES, UNCATEGORISED
from txscore_core.categories.meanings import Meanings
from txscore_core.categories.past import KIND_NAMES
from txscore_core.coded import CodedText

DEBTS_AND_BETS = ("loan", "repayment", "collections", "penalty", "gambling")
SAYS_NOTHING = ("unknown", "person", "ordinary")


@dataclass(frozen=True)
class RowCodes:
    """`entry` gives each row of the ledger its place in the other arrays."""

    entry: Ints
    role: Ints
    kind: Ints
    understood: Flags
    counterparty: Ints
    has_payee: Flags
    category: CodedText
    mcc_group: CodedText
    payees: pl.Series
    given_categories: pl.Series

    @classmethod
    def of(cls, meanings: Meanings, *, for_inputs: bool) -> Self:
        """The studies, unlike a model's inputs, see sensitive spending and each kind of income under its own name."""
        distinct, at = (meanings.folded() if for_inputs else meanings).distinct, meanings.meaning_at
        given = CodedText.of(meanings.categories)
        pair_at, (meaning_of, given_of) = combinations(at, given.codes)
        pairs = [(distinct[each], given.names[name]) for each, name in zip(meaning_of, given_of, strict=True)]
        category = [each.category or name or _kind_as_category(each, for_inputs=for_inputs) for each, name in pairs]
        group = [_group(each, for_inputs=for_inputs) for each in distinct]
        # Sensitive spending must move a score no more, and no less, than spending that nobody could place.
        kind = ["unknown" if each.sensitive and each.kind == "ordinary" else each.kind for each in distinct]
        label = CodedText.of_list([_label(each, name) for each, name in pairs])
        counterparty, has_payee = label.codes.take(pair_at).astype(np.int64), meanings.payees.is_not_null().to_numpy()
        if has_payee.any():
            counterparty[has_payee] = len(label.names) + meanings.payees.drop_nulls().rank("dense").to_numpy()
        return cls(
            entry=meanings.index,
            role=np.array([ROLES.index(each.role) for each in distinct], dtype=np.int8).take(at),
            kind=np.array([KIND_NAMES.index(each) for each in kind], dtype=np.uint8).take(at),
            understood=np.array([each.understood for each in distinct], dtype=np.bool_).take(at),
            counterparty=counterparty,
            has_payee=has_payee,
            category=CodedText.of_list([*category, OTHER]).take(pair_at),
            mcc_group=CodedText.of_list(group).take(at),
            payees=meanings.payees,
            given_categories=meanings.categories,
        )


def _label(meaning: Meaning, category: str | None) -> str | None:
    """What stands for the counterparty of a row with no text."""
    if meaning.sensitive or not meaning.understood:
        return category
    return meaning.category or category or meaning.spending_group


def _group(meaning: Meaning, *, for_inputs: bool) -> str | None:
    """One read from the category would repeat it, and one read from a debt or a bet would blur harmless spending."""
    blurs = for_inputs and meaning.group_source == "text" and meaning.role in DEBTS_AND_BETS
    return None if meaning.group_source == "category" or blurs else meaning.spending_group


def _kind_as_category(meaning: Meaning, *, for_inputs: bool) -> str | None:
    """For a row with only text: what its spending group does not say already. The studies count each row once."""
    if meaning.group_source == "mcc" or meaning.kind in ("purchase", meaning.spending_group):
        return None
    if meaning.spending_group and not for_inputs:
        return None
    if meaning.kind in SAYS_NOTHING:
        return OTHER if for_inputs else UNCATEGORISED
    return meaning.kind

"""What the categoriser says of a ledger's rows, as small integers."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from txscore_core.arrays import Flags, Ints
from txscore_core.categories.kinds import OTHER, UNCATEGORISED
from txscore_core.categories.meanings import KIND, Meanings
from txscore_core.coded import CodedText

SAYS_NOTHING = ["unknown", "person", "ordinary"]


@dataclass(frozen=True)
class RowCodes:
    """`entry` gives each row of the ledger its place in the other arrays."""

    entry: Ints
    role: Ints
    kind: Ints
    understood: Flags
    counterparty: Ints
    names: pl.DataFrame  # The payee and the given category.
    has_payee: Flags
    category: CodedText
    mcc_group: CodedText

    @classmethod
    def of(cls, meanings: Meanings, *, for_inputs: bool) -> Self:
        """A row with only text has its kind for a category. The studies want that only where it has no group."""
        table = (meanings.folded() if for_inputs else meanings).table
        kind, source = pl.col("kind"), pl.col("group_source")
        given = pl.coalesce("category", "spending_group")
        blank = pl.lit(OTHER if for_inputs else UNCATEGORISED)
        adds = (kind != "purchase") & kind.cast(pl.String).ne_missing(pl.col("spending_group"))
        wanted = source.ne_missing("mcc") & adds if for_inputs else source.is_null()
        name = pl.when(kind.is_in(SAYS_NOTHING)).then(blank).otherwise(kind.cast(pl.String))
        kinds, counterparty, category, group = table.select(
            # Sensitive spending must move a score no more, and no less, than spending that nobody could place.
            pl.when(pl.col("sensitive") & (kind == "ordinary")).then(pl.lit("unknown", KIND)).otherwise(kind),
            pl.coalesce("payee", pl.when(pl.col("understood") & ~pl.col("sensitive")).then(given)),
            pl.coalesce("category", pl.when(wanted).then(name)),
            pl.when(source != "category").then("spending_group"),  # It would repeat the category.
        )
        return cls(
            meanings.index,
            table["role"].to_physical().to_numpy().astype(np.int8),
            kinds.to_physical().to_numpy(),
            table["understood"].to_numpy(),
            counterparty.rank("dense").fill_null(0).to_numpy().astype(np.int64),
            table["payee", "category"],
            table["payee"].is_not_null().to_numpy(),
            CodedText.of(category),
            CodedText.of(group),
        )

"""What each row of a ledger means."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import polars as pl

from txscore_core.arrays import Ints
from txscore_core.categories.clues import Meaning, folded
from txscore_core.categories.kinds import KINDS, OTHER, ROLES
from txscore_core.settings.features import Role

ROLE, KIND = pl.Enum(ROLES), pl.Enum(list(KINDS))
INCOME: Role = "income"  # Also the category of all income, once folded.
COLUMNS: dict[str, pl.DataType] = {
    "role": ROLE,
    "kind": KIND,
    "spending_group": pl.String(),
    "group_source": pl.Enum(["payee", "mcc", "category", "text"]),
    "category": pl.String(),
    "understood": pl.Boolean(),
    "sensitive": pl.Boolean(),
}


@dataclass(frozen=True)
class Meanings:
    index: Ints  # For each row of the ledger, its row in `table`.
    payees: pl.Series  # This and the next two have an entry for each row of `table`.
    categories: pl.Series
    meaning_at: Ints
    distinct: list[Meaning]
    fold_sensitive: bool
    fold_income: bool

    @cached_property
    def table(self) -> pl.DataFrame:
        """A row for each combination of payee, given category and meaning, in the same order for any row order.

        payee           null where there is no text
        role, kind      `ordinary`, and `unknown` or `person`, where the row is not `understood`
        spending_group  null where it is not known, and `other` for an MCC in no group; `group_source` says who gave it
        category        the given one; `uncategorised` where the row has no category, MCC or text
        sensitive       it reveals health, religion, politics, union membership or sex life
        """
        columns = [
            pl.Series(name, [getattr(each, name) for each in self.distinct], kind) for name, kind in COLUMNS.items()
        ]
        table = pl.DataFrame(columns)[self.meaning_at].to_dict()
        table["category"] = table["category"].zip_with(table["category"].is_not_null(), self.categories)
        return pl.DataFrame({"payee": self.payees, **table})

    def folded(self) -> Self:
        """The view that inputs are made from: it tells neither what is sensitive nor where income comes from."""
        hidden = [
            folded(each, fold_sensitive=self.fold_sensitive, fold_income=self.fold_income) for each in self.distinct
        ]
        return replace(self, distinct=hidden)

    def columns(self, *names: str) -> pl.DataFrame:
        """A row for each row of the ledger, to show to people."""
        group = pl.col("spending_group")
        return self.table.with_columns(pl.when(group != OTHER).then(group)).select(names)[self.index]

"""What each row of a ledger means: its role, category and MCC group, with sensitive spending folded."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from txscore_core.arrays import Ints, distinct
from txscore_core.categories.roles import OTHER, ROLES, UNCATEGORISED, Categoriser
from txscore_core.coded import CodedText
from txscore_core.ingest.values.codes import plain_word


@dataclass(frozen=True)
class Meanings:
    """`pair` has an entry per row. The others have one per distinct pair of category and MCC."""

    pair: Ints
    role: Ints
    category: CodedText
    mcc_group: CodedText

    @classmethod
    def of(cls, ledger: pl.DataFrame, table: Categoriser) -> Self:
        category, mcc = CodedText.of(ledger["category"]), CodedText.of(ledger["mcc"])
        pair, pairs = _pairs(category, mcc)
        # A frame from Python has not been through ingest, which spells each name and code one way.
        names = [name and plain_word(name) for name in category.names]
        codes = [code and code.strip().removesuffix(".0").zfill(4) for code in mcc.names]
        category_roles = [table.category_role(name or "") for name in names]
        roles: list[int] = []
        categories: list[str | None] = []
        groups: list[str | None] = []
        for category_code, mcc_code in zip(*np.divmod(pairs, len(mcc.names)), strict=True):
            name, code = names[category_code], codes[mcc_code]
            own, merchant = category_roles[category_code], table.mcc_role(code or "")
            role = merchant if own == "ordinary" or merchant == "sensitive" else own
            if role == "sensitive" and table.fold_sensitive:
                role, name, code = table.folded_role(name or ""), OTHER, None
            roles.append(ROLES.index(role))
            categories.append(name or (None if code else UNCATEGORISED))
            groups.append(code and table.mcc_group(code))
        return cls(pair, np.array(roles, dtype=np.int8), CodedText.of_list(categories), CodedText.of_list(groups))


def _pairs(category: CodedText, mcc: CodedText) -> tuple[Ints, Ints]:
    for column, other in ((category, mcc), (mcc, category)):
        if other.names == [None]:  # Most ledgers have only one of the two.
            return column.codes, np.arange(len(column.names))
    return distinct(category.codes * np.int64(len(mcc.names)) + mcc.codes)

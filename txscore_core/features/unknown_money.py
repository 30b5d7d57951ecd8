"""How much of the money was understood, and whose is the rest."""

from typing import Any

import numpy as np
import polars as pl

from txscore_core.arrays import Flags, Floats, distinct, sums
from txscore_core.features.row_codes import RowCodes

# Rows for what was not understood, by payee or else by category, and for all the rest. A payee may have several.
MONEY = pl.Schema(
    {
        "understood": pl.Boolean(),
        "payee": pl.String(),
        "money_in": pl.Float64(),
        "money_out": pl.Float64(),
        "count": pl.Int64(),
    }
)


def money_by_payee(amount: Floats, unknown: Flags, codes: RowCodes) -> pl.DataFrame:
    """`amount` and `unknown` have an entry for each row of the ledger."""
    rows = np.flatnonzero(unknown)
    entry, entries = distinct(codes.entry.take(rows))
    columns: list[Any] = [
        np.append(np.zeros(len(entries), dtype=np.bool_), True),
        codes.name[entries].extend_constant(None, 1),
    ]
    for values in np.maximum(amount, 0), -np.minimum(amount, 0), amount != 0:
        totals = sums(entry, values[rows], len(entries))
        columns.append(np.append(totals, values.sum() - totals.sum()))
    return pl.DataFrame(dict(zip(MONEY, columns, strict=True)), MONEY)

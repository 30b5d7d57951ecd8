"""How much of the money was understood, and whose is the rest."""

import numpy as np
import polars as pl

from txscore_core.arrays import Flags, Floats, sums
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
    slot = np.where(unknown, codes.entry, len(codes.role))
    money_in, net, count = (
        sums(slot, values, len(codes.role) + 1) for values in (np.maximum(amount, 0), amount, amount != 0)
    )
    found = np.flatnonzero(count)
    columns = [found == len(codes.role), codes.name.extend_constant(None, 1)[found]]
    return pl.DataFrame(
        dict(zip(MONEY, [*columns, money_in[found], (money_in - net)[found], count[found]], strict=True)), MONEY
    )

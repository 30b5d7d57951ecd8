"""How much of the money was understood, and whose is the rest."""

import numpy as np
import polars as pl

from txscore_core.arrays import Flags, Floats, sums
from txscore_core.errors import private, setting
from txscore_core.features.row_codes import RowCodes

# Rows for what was not understood, several of which may share a payee, and for all that was.
MONEY = pl.Schema(
    {
        "understood": pl.Boolean(),
        "payee": pl.String(),
        "category": pl.String(),
        "money_in": pl.Float64(),
        "money_out": pl.Float64(),
        "count": pl.Int64(),
    }
)
MOVED = pl.col("money_in") + pl.col("money_out")
LARGEST = 10


def money_by_payee(amount: Floats, unknown: Flags, codes: RowCodes) -> pl.DataFrame:
    """`amount` and `unknown` have an entry for each row of the ledger."""
    known = len(codes.role)
    slot = 2 * np.where(unknown, codes.entry, known).astype(np.intp) + (amount < 0)
    money = np.abs(sums(slot, amount, 2 * known + 2)).reshape(-1, 2)
    count = np.bincount(slot, minlength=2 * known + 2).reshape(-1, 2).sum(axis=1)
    found = np.flatnonzero(money.any(axis=1))
    names = [column.clone().append(column.clear(1))[found] for column in (codes.payees, codes.given_categories)]
    return pl.DataFrame(dict(zip(MONEY, [found == known, *names, *money[found].T, count[found]], strict=True)), MONEY)


def understood_share(money: pl.DataFrame) -> float:
    understood, total = money.select(MOVED.filter("understood").sum(), total=MOVED.sum()).row(0)
    return round(understood / total, 6) if total else 1.0


def largest_unknown(money: pl.DataFrame) -> pl.DataFrame:
    """The LARGEST payees, or categories where there is no text, with each one's `share` of all the money."""
    return (
        money.with_columns(pl.when(pl.col("payee").is_null()).then("category"), share=MOVED / MOVED.sum())
        .filter(~pl.col("understood"), MOVED > 0)
        .group_by("payee", "category")
        .agg(
            pl.col("money_in", "money_out").sum().round(2),
            pl.col("count").sum(),
            pl.col("share").sum().round(6),
        )
        .sort("share", "payee", "category", descending=[True, False, False])
        .head(LARGEST)
    )


def unknown_lines(money: pl.DataFrame) -> list[str]:
    """For the user's eyes: the names and amounts are marked as private."""
    lines, largest = [f"Understood: {understood_share(money):.1%} of the money."], largest_unknown(money)
    if largest.is_empty():
        return lines
    table = "payee_roles" if largest["payee"].count() else "category_roles"
    lines += [f"The largest unknown are below. To give one a role, set {setting(f'features.{table}')}."]
    lines += [f"  {'Share':>6} {'Rows':>9} {'Money in':>14} {'Money out':>14}"]
    for payee, category, money_in, money_out, count, share in largest.iter_rows():
        name = payee or (f"category {category!r}" if category else "no text")
        lines.append(f"  {share:6.1%} {count:9,} " + private(f"{money_in:14,.0f} {money_out:14,.0f}  {name}"))
    return lines

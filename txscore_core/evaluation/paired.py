"""Two scores on the same loans: an incumbent and a model, two models, or a model with and without the filter.

A score is a column in which higher means riskier.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from txscore_core.evaluation.book_record import Swap
from txscore_core.evaluation.default_rates import approved_at, ranking_of
from txscore_core.evaluation.records import Interval
from txscore_core.schema import LABEL

SWAP_PERCENTS = (50, 60, 70, 80, 90)


class PairedAucs(NamedTuple):
    old: Interval
    new: Interval
    gain: Interval


def compare_scores(rows: pl.DataFrame, old: str, new: str) -> PairedAucs:
    before, after = ranking_of(rows, old), ranking_of(rows, new)
    return PairedAucs(before.interval(), after.interval(), after.gain_over(before))


def swap_sets(rows: pl.DataFrame, old: str, new: str) -> list[Swap]:
    """The old score sets each approval rate, so that a score in bands never has a band split."""
    labels, before, after = (rows[name].to_numpy() for name in (LABEL, old, new))
    place = np.empty(len(rows), np.int64)
    place[np.lexsort((before, after))] = np.arange(len(rows))  # Where the new score ties, the old one decides.

    def swap(percent: int) -> Swap:
        by_old = approved_at(before, percent)
        by_new = place < by_old.sum()
        return Swap(
            approval_rate=by_old.mean(),
            approved=by_old.sum(),
            swapped=np.sum(by_new & ~by_old),
            defaults_in=labels[by_new & ~by_old].sum(),
            defaults_out=labels[by_old & ~by_new].sum(),
            old_bad_rate=labels[by_old].mean(),
            new_bad_rate=labels[by_new].mean(),
        )

    return [each for each in dict.fromkeys(map(swap, SWAP_PERCENTS)) if each.approval_rate < 1]

"""Groups rows by some columns, sooner than hashing each row would, since a group's rows mostly come together."""

import numpy as np
import polars as pl

from txscore_core.arrays import Ints, distinct


def run_starts(keys: pl.DataFrame) -> Ints:
    """The rows that differ from the one above."""
    opens = np.zeros(len(keys), dtype=np.bool_)
    opens[:1] = True
    for key in keys:
        if key.null_count() < len(key):
            opens[1:] |= key[1:].ne_missing(key[:-1]).to_numpy()
    return np.flatnonzero(opens)


def groups_of(keys: pl.DataFrame) -> tuple[Ints, pl.DataFrame]:
    """Each row's position among the distinct rows, and those, in order of appearance."""
    starts = run_starts(keys)
    runs = keys[starts]
    first_run = runs.with_row_index("run").select(pl.col("run").min().over(keys.columns)).to_series()
    position, firsts = distinct(first_run.to_numpy())
    return np.repeat(position, np.diff(starts, append=len(keys))), runs[firsts]

"""Distinct texts and distinct combinations, so that each is worked on once."""

import numpy as np
import polars as pl

from txscore_core.arrays import Flags, Ints, distinct
from txscore_core.coded import FEW_ROWS, CodedText


def distinct_texts(texts: pl.Series) -> tuple[Ints, pl.Series]:
    """Each text's position among the distinct texts, and those, in no set order. Null counts as empty."""
    if len(texts) < FEW_ROWS:
        coded = CodedText.of_list([text or "" for text in texts.to_list()])
        return coded.codes, pl.Series(coded.names[:-1], dtype=pl.String)
    if texts.dtype == pl.String:
        texts = texts.cast(pl.Categorical(pl.Categories.random()))
    position, codes = distinct((texts.to_physical().cast(pl.Int32) + 1).fill_null(0).to_numpy())
    return position, texts[_examples(position, len(codes))].cast(pl.String).fill_null("")


def combinations(*columns: Ints | Flags) -> tuple[Ints, list[Ints]]:
    """Each row's position among the sorted distinct combinations of codes, and each column's code in those."""
    keys, size = np.zeros(len(columns[0]), dtype=np.int64), 1
    for codes in columns:
        if (count := int(codes.max(initial=0)) + 1) > 1:
            if size * count > 4 * len(keys) and size > 1:  # Keys stay dense, which spares a sort.
                position, found = distinct(keys)
                keys, size = position.astype(np.int64, copy=False), len(found)
            keys *= count
            keys += codes
            size *= count
    position, found = distinct(keys)
    example = _examples(position, len(found))
    return position, [codes.take(example).astype(np.int64) for codes in columns]


def _examples(position: Ints, count: int) -> Ints:
    """For each distinct value, a row that has it."""
    example = np.empty(count, dtype=np.uint32)
    example[position] = np.arange(len(position), dtype=np.uint32)
    return example

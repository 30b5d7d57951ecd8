"""Text as small integers, so that NumPy can group by it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from txscore_core.arrays import Ints

# Below this, starting a Polars query costs more than Python takes over the whole column.
FEW_ROWS = 4_000
SAMPLE_STEP = 31


@dataclass(frozen=True)
class CodedText:
    """Positions in `names`, which are sorted and end with None for no value."""

    codes: Ints
    names: list[str | None]

    @classmethod
    def of_list(cls, texts: Sequence[str | None]) -> Self:
        names = [*sorted(text for text in set(texts) if text is not None), None]
        position = {name: code for code, name in enumerate(names)}
        return cls(np.fromiter(map(position.__getitem__, texts), np.int32, len(texts)), names)

    @classmethod
    def of(cls, texts: pl.Series) -> Self:
        if texts.null_count() == len(texts):
            return cls(np.zeros(len(texts), dtype=np.int32), [None])
        if len(texts) < FEW_ROWS:
            return cls.of_list(texts.to_list())
        # A sample mostly holds every name, which saves a pass over the column.
        for seen in (texts.gather_every(SAMPLE_STEP), texts):
            names = seen.unique().drop_nulls().cast(pl.String).sort()
            as_codes = pl.first().cast(pl.Enum(names), strict=False).to_physical()
            codes = texts.to_frame().lazy().select(as_codes).collect().to_series()
            if codes.null_count() == texts.null_count():
                break
        if codes.has_nulls():
            codes = codes.cast(pl.Int32).fill_null(len(names))
        return cls(codes.to_numpy(), [*names.to_list(), None])

    def take(self, rows: Ints) -> "CodedText":
        return CodedText(self.codes.take(rows), self.names)

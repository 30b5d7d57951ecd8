"""Reads Parquet, a piece at a time."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

import polars as pl

from txscore_core.errors import InputError
from txscore_core.ingest.formats.table import PIECE_ROWS, RawTable, RowRun
from txscore_core.ingest.layout.header import HeaderFinder


def read(file: int, source: bytes | Path, finder: HeaderFinder) -> Iterator[RawTable]:
    try:
        scan = pl.scan_parquet(source, glob=False, hive_partitioning=False)
        schema = scan.collect_schema()
        layout = finder.named(schema.names())
        flat = [
            (pl.lit(None, pl.String) if dtype.is_nested() else pl.nth(at)).alias(str(at))
            for at, dtype in enumerate(schema.dtypes())
        ]
        for first in count(0, PIECE_ROWS):
            cells = scan.slice(first, PIECE_ROWS).select(flat).collect(engine="in-memory")
            yield RawTable(layout, cells, [RowRun(file, first + 1, cells.height)])
            if cells.height < PIECE_ROWS:
                return
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError("it is a broken Parquet file. Export it again.") from error

"""Reads Parquet, a piece at a time, with the columns that partition folders such as `date=2024-01-31` stand for."""

import base64
import io
import re
import uuid
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl

from txscore_core.errors import InputError
from txscore_core.ingest.files import printable
from txscore_core.ingest.formats.table import PIECE_ROWS, RawTable, RowRun
from txscore_core.ingest.layout.header import HeaderFinder
from txscore_core.ingest.ledger.clients import NULL_PARTITION

BROKEN = "it is a broken Parquet file. Export it again."
# Polars panics at a time zone such as +05:30, even in a column that is not read.
OFFSET = re.compile(rb"\x06\0\0\0[-+]\d\d:\d\d\0")


def read(file: int, source: bytes | Path, finder: HeaderFinder) -> Iterator[RawTable]:
    first = 1
    try:
        for piece in _pieces(source):
            if isinstance(source, Path):
                piece = piece.with_columns(**_from_folders(source, piece.columns, finder))
            cells = piece.with_columns(map(_plain, piece)).rename(
                {name: str(at) for at, name in enumerate(piece.columns)}
            )
            yield RawTable(finder.named(piece.columns), cells, [RowRun(file, first, cells.height)])
            first += cells.height
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(BROKEN) from error


def _pieces(source: bytes | Path) -> Iterator[pl.DataFrame]:
    scan = pl.scan_parquet(source, glob=False, hive_partitioning=False)
    with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as stream:
        arrow_schema = pl.read_parquet_metadata(stream).get("ARROW:schema")
    if OFFSET.search(base64.b64decode(f"{arrow_schema or ''}==".encode())) or _has_wide_decimals(scan):
        yield from _pieces_by_arrow(source)
        return
    flat = [pl.lit(None, pl.String).alias(name) for name, kind in scan.collect_schema().items() if kind.is_nested()]
    for first in count(0, PIECE_ROWS):
        yield (piece := scan.slice(first, PIECE_ROWS).with_columns(flat).collect(engine="in-memory"))
        if piece.height < PIECE_ROWS:
            return


def _has_wide_decimals(scan: pl.LazyFrame) -> bool:
    """BigQuery's have 76 digits, and Polars' 38."""
    return any(isinstance(kind, pl.Decimal) and (kind.precision or 0) > 38 for kind in scan.collect_schema().dtypes())


def _pieces_by_arrow(source: bytes | Path) -> Iterator[pl.DataFrame]:
    import pyarrow as pa  # It takes as long to import as a million rows take to read.
    import pyarrow.compute
    import pyarrow.parquet

    def plain(column: Any) -> Any:
        if pa.types.is_timestamp(column.type) and column.type.tz:
            return pyarrow.compute.local_timestamp(column)
        if pa.types.is_decimal(column.type):
            return column.cast(pa.string()).cast(pa.float64())
        return pa.nulls(len(column)) if pa.types.is_nested(column.type) else column

    try:
        stored = pyarrow.parquet.ParquetFile(io.BytesIO(source) if isinstance(source, bytes) else source)
        for batch in stored.iter_batches(PIECE_ROWS) if stored.metadata.num_rows else [stored.read()]:
            yield pl.DataFrame(pa.table([*map(plain, batch.columns)], batch.schema.names))
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(BROKEN) from error


def _plain(column: pl.Series) -> pl.Series:
    """As text, a number, a date or a truth value."""
    if isinstance(column.dtype, pl.BaseExtension):
        column = column.ext.storage()
    if column.dtype == pl.Binary:
        distinct = column.unique().drop_nulls()
        return column.replace_strict(distinct, [*map(_spelled, distinct)], default=None, return_dtype=pl.String)
    if column.dtype in (pl.Duration, pl.Null):
        return column.cast(pl.Int64).cast(pl.String).clear(len(column))
    return column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum, pl.Time, pl.Float16) else column


def _spelled(value: bytes) -> str:
    if not re.search("[\0-\b\ufffd]", text := value.decode(errors="replace")):
        return text
    return str(uuid.UUID(bytes=value)) if len(value) == 16 else value.hex()


def _from_folders(path: Path, names: list[str], finder: HeaderFinder) -> dict[str, pl.Expr]:
    """Only what the file lacks: a folder named for the day of the export must not outrank the file's own dates."""
    own = finder.role_names(names)
    pairs = (folder.split("=", 1) for folder in Path(printable(str(path))).parent.parts if "=" in folder)
    folders = {name: None if value == NULL_PARTITION else unquote(value) for name, value in pairs if name not in names}
    return {
        name: pl.lit(value, pl.String)
        for name, value in folders.items()
        if finder.role_names([name]) - own - {"client_id"}
    }

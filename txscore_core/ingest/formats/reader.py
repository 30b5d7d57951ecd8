"""The one reader behind transactions, targets and vectors. A file's content tells its format."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import polars as pl

from txscore_core.errors import InputError
from txscore_core.ingest.files import Read, read_up_to
from txscore_core.ingest.formats.delimited import read_large_text, read_texts
from txscore_core.ingest.formats.table import PIECE_BYTES, PIECE_ROWS, RawTable, RefusedFile, RowRun
from txscore_core.ingest.layout.header import HeaderFinder


def _read_parquet(file: int, source: bytes | Path, finder: HeaderFinder) -> Iterator[RawTable]:
    try:
        scan = pl.scan_parquet(source, glob=False, hive_partitioning=False)
        names = scan.collect_schema().names()
        layout = finder.header(names) or finder.headerless([names])
        flat = [
            pl.nth(at).alias(str(at)) if not dtype.is_nested() else pl.lit(None, pl.String).alias(str(at))
            for at, dtype in enumerate(scan.collect_schema().dtypes())
        ]
        first = 0
        while True:
            cells = scan.slice(first, PIECE_ROWS).select(flat).collect(engine="in-memory")
            yield RawTable(layout, cells, [RowRun(file, first + 1, cells.height)])
            if cells.height < PIECE_ROWS:
                return
            first += PIECE_ROWS
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError("it is a broken Parquet file. Export it again.") from error


def _read_workbook(file: int, source: bytes | Path, finder: HeaderFinder) -> Iterator[RawTable]:
    from txscore_core.ingest.formats.workbook import read_workbook  # Its library is slow to import.

    yield read_workbook(file, source if isinstance(source, bytes) else source.read_bytes(), finder)


# Binary formats by their first four bytes; anything else is text.
FORMATS: dict[bytes, Callable[[int, bytes | Path, HeaderFinder], Iterator[RawTable]]] = {
    b"PAR1": _read_parquet,
    b"PK\x03\x04": _read_workbook,
    b"\xd0\xcf\x11\xe0": _read_workbook,
}


def read_tables(
    paths: Sequence[str], finder: HeaderFinder, read: Read = read_up_to
) -> Iterator[RawTable | RefusedFile]:
    """The files' rows: small files together, by layout, and large ones piece by piece."""
    texts, binaries = dict[int, bytes](), dict[int, bytes]()
    for file, path in enumerate(paths):
        try:
            if (data := read(path, PIECE_BYTES)) is None:
                yield from _read_large(file, Path(path), finder)
            else:
                (binaries if data[:4] in FORMATS else texts)[file] = data
        except OSError as error:
            yield RefusedFile(file, InputError(f"it cannot be opened: {error.strerror}. Mend or remove it."))
    yield from read_texts(texts, finder)
    yield from _read_binaries(binaries, finder)


def _read_large(file: int, path: Path, finder: HeaderFinder) -> Iterator[RawTable | RefusedFile]:
    with path.open("rb") as stream:
        read = FORMATS.get(stream.read(4), read_large_text)
    pieces = read(file, path, finder)
    with ThreadPoolExecutor(1) as ahead:  # The next piece is read while the caller works on this one.
        coming = ahead.submit(next, pieces, None)
        try:
            while piece := coming.result():
                coming = ahead.submit(next, pieces, None)
                yield piece
        except InputError as error:
            yield RefusedFile(file, error)


def _read_binary(finder: HeaderFinder, file: int, data: bytes) -> list[RawTable] | RefusedFile:
    try:
        return list(FORMATS[data[:4]](file, data, finder))
    except InputError as error:
        return RefusedFile(file, error)


def _read_binaries(files: Mapping[int, bytes], finder: HeaderFinder) -> Iterator[RawTable | RefusedFile]:
    alike: dict[object, list[RawTable]] = defaultdict(list)
    with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
        run = pool.map if len(files) > 1 else map
        for result in run(partial(_read_binary, finder), files, files.values()):
            if isinstance(result, RefusedFile):
                yield result
                continue
            for table in result:
                alike[table.layout, *table.cells.dtypes].append(table)
    yield from map(RawTable.joined, alike.values())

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
from txscore_core.ingest.formats.table import PIECE_BYTES, PIECE_ROWS, Refusal, Span, Table
from txscore_core.ingest.layout.header import Wanted


def _read_parquet(file: int, source: bytes | Path, wanted: Wanted) -> Iterator[Table]:
    try:
        scan = pl.scan_parquet(source, glob=False, hive_partitioning=False)
        names = scan.collect_schema().names()
        layout = wanted.header(names) or wanted.headerless([names])
        flat = [
            pl.nth(at).alias(str(at)) if not dtype.is_nested() else pl.lit(None, pl.String).alias(str(at))
            for at, dtype in enumerate(scan.collect_schema().dtypes())
        ]
        first = 0
        while True:
            cells = scan.slice(first, PIECE_ROWS).select(flat).collect(engine="in-memory")
            yield Table(layout, cells, [Span(file, first + 1, cells.height)])
            if cells.height < PIECE_ROWS:
                return
            first += PIECE_ROWS
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError("it is a broken Parquet file. Export it again.") from error


def _read_workbook(file: int, source: bytes | Path, wanted: Wanted) -> Iterator[Table]:
    from txscore_core.ingest.formats.workbook import read_workbook  # Its library is slow to import.

    yield read_workbook(file, source if isinstance(source, bytes) else source.read_bytes(), wanted)


# Binary formats by their first four bytes; anything else is text.
FORMATS: dict[bytes, Callable[[int, bytes | Path, Wanted], Iterator[Table]]] = {
    b"PAR1": _read_parquet,
    b"PK\x03\x04": _read_workbook,
    b"\xd0\xcf\x11\xe0": _read_workbook,
}


def read_tables(paths: Sequence[str], wanted: Wanted, read: Read = read_up_to) -> Iterator[Table | Refusal]:
    """The files' rows: small files together, by layout, and large ones piece by piece."""
    texts, binaries = dict[int, bytes](), dict[int, bytes]()
    for file, path in enumerate(paths):
        try:
            if (data := read(path, PIECE_BYTES)) is None:
                yield from _read_large(file, Path(path), wanted)
            else:
                (binaries if data[:4] in FORMATS else texts)[file] = data
        except OSError as error:
            yield Refusal(file, InputError(f"it cannot be opened: {error.strerror}. Mend or remove it."))
    yield from read_texts(texts, wanted)
    yield from _read_binaries(binaries, wanted)


def _read_large(file: int, path: Path, wanted: Wanted) -> Iterator[Table | Refusal]:
    with path.open("rb") as stream:
        read = FORMATS.get(stream.read(4), read_large_text)
    pieces = read(file, path, wanted)
    with ThreadPoolExecutor(1) as ahead:  # The next piece is read while the caller works on this one.
        coming = ahead.submit(next, pieces, None)
        try:
            while piece := coming.result():
                coming = ahead.submit(next, pieces, None)
                yield piece
        except InputError as error:
            yield Refusal(file, error)


def _read_binary(wanted: Wanted, file: int, data: bytes) -> list[Table] | Refusal:
    try:
        return list(FORMATS[data[:4]](file, data, wanted))
    except InputError as error:
        return Refusal(file, error)


def _read_binaries(files: Mapping[int, bytes], wanted: Wanted) -> Iterator[Table | Refusal]:
    alike: dict[object, list[Table]] = defaultdict(list)
    with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
        run = pool.map if len(files) > 1 else map
        for result in run(partial(_read_binary, wanted), files, files.values()):
            if isinstance(result, Refusal):
                yield result
                continue
            for table in result:
                alike[table.layout, *table.cells.dtypes].append(table)
    yield from map(Table.joined, alike.values())

"""The one reader behind transactions, targets and vectors. A file's content tells its format."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

from txscore_core.errors import InputError
from txscore_core.ingest.files import Read, read_up_to
from txscore_core.ingest.formats.delimited import read_large_text, read_texts
from txscore_core.ingest.formats.exported import as_exported
from txscore_core.ingest.formats.registry import HEAD_BYTES, format_of
from txscore_core.ingest.formats.table import PIECE_BYTES, RawTable, RefusedFile
from txscore_core.ingest.layout.header import HeaderFinder
from txscore_core.ingest.own_outputs import TableKind, kind_of


def read_tables(
    paths: Sequence[str], finder: HeaderFinder, read: Read = read_up_to
) -> Iterator[RawTable | RefusedFile]:
    """The files' rows: small files together, by layout, and large ones piece by piece."""
    for table in _read_files(paths, finder, read):
        if (
            isinstance(table, RawTable)
            and finder.section == "columns"
            and kind_of(table.layout.names) is TableKind.LEDGER
        ):
            table = as_exported(table)
        yield table


def _read_files(paths: Sequence[str], finder: HeaderFinder, read: Read) -> Iterator[RawTable | RefusedFile]:
    texts, others = dict[int, bytes](), list[Iterator[RawTable | RefusedFile]]()
    for file, path in enumerate(paths):
        try:
            if (data := read(path, PIECE_BYTES)) is None:
                yield from _read_large(file, Path(path), finder)
            elif known := format_of(data):
                source = Path(path) if "=" in path else data  # Folders such as `date=2024-01-31` are content too.
                others.append(_or_refusal(file, known.read(file, source, finder)))
            else:
                texts[file] = data
        except OSError as error:
            yield RefusedFile(file, InputError(f"it cannot be opened: {error.strerror}. Mend or remove it."))
    yield from read_texts(texts, finder)
    yield from _read_together(others)


def _or_refusal(file: int, pieces: Iterator[RawTable | RefusedFile]) -> Iterator[RawTable | RefusedFile]:
    try:
        yield from pieces
    except InputError as error:
        yield RefusedFile(file, error)


def _read_large(file: int, path: Path, finder: HeaderFinder) -> Iterator[RawTable | RefusedFile]:
    with path.open("rb") as stream:
        known = format_of(stream.read(HEAD_BYTES))
    pieces = _or_refusal(file, (known.read if known else read_large_text)(file, path, finder))
    with ThreadPoolExecutor(1) as ahead:  # The next piece is read while the caller works on this one.
        coming = ahead.submit(next, pieces, None)
        while piece := coming.result():
            coming = ahead.submit(next, pieces, None)
            yield piece


def _read_together(files: Sequence[Iterator[RawTable | RefusedFile]]) -> Iterator[RawTable | RefusedFile]:
    alike: dict[object, list[RawTable]] = defaultdict(list)
    with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
        for piece in chain.from_iterable((pool.map if len(files) > 1 else map)(list, files)):
            if isinstance(piece, RefusedFile):
                yield piece
            else:
                alike[piece.layout, *piece.cells.dtypes].append(piece)
    yield from map(RawTable.joined, alike.values())

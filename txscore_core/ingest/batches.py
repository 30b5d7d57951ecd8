"""Files are parsed in batches. A later run takes the unchanged files from stored batches, and parses only the rest."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import BoundedSemaphore

import polars as pl
import xxhash
from pydantic import BaseModel

from txscore_core.errors import InputError, private
from txscore_core.ingest.files import Listing, Paths, find_files, read_up_to, size_of
from txscore_core.ingest.formats.table import PIECE_BYTES, PIECE_ROWS
from txscore_core.ingest.ledger.stored import ROWS_STEP, store_part
from txscore_core.ingest.notes import FileNotes
from txscore_core.keys import code_key, content_key, file_digest
from txscore_core.settings.input import InputSettings
from txscore_core.store import Artifact, Contents, Store

BATCH_STEP, INDEX_FILE = "parse_batch", "index.json"
BATCH_FILES = 5_000
# Reusing a batch keeps all of its personal data from being pruned, so a sliver of one is parsed anew.
MIN_REUSED_SHARE = 0.1
# Each batch takes a few hundred megabytes, and Polars spreads it over the cores anyway.
PARSING = BoundedSemaphore(3)


@dataclass(frozen=True)
class FileBatch:
    paths: tuple[str, ...]
    clients: tuple[str | None, ...]
    keys: tuple[str, ...]
    settings: InputSettings


@dataclass(frozen=True)
class Inventory:
    """The run's files with a key for each, the stored batches that hold some, and batches of the rest."""

    listing: Listing
    keys: list[str]
    stored: tuple[Artifact, ...]
    to_parse: tuple[FileBatch, ...]


class BatchIndex(BaseModel):
    """What a parsed batch holds: its files' keys, in order, and the keys of its rows."""

    parsed_with: str
    files: list[str]
    parts: list[str]


def list_files(store: Store, paths: Paths, settings: InputSettings, exclude: Sequence[str | Path] = ()) -> Inventory:
    listing = find_files(paths, exclude, settings)
    keys, sizes, seen = list[str](), [], dict[str, int]()
    clients = [owner.client for owner in listing.owners]
    for path, client in zip(listing.files, clients, strict=True):
        digest, size = _digest(path) if store.lasting else (str(len(keys)), size_of(path))
        partitions = [part for part in Path(path).parent.parts if "=" in part] if "=" in path else ""
        key = f"{digest} {client!a} {partitions!a}"
        seen[key] = copy = seen.get(key, 0) + 1  # A copy is a file of its own, whose rows are accounted for.
        keys.append(f"{key} {copy}")
        sizes.append(size)
    missing = set(keys)
    stored = tuple(_take_stored(store, _parsed_with(store, settings), missing))
    todo = [entry for entry in zip(listing.files, clients, keys, sizes, strict=True) if entry[2] in missing]
    return Inventory(listing, keys, stored, tuple(_batches(todo, settings)))


def parse_batch(store: Store, batch: FileBatch) -> Artifact:
    key = content_key(batch.keys, _parsed_with(store, batch.settings))
    with PARSING:
        return _find_whole(store, key) or store.put(BATCH_STEP, key, _parse(store, batch))


def _parsed_with(store: Store, settings: InputSettings) -> str:
    return content_key(code_key(__name__), settings) if store.lasting else ""


def _digest(path: str) -> tuple[str, int]:
    """A file that cannot be read is known by its error, which parsing meets again and reports."""
    try:
        if (data := read_up_to(path, 1 << 20)) is None:
            return file_digest(Path(path)), Path(path).stat().st_size
    except OSError as error:
        return f"error-{error.errno}", 0
    return xxhash.xxh3_128_hexdigest(data), len(data)


def _take_stored(store: Store, parsed_with: str, missing: set[str]) -> Iterator[Artifact]:
    """The stored batches that hold some of the `missing` files, which are struck off."""
    offers = []
    for key in store.keys(BATCH_STEP):
        try:
            index = store.peek(BATCH_STEP, key).record(INDEX_FILE, BatchIndex)
        except (FileNotFoundError, NotADirectoryError, ValueError):
            continue
        if index.parsed_with == parsed_with and (held := missing.intersection(index.files)):
            offers.append((-len(held), len(index.files), key, held))
    for _, files, key, held in sorted(offers):
        if len(held & missing) >= MIN_REUSED_SHARE * files and (batch := _find_whole(store, key)):
            missing -= held
            yield batch


def _find_whole(store: Store, key: str) -> Artifact | None:
    batch = store.find(BATCH_STEP, key)
    parts = batch.record(INDEX_FILE, BatchIndex).parts if batch else []
    return batch if all(store.find(ROWS_STEP, part) for part in parts) else None


def _parse(store: Store, batch: FileBatch) -> Contents:
    from txscore_core.ingest.layout.transactions import parse_files  # A cached run loads no file readers.

    digests = {}

    def read(path: str, limit: int) -> bytes | None:
        if (data := read_up_to(path, limit)) is not None:
            digests[path] = xxhash.xxh3_128_hexdigest(data)
        return data

    file_notes, parts, waiting = [], list[str](), list[pl.DataFrame]()
    for rows, found in parse_files(batch.paths, batch.clients, batch.settings, read):
        if sum(frame.height for frame in waiting) >= PIECE_ROWS:
            parts.append(store_part(store, waiting))
            waiting = []
        file_notes.append(found)
        waiting.append(rows)
    for path, file_key in zip(batch.paths, batch.keys, strict=True) if store.lasting else ():
        if not file_key.startswith(digests.get(path) or _digest(path)[0]):
            raise InputError(f"{private(path)}: it changed while it was being read. Run the command again.")
    parts.append(store_part(store, waiting))
    index = BatchIndex(parsed_with=_parsed_with(store, batch.settings), files=list(batch.keys), parts=parts)
    return {INDEX_FILE: index, **FileNotes.joined(file_notes).contents()}


def _batches(files: Sequence[tuple[str, str | None, str, int]], settings: InputSettings) -> Iterator[FileBatch]:
    """Batches of about equal work. Parquet packs more rows into a byte."""
    weights = [size * (4 if path.endswith((".parquet", ".pq")) else 1) for path, *_, size in files]
    share = sum(weights) / max(1, math.ceil(sum(weights) / PIECE_BYTES))
    start, weight = 0, 0
    for end in range(1, len(files) + 1):
        weight += weights[end - 1]
        if weight >= share or end - start == BATCH_FILES or end == len(files):
            paths, clients, keys, _ = zip(*files[start:end], strict=True)
            yield FileBatch(paths, clients, keys, settings)
            start, weight = end, 0

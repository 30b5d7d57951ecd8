"""Ingest over the store, in three steps: plan, parse each batch of files, assemble.

A parsed batch does not depend on any other file, and lists the keys of its own. So a later run
takes from it the files that have not changed, and parses only the rest.
"""

import math
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import BoundedSemaphore

import polars as pl
import xxhash
from pydantic import BaseModel

from txscore_core.errors import InputError
from txscore_core.ingest.files import Listing, Paths, find_files, printable, read_up_to
from txscore_core.ingest.formats.table import PIECE_BYTES, PIECE_ROWS
from txscore_core.ingest.layout.conventions import Conventions
from txscore_core.ingest.ledger import stored as ledger
from txscore_core.ingest.ledger.assembly import settle
from txscore_core.ingest.ledger.clients import client_in_name
from txscore_core.ingest.ledger.row_counts import summarise
from txscore_core.ingest.ledger.rows import readable, tally
from txscore_core.ingest.ledger.stored import ROWS_STEP, Ledger, Sources, StoredRows, bucket_ranges, store_part
from txscore_core.ingest.notes import Findings
from txscore_core.ingest.summary import problems_error
from txscore_core.settings.input import InputSettings
from txscore_core.store import Artifact, Contents, Store, content_key, file_digest

BATCH_STEP, LEDGER_STEP = "ingest-batch", "ingest-ledger"
INDEX_FILE = "index.json"
BATCH_FILES = 5_000
SHARD_ROWS = 1_500_000
# Reusing a batch keeps all of its personal data from being pruned, so a sliver of one is parsed anew.
MIN_REUSED_SHARE = 0.1
# Each batch takes a few hundred megabytes, and Polars spreads it over the cores anyway.
PARSING = BoundedSemaphore(3)


@dataclass(frozen=True)
class Batch:
    paths: tuple[str, ...]
    keys: tuple[str, ...]
    size: int
    settings: InputSettings


@dataclass(frozen=True)
class Plan:
    listing: Listing
    keys: list[str]
    settings: InputSettings
    conventions: Conventions | None
    stored: tuple[Artifact, ...]
    batches: tuple[Batch, ...]

    @property
    def files(self) -> int:
        return len(self.keys)

    @property
    def reused_files(self) -> int:
        return self.files - sum(len(batch.keys) for batch in self.batches)


class Index(BaseModel):
    """What a parsed batch holds: its files' keys, in order, and the keys of its rows."""

    parsed_with: str
    files: list[str]
    parts: list[str]


def plan_ingest(
    store: Store,
    paths: Paths,
    settings: InputSettings,
    conventions: Conventions | None = None,
    *,
    exclude: Sequence[str | Path] = (),
) -> Plan:
    """Finds and hashes the files, and batches those that the store lacks.

    `conventions` are None in training, and the model's afterwards.
    """
    listing = find_files(paths, exclude)
    keys, sizes, seen = [], [], dict[str, int]()
    pattern = settings.id_pattern
    for path in listing.files:
        digest, size = _digest(path)
        key = f"{digest} {client_in_name(path, pattern)}"
        seen[key] = copy = seen.get(key, 0) + 1  # A copy is a file of its own, whose rows are accounted for.
        keys.append(f"{key} {copy}")
        sizes.append(size)
    missing = set(keys)
    stored = tuple(_take_stored(store, settings, missing))
    todo = [entry for entry in zip(listing.files, keys, sizes, strict=True) if entry[1] in missing]
    return Plan(listing, keys, settings, conventions, stored, tuple(_batches(todo, settings)))


def parse_batch(store: Store, batch: Batch) -> Artifact:
    key = content_key(BATCH_STEP, batch.keys, batch.settings)
    with PARSING:
        return _find_whole(store, key) or store.put(BATCH_STEP, key, _parse(store, batch))


def assemble(store: Store, plan: Plan, parts: Sequence[Artifact]) -> Ledger:
    """Settles the conventions and counts the rows. A bad file raises only if no file is good."""
    batches = sorted([*plan.stored, *parts], key=lambda batch: batch.key)
    digest = xxhash.xxh3_128_hexdigest("\n".join(sorted(plan.keys)).encode())
    names = xxhash.xxh3_128_hexdigest(
        os.fsencode("\0".join([*plan.listing.files, *plan.listing.passed_over, *plan.keys]))
    )
    inputs = (names, [batch.key for batch in batches], plan.settings, plan.conventions)
    artifact = store.cached(LEDGER_STEP, inputs, lambda: _assemble(store, plan, batches, digest))
    return Ledger(store.root, artifact, content_key(digest, plan.settings, plan.conventions))


def ingest(
    store: Store,
    paths: Paths,
    settings: InputSettings,
    conventions: Conventions | None = None,
    *,
    exclude: Sequence[str | Path] = (),
) -> Ledger:
    """The three steps in a row."""
    plan = plan_ingest(store, paths, settings, conventions, exclude=exclude)
    with ThreadPoolExecutor(2) as pool:
        return assemble(store, plan, list(pool.map(partial(parse_batch, store), plan.batches)))


def _digest(path: str) -> tuple[str, int]:
    data = read_up_to(path, 1 << 20)
    if data is None:
        return file_digest(Path(path)), Path(path).stat().st_size
    return xxhash.xxh3_128_hexdigest(data), len(data)


def _take_stored(store: Store, settings: InputSettings, missing: set[str]) -> Iterator[Artifact]:
    """The stored batches that hold some of the `missing` files, which are struck off."""
    parsed_with, offers = content_key(settings), []
    for key in store.keys(BATCH_STEP):
        try:  # Unchecked, because `find` would count as a use of every batch in the store.
            index = Index.model_validate_json((store.root / BATCH_STEP / key / INDEX_FILE).read_bytes())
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
    parts = batch.record(INDEX_FILE, Index).parts if batch else []
    return batch if all(store.find(ROWS_STEP, part) for part in parts) else None


def _parse(store: Store, batch: Batch) -> Contents:
    from txscore_core.ingest.layout.transactions import parse_files  # A cached run loads no file readers.

    digests = {}

    def read(path: str, limit: int) -> bytes | None:
        if (data := read_up_to(path, limit)) is not None:
            digests[path] = xxhash.xxh3_128_hexdigest(data)
        return data

    findings, parts, waiting = [], [], list[pl.DataFrame]()
    for rows, found in parse_files(batch.paths, batch.settings, read):
        if sum(frame.height for frame in waiting) >= PIECE_ROWS:
            parts.append(store_part(store, waiting))
            waiting = []
        findings.append(found)
        waiting.append(rows)
    for path, key in zip(batch.paths, batch.keys, strict=True):
        if not key.startswith(digests.get(path) or _digest(path)[0]):
            raise InputError(f"{printable(path)}: it changed while it was being read. Run the command again.")
    parts.append(store_part(store, waiting))
    index = Index(parsed_with=content_key(batch.settings), files=list(batch.keys), parts=parts)
    return {INDEX_FILE: index, **Findings.joined(findings).contents()}


def _batches(files: Sequence[tuple[str, str, int]], settings: InputSettings) -> Iterator[Batch]:
    """Batches of about equal work. Parquet packs more rows into a byte."""
    weights = [size * (4 if path.endswith((".parquet", ".pq")) else 1) for path, _, size in files]
    share = sum(weights) / max(1, math.ceil(sum(weights) / PIECE_BYTES))
    start, weight = 0, 0
    for end in range(1, len(files) + 1):
        weight += weights[end - 1]
        if weight >= share or end - start == BATCH_FILES or end == len(files):
            paths, keys, sizes = zip(*files[start:end], strict=True)
            yield Batch(paths, keys, sum(sizes), settings)
            start, weight = end, 0


def _assemble(store: Store, plan: Plan, batches: Sequence[Artifact], digest: str) -> Contents:
    path_of = dict(zip(plan.keys, plan.listing.files, strict=True))
    paths: list[str] = []
    stored, findings = [], []
    for batch in batches:
        index, offset = batch.record(INDEX_FILE, Index), len(paths)
        paths += [path_of.pop(key, "") for key in index.files]
        stale = [file for file, path in enumerate(paths[offset:]) if not path]
        stored.append(StoredRows(parts=index.parts, offset=offset, stale_files=stale))
        findings.append(Findings.load(batch).renumbered(offset, without=stale))
    found = Findings.joined(findings)
    shards = max(1, math.ceil(found.pieces["rows"].cast(pl.Int64).sum() / SHARD_ROWS))
    sources = Sources(batches=stored, shards=shards, has_copies=False)
    settled = settle(paths, found, sources.scan(store.root), plan.settings, plan.conventions)
    if not settled.layouts:
        raise problems_error(settled.damage.problems)
    tallies = [tally(readable(sources.scan(store.root, span), settled.reading)) for span in bucket_ranges(shards)]
    summary = summarise(paths, plan.listing.passed_over, found, settled, tallies, plan.settings, digest)
    return {
        ledger.LEDGER_FILE: sources.model_copy(update={"has_copies": any(one.copies for one in tallies)}),
        ledger.READING_FILE: settled.reading,
        ledger.SUMMARY_FILE: summary,
    }

"""Ingest in three steps: list the files, parse each batch of them, and assemble the ledger."""

import math
import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import polars as pl
from xxhash import xxh3_128_hexdigest

from txscore_core.ingest.batches import INDEX_FILE, BatchIndex, Inventory, list_files, parse_batch
from txscore_core.ingest.files import Paths
from txscore_core.ingest.layout.conventions import Conventions
from txscore_core.ingest.ledger import stored
from txscore_core.ingest.ledger.assembly import decide_reading
from txscore_core.ingest.ledger.clients import Owner
from txscore_core.ingest.ledger.row_counts import summarise
from txscore_core.ingest.ledger.sources import describe_files
from txscore_core.ingest.ledger.stored import Ledger, LedgerIndex, ParsedRows, StoredRows
from txscore_core.ingest.ledger.tally import Tally, tally_ledger
from txscore_core.ingest.notes import FileNotes
from txscore_core.ingest.own_outputs import ledgers_among_statements
from txscore_core.ingest.summary import problems_error
from txscore_core.keys import code_key, content_key
from txscore_core.runner import Pending, Runner, in_threads
from txscore_core.settings.input import InputSettings
from txscore_core.store import Artifact, Contents, Store

LEDGER_STEP = "assemble_ledger"
SHARD_ROWS = 1_500_000


def ingest(
    run: Runner,
    paths: Paths,
    settings: InputSettings,
    conventions: Conventions | None = None,
    *,
    exclude: Sequence[str | Path] = (),
    skip_bad_files: bool | None = None,
) -> Pending[Ledger]:
    """One stage. `conventions` are None in training, and the model's afterwards.

    `skip_bad_files` goes to `Ledger.check`. Without it, that call is the caller's to make.
    """
    inventory = run.submit(list_files, paths, settings, exclude)
    batches = enumerate(inventory.result().to_parse, start=1)
    parsed = [run.submit(parse_batch, batch, of=number, after=[inventory]) for number, batch in batches]
    ledger = run.submit(assemble_ledger, inventory, parsed, settings, conventions, skip_bad_files)
    run.wait("Reading files", [*parsed, ledger])
    return ledger


def read_ledger(
    paths: Paths,
    settings: InputSettings = InputSettings(),  # noqa: B008 (frozen)
    conventions: Conventions | None = None,
    *,
    exclude: Sequence[str | Path] = (),
) -> pl.DataFrame:
    """The LEDGER of files and folders, read in memory. Raises one InputError that lists every problem."""
    with in_threads() as run:
        ledger = ingest(run, paths, settings, conventions, exclude=exclude, skip_bad_files=False).result()
    return pl.concat(shard.read() for shard in ledger.shards)


def assemble_ledger(
    store: Store,
    files: Inventory,
    parsed: list[Artifact],
    settings: InputSettings,
    conventions: Conventions | None,
    skip_bad_files: bool | None,
) -> Ledger:
    """Decides how the rows are meant, and reconciles and counts them. A bad file raises only if no file is good."""
    batches = [*files.stored, *parsed]
    if store.lasting:
        batches.sort(key=lambda batch: batch.key)
    digest = xxh3_128_hexdigest("\n".join(sorted(files.keys)).encode())
    rows_key = content_key(store.lasting and code_key(__name__), digest, settings, conventions)
    names = xxh3_128_hexdigest(os.fsencode("\0".join([*files.listing.files, *files.listing.passed_over, *files.keys])))
    key = content_key(rows_key, names, batches)
    artifact = store.find(LEDGER_STEP, key)
    if not artifact or not artifact.record(stored.LEDGER_FILE, LedgerIndex).is_whole(store):
        artifact = store.put(LEDGER_STEP, key, _assemble(store, files, batches, settings, conventions, digest))
    ledger = Ledger(store, artifact, rows_key)
    if skip_bad_files is not None:
        ledger.check(skip_bad_files)
    return ledger


def _assemble(
    store: Store,
    files: Inventory,
    batches: Sequence[Artifact],
    settings: InputSettings,
    conventions: Conventions | None,
    digest: str,
    left_out: Collection[str] = (),
) -> Contents:
    path_of = {key: path for key, path in zip(files.keys, files.listing.files, strict=True) if path not in left_out}
    paths: list[str] = []
    rows, file_notes = [], []
    for batch in batches:
        index, offset = batch.record(INDEX_FILE, BatchIndex), len(paths)
        paths += [path_of.pop(key, "") for key in index.files]
        stale = [file for file, path in enumerate(paths[offset:]) if not path]
        rows.append(StoredRows(parts=index.parts, offset=offset, stale_files=stale))
        file_notes.append(FileNotes.load(batch).renumbered(offset, without=stale))
    found = FileNotes.joined(file_notes)
    if ledgers := ledgers_among_statements(paths, found.pieces, files.listing.named):
        return _assemble(store, files, batches, settings, conventions, digest, ledgers)
    shards = _shard_count(int(found.pieces["rows"].cast(pl.Int64).sum())) if store.lasting else 1
    parsed = ParsedRows(batches=rows, shards=shards).merged(store)
    owner_of = dict(zip(files.listing.files, files.listing.owners, strict=True))
    owners = [owner_of.get(path, Owner(None)) for path in paths]
    parts = [parsed.scan(store, span) for span in stored.spans(parsed.shards)]
    reading = decide_reading(paths, owners, found, parsed.scan(store), parts, settings, conventions)
    if not reading.layouts:
        raise problems_error(reading.unreadable.problems)
    layouts = {file: layout.columns_key for file, layout in reading.layouts.items()}

    def tallied(adds_up: Mapping[str, bool]) -> Tally:
        return tally_ledger(store, parsed, reading.corrections, describe_files(paths, layouts, adds_up))

    every_layout = dict.fromkeys(layouts.values(), True)
    tally = tallied(conventions.balances_add_up if conventions else every_layout)
    if conventions is None:
        conventions = reading.conventions.model_copy(update={"balances_add_up": tally.balances_add_up()})
        if not all(conventions.balances_add_up.values()):
            tally = tallied(every_layout | conventions.balances_add_up)
    unchecked = [file for file, layout in layouts.items() if not conventions.balances_add_up.get(layout, True)]
    passed_over = [*files.listing.passed_over, *left_out]
    return {
        stored.LEDGER_FILE: LedgerIndex(
            parsed=parsed, corrections=reading.corrections, unchecked_files=unchecked, combined=dict(tally.combined)
        ),
        stored.SUMMARY_FILE: summarise(paths, owners, passed_over, found, reading, tally, conventions, digest),
    }


def _shard_count(rows: int) -> int:
    """In pairs, so that a second core has work until the end. It does not depend on the machine, nor do results."""
    return 2 * math.ceil(rows / SHARD_ROWS / 2) if 3 * rows > SHARD_ROWS else 1

"""A stored ledger: references to parsed parts, and how to take their rows. Shards hold whole clients."""

import math
from collections.abc import Sequence
from uuid import uuid4

import polars as pl
import xxhash
from pydantic import BaseModel

from txscore_core.ingest.layout.conventions import Conventions, Corrections
from txscore_core.ingest.ledger.rows import ROWS, compact, ledger_columns, readable
from txscore_core.ingest.summary import IngestSummary, InputProblem, problems_error
from txscore_core.keys import content_key
from txscore_core.runner import side_by_side
from txscore_core.schema import LEDGER
from txscore_core.store import Artifact, Store, as_bytes

# Parts are sorted by bucket, so a shard reads its own range of each and nothing is shuffled.
BUCKETS = 1 << 15
HASH = pl.col("client_id").hash(seed=0)
BUCKET = (HASH % BUCKETS).cast(pl.UInt16).alias("bucket")
LEDGER_FILE, SUMMARY_FILE = "ledger.json", "summary.json"
ROWS_STEP, ROWS_FILE = "parsed_rows", "rows.parquet"
STORED = pl.Schema({**ROWS, "bucket": pl.UInt16()})
NO_ROWS = ROWS.to_frame()
# Every shard opens every part, so with more parts than this it is quicker to merge them first.
MOST_OPENED = 50


def store_part(store: Store, frames: Sequence[pl.DataFrame]) -> str:
    """Stores rows, and gives their key."""
    if not store.lasting:  # In memory there is one shard.
        return store.put(ROWS_STEP, uuid4().hex, {ROWS_FILE: pl.concat([NO_ROWS, *frames], how="diagonal")}).key
    data = as_bytes(by_bucket(pl.concat(frames, how="diagonal", rechunk=True)))
    return store.put(ROWS_STEP, xxhash.xxh3_128_hexdigest(data), {ROWS_FILE: data}).key


def by_bucket(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows with their `bucket`, sorted by it. Each client's come together, and keep their order."""
    from txscore_core.arrays import stable_order  # A cached run loads no NumPy.

    rows = rows.with_columns(BUCKET)
    keys = rows.select(pl.col("bucket").cast(pl.UInt32) * (1 << 16) + HASH // (1 << 48)).to_series()
    return rows[stable_order(keys.to_numpy())]


def spans(count: int) -> list[range]:
    """The buckets, in so many equal ranges."""
    return [range(BUCKETS * n // count, BUCKETS * (n + 1) // count) for n in range(count)]


class StoredRows(BaseModel):
    """The rows of some files. The run's number for a file is `offset` plus the stored one."""

    parts: list[str]
    offset: int = 0
    stale_files: list[int] = []
    is_merged: bool = False  # Then each part holds only its own one of the `spans`.

    def apart(self) -> list["StoredRows"]:
        """In pieces of which a shard opens about one part each."""
        return [self] if self.is_merged else [self.model_copy(update={"parts": [part]}) for part in self.parts]

    def scan(self, store: Store, buckets: range) -> pl.LazyFrame:
        held = zip(self.parts, spans(len(self.parts)), strict=True)
        keys = [key for key, own in held if not self.is_merged or _overlap(own, buckets)]
        parts = [store.peek(ROWS_STEP, key) for key in keys]
        if store.lasting:
            paths = [part.folder / ROWS_FILE for part in parts]
            rows = pl.scan_parquet(paths, glob=False, hive_partitioning=False, schema=STORED, missing_columns="insert")
        else:
            rows = pl.concat(part.scan(ROWS_FILE) for part in parts)
        if len(buckets) < BUCKETS:
            rows = rows.filter(within(pl.col("bucket"), buckets))
        if self.stale_files:
            rows = rows.filter(~pl.col("file").is_in(self.stale_files))
        return rows.with_columns(pl.col("file") + self.offset) if self.offset else rows


class ParsedRows(BaseModel):
    batches: list[StoredRows]
    shards: int

    def scan(self, store: Store, buckets: range = range(BUCKETS)) -> pl.LazyFrame:
        return pl.concat(batch.scan(store, buckets) for batch in self.batches)

    def merged(self, store: Store) -> "ParsedRows":
        """The same rows, in parts of which a shard opens few, so that time per row does not grow with the rows."""
        pieces = [piece for batch in self.batches for piece in batch.apart()]
        if len(pieces) <= MOST_OPENED or self.shards <= MOST_OPENED // 2:
            return self
        width = min(MOST_OPENED, math.isqrt(len(pieces)) + 1)
        groups = [_merge(store, pieces[first : first + width]) for first in range(0, len(pieces), width)]
        return ParsedRows(batches=groups, shards=self.shards).merged(store)


def _merge(store: Store, pieces: Sequence[StoredRows]) -> StoredRows:
    def part(buckets: range) -> str:
        rows = pl.concat(piece.scan(store, buckets) for piece in pieces).collect(engine="in-memory")
        return store_part(store, [compact(rows)])

    return StoredRows(parts=side_by_side(part, spans(sum(len(piece.parts) for piece in pieces))), is_merged=True)


def _overlap(some: range, others: range) -> bool:
    return some.start < others.stop and others.start < some.stop


class LedgerIndex(BaseModel):
    """Most clients' parsed rows are their ledger. `combined` has, by shard, the key of the others' ledger."""

    parsed: ParsedRows
    corrections: Corrections
    unchecked_files: list[int]
    combined: dict[int, str]

    def is_whole(self, store: Store) -> bool:
        merged = (part for batch in self.parsed.batches if batch.is_merged for part in batch.parts)
        return all(store.find(ROWS_STEP, part) for part in [*merged, *self.combined.values()])


def within(bucket: pl.Expr, buckets: range) -> pl.Expr:
    return bucket.is_between(buckets.start, buckets.stop - 1)


class Shard:
    """Some of the clients, with all their rows. Not a dataclass, so that only its key enters other keys."""

    def __init__(self, store: Store, ledger: Artifact, number: int, buckets: range, key: str) -> None:
        self._store, self._ledger, self._number, self._buckets = store, ledger, number, buckets
        self.key = key

    def read(self) -> pl.DataFrame:
        """The LEDGER, in no promised order."""
        index = self._ledger.record(LEDGER_FILE, LedgerIndex)
        rows = readable(index.parsed.scan(self._store, self._buckets), index.corrections)
        rows = rows.with_columns(
            unreconciled=pl.lit(None, pl.String),
            unobserved_days=pl.lit(None, pl.Int32),
            checked=pl.col("balance").is_not_null() & ~pl.col("file").is_in(index.unchecked_files),
        )
        if not (part := index.combined.get(self._number)):
            return rows.select(ledger_columns()).collect(engine="in-memory")
        combined = self._store.peek(ROWS_STEP, part).frame(ROWS_FILE).select(*LEDGER)
        others = ~pl.col("client_id").is_in(combined["client_id"].unique().implode()) & pl.col("stated").is_null()
        return pl.concat([rows.filter(others).select(ledger_columns()).collect(engine="in-memory"), combined])

    def holds(self, bucket: pl.Expr = BUCKET) -> pl.Expr:
        """Whether each `client_id` belongs here, with rows or without."""
        return within(bucket, self._buckets)


class Ledger:
    """A small reference. Its `key` follows the rows alone, not the paths or what the store held."""

    def __init__(self, store: Store, artifact: Artifact, key: str) -> None:
        self.key = key
        self.reused = artifact.reused
        self.summary = artifact.record(SUMMARY_FILE, IngestSummary)
        self.conventions: Conventions = self.summary.conventions
        index = artifact.record(LEDGER_FILE, LedgerIndex)
        self.unreadable = tuple(index.corrections.unreadable_clients)
        self.shards = tuple(
            Shard(store, artifact, number, span, content_key(key, span.start, span.stop))
            for number, span in enumerate(spans(index.parsed.shards))
        )

    def problems_of(self, client: str) -> list[InputProblem]:
        """Why a client is unreadable. Empty where their bad row is not among the examples that were kept."""
        return [problem for problem in self.summary.problems if client in problem.clients]

    def check(self, skip_bad_files: bool) -> None:
        """Raises unless every file was read, or the bad ones' clients are known and may be left out."""
        problems = self.summary.problems
        if not skip_bad_files and problems:
            raise problems_error(problems)
        if not all(problem.clients_known for problem in problems):
            unknown = ", ".join(problem.file for problem in problems[:200] if not problem.clients_known)
            advice = f"Any client may have rows in {unknown or 'a file that did not open'}: mend or remove it."
            raise problems_error(problems, advice)

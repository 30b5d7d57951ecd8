"""A stored ledger: references to parsed parts, and how to take their rows. Shards hold whole clients."""

from collections.abc import Iterator, Sequence
from uuid import uuid4

import polars as pl
import xxhash
from polars.io.plugins import register_io_source
from pydantic import BaseModel

from txscore_core.ingest.layout.conventions import Conventions, Corrections
from txscore_core.ingest.ledger.rows import ROWS, ledger_columns, readable
from txscore_core.ingest.summary import IngestSummary, InputProblem, problems_error
from txscore_core.keys import content_key
from txscore_core.schema import LEDGER
from txscore_core.store import Artifact, Store, as_bytes

# Parts are sorted by bucket, so a shard reads its own range of each and nothing is shuffled.
BUCKETS = 1 << 15
BUCKET = (pl.col("client_id").hash(seed=0) % BUCKETS).cast(pl.UInt16).alias("bucket")
LEDGER_FILE, SUMMARY_FILE = "ledger.json", "summary.json"
ROWS_STEP, ROWS_FILE = "parsed_rows", "rows.parquet"
STORED = pl.Schema({**ROWS, "bucket": pl.UInt16()})
NO_ROWS = ROWS.to_frame()
WIDEST_SPAN, SHARDS_PER_WIDENING = 4, 30


def store_part(store: Store, frames: Sequence[pl.DataFrame]) -> str:
    """Stores rows, and gives their key."""
    if not store.lasting:  # In memory there is one shard.
        return store.put(ROWS_STEP, uuid4().hex, {ROWS_FILE: pl.concat([NO_ROWS, *frames], how="diagonal")}).key
    rows = pl.concat(frames, how="diagonal").with_columns(BUCKET)
    data = as_bytes(rows[rows["bucket"].to_numpy().argsort(kind="stable")])  # NumPy's radix sort is the quicker.
    return store.put(ROWS_STEP, xxhash.xxh3_128_hexdigest(data), {ROWS_FILE: data}).key


class StoredRows(BaseModel):
    """The rows of one batch of files. The run's number for a file is `offset` plus the batch's."""

    parts: list[str]
    offset: int
    stale_files: list[int]

    def scan(self, store: Store, buckets: range) -> pl.LazyFrame:
        parts = [store.peek(ROWS_STEP, part) for part in self.parts]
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

    def spans(self) -> list[range]:
        """The buckets of each shard."""
        return [range(BUCKETS * n // self.shards, BUCKETS * (n + 1) // self.shards) for n in range(self.shards)]

    def wide_spans(self) -> list[range]:
        """For passes over a few columns. Each opens every part, so with many parts they take several shards at once."""
        spans, width = self.spans(), min(WIDEST_SPAN, 1 + self.shards // SHARDS_PER_WIDENING)
        return [range(spans[n].start, spans[n : n + width][-1].stop) for n in range(0, self.shards, width)]


class LedgerIndex(BaseModel):
    """Most clients' parsed rows are their ledger. `combined` has, by shard, the key of the others' ledger."""

    parsed: ParsedRows
    corrections: Corrections
    unchecked_files: list[int]
    combined: dict[int, str]

    def is_whole(self, store: Store) -> bool:
        return all(store.find(ROWS_STEP, part) for part in self.combined.values())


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

    def select(self, applications: pl.DataFrame) -> pl.DataFrame:
        """The applications whose clients belong here, whether or not they have rows."""
        return applications.filter(within(BUCKET, self._buckets))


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
            for number, span in enumerate(index.parsed.spans())
        )

    def scan(self) -> pl.LazyFrame:
        """The whole LEDGER, a shard at a time. Each client's rows are together, in one fixed order."""

        def shards(columns: list[str] | None, keep: pl.Expr | None, *_: int | None) -> Iterator[pl.DataFrame]:
            for shard in self.shards:
                rows = shard.read().sort(pl.all())
                yield (rows if keep is None else rows.filter(keep)).select(columns or pl.all())

        return register_io_source(shards, schema=LEDGER)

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

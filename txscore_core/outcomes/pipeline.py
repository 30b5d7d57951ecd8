"""The step that reads the targets or applications file."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from txscore_core.ingest.ledger.stored import BUCKET, Shard
from txscore_core.keys import InputFile
from txscore_core.runner import Runner, Stored
from txscore_core.settings import InputSettings
from txscore_core.store import Artifact, Contents, step

APPLICATIONS_FILE, DIGEST_FILE = "applications.parquet", "digest.txt"
BY_BUCKET_FILE = "by_bucket.parquet"  # The same rows, in the order in which a shard can read its own alone.
Use = Sequence[str] | Mapping[str, str]


def applications_from(
    run: Runner,
    path: Path,
    settings: InputSettings,
    *,
    labelled: bool,
    use: Use = (),
    audit: Sequence[str] = (),
    numbers: Mapping[str, str] | None = None,
) -> Stored:
    applications = run.submit(read_applications, InputFile(path), settings, labelled, use, audit, numbers)
    applications.result()  # A mistake here should not wait for the transactions.
    return applications


@step
def read_applications(
    file: InputFile,
    settings: InputSettings,
    labelled: bool,
    use: Use,
    audit: Sequence[str],
    numbers: Mapping[str, str] | None,
) -> Contents:
    from txscore_core.outcomes.applications import read_applications

    with file.reading() as path:
        table = read_applications(path, settings, labelled=labelled, use=use, audit=audit, numbers=numbers)
    by_bucket = table.with_columns(BUCKET).sort("bucket")
    return {APPLICATIONS_FILE: table, BY_BUCKET_FILE: by_bucket, DIGEST_FILE: file.key}


def applications_of(shard: Shard, applications: Artifact) -> pl.DataFrame:
    """Those whose clients belong to the shard, whether or not they have rows."""
    own = applications.scan(BY_BUCKET_FILE).filter(shard.holds(pl.col("bucket")))
    return own.drop("bucket").sort("application").collect(engine="in-memory")

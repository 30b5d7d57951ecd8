"""Tasks that turn files into a ledger and applications."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal

from txscore_core.errors import InputError
from txscore_core.ingest import pipeline as steps
from txscore_core.ingest.layout.conventions import Conventions
from txscore_core.ingest.ledger.stored import Ledger
from txscore_core.ingest.pipeline import Batch, Plan
from txscore_core.settings import InputSettings
from txscore_core.store import Artifact, Contents, Store, file_digest
from txscore_tasks.step import step

APPLICATIONS_FILE = "applications.parquet"
DIGEST_FILE = "digest.txt"


@step
def find_files(
    store: Store,
    paths: list[Path],
    settings: InputSettings,
    conventions: Conventions | None,
    exclude: list[Path],
) -> Plan:
    return steps.plan_ingest(store, paths, settings, conventions, exclude=exclude)


@step
def parse_files(store: Store, batch: Batch) -> Artifact:
    return steps.parse_batch(store, batch)


@step
def assemble_ledger(store: Store, plan: Plan, parts: list[Artifact], skip_bad_files: bool) -> Ledger:
    ledger = steps.assemble(store, plan, parts)
    ledger.check(skip_bad_files)
    return ledger


@step
def read_applications(
    store: Store,
    path: Path,
    settings: InputSettings,
    labelled: bool,
    use: Sequence[str] | Mapping[str, Literal["number", "text"]],
    audit: Sequence[str],
) -> Artifact:
    def read(digest: str) -> Contents:
        from txscore_core.outcomes.applications import read_applications

        table = read_applications(path, settings, labelled=labelled, use=use, audit=audit)
        return {APPLICATIONS_FILE: table, DIGEST_FILE: digest}

    return cached_from_file(store, "applications", path, [settings, labelled, use, audit], read)


def cached_from_file(store: Store, name: str, path: Path, inputs: object, read: Callable[[str], Contents]) -> Artifact:
    """A step's result, keyed by one file's content. `read` is given that content's digest."""
    if not path.is_file():
        raise InputError(f"{path}: no such file.")
    digest = file_digest(path)

    def compute() -> Contents:
        contents = read(digest)
        if file_digest(path) != digest:  # The result would be stored under the earlier content's key.
            raise InputError(f"{path}: it changed while it was being read. Run the command again.")
        return contents

    return store.cached(name, [digest, inputs], compute)

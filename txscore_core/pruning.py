"""Show and prune the store without harming a run in progress.

Each run holds a lease, and the store stamps an artifact whenever it is used. Pruning spares
everything stamped since the oldest live lease began.
"""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout

from txscore_core.store import LOCKS, UNFINISHED, DiskStore

DAY = 86_400
# File times come from a coarser clock than `time.time`.
CLOCK_SLACK_SECONDS = 2


@dataclass(frozen=True)
class Usage:
    step: str
    artifacts: int
    bytes: int
    oldest_days: float


@contextmanager
def in_use(store: DiskStore, max_age_days: float) -> Iterator[DiskStore]:
    """Lease the store for a run, and prune it afterwards. The system frees the lease if the process dies."""
    held = FileLock(store.folder(LOCKS) / f"{int(time.time())}-{uuid4().hex}.lease")
    with store.lock():
        held.acquire()
    try:
        yield store
    finally:
        held.release()
        prune(store, max_age_days)


def usage(store: DiskStore) -> list[Usage]:
    steps = []
    for step in _steps(store):
        with store.lock():
            if stamps := [artifact.stat().st_mtime for artifact in step.iterdir()]:
                size = sum(file.stat().st_size for file in step.glob("*/*"))
                steps.append(Usage(step.name, len(stamps), size, (time.time() - min(stamps)) / DAY))
    return steps


def prune(store: DiskStore, max_age_days: float) -> int:
    """Delete the artifacts unused for `max_age_days`, and what killed runs left. Returns how many artifacts."""
    with store.lock():
        in_use_since = min(_live_lease_starts(store), default=time.time())
        cutoff = min(in_use_since, time.time() - max_age_days * DAY)
        stale = [artifact for step in _steps(store) for artifact in _older(step, cutoff)]
        for folder in [*stale, *_older(store.folder(UNFINISHED), in_use_since)]:
            shutil.rmtree(folder)
    return len(stale)


def _steps(store: DiskStore) -> list[Path]:
    return sorted(step for step in store.root.glob("*/") if step.name not in (LOCKS, UNFINISHED))


def _older(folder: Path, cutoff: float) -> Iterator[Path]:
    for entry in folder.glob("*/"):
        with suppress(FileNotFoundError):  # A live run has just finished this draft.
            if entry.stat().st_mtime < cutoff:
                yield entry


def _live_lease_starts(store: DiskStore) -> Iterator[float]:
    for path in list(store.folder(LOCKS).glob("*.lease")):
        try:
            with FileLock(path, blocking=False):
                pass
            path.unlink(missing_ok=True)
        except Timeout:
            yield int(path.name.partition("-")[0]) - CLOCK_SLACK_SECONDS

"""The runner that a flow's body is given: the store, somewhere to run steps, and a display of progress."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from txscore_core.pruning import in_use
from txscore_core.runner import Runner
from txscore_core.settings import Settings
from txscore_core.store import DiskStore, MemoryStore
from txscore_flows import runs
from txscore_flows.environment import STORE_FOLDER
from txscore_flows.progress import RunProgress
from txscore_tasks.local import in_this_process

FEW_FILES, FEW_BYTES = 50, 2**20


@contextmanager
def running(settings: Settings, stages: int, reading: Sequence[Path] = ()) -> Iterator[Runner]:
    """The body of a flow, which calls `wait` `stages` times. A quick flow says which paths it is `reading`."""
    with ExitStack() as stack:
        store = stack.enter_context(in_use(DiskStore(STORE_FOLDER), settings.cache.max_age_days))
        runs.prune(settings.cache.max_age_days)
        progress = RunProgress(stages, lambda percent, title: run.show_progress(percent, title))
        if runs.current_run.get():
            from txscore_tasks.runner import in_prefect

            # Workers are chosen here, not in the flow's declaration, so that a deployment's settings choose them too.
            run: Any = stack.enter_context(in_prefect(settings.compute.dask, store, progress.stage))
        else:
            run = stack.enter_context(in_this_process(MemoryStore() if _is_little(reading) else store, progress.stage))
        yield run
        run.show_progress(100, "Finished")


def _is_little(paths: Sequence[Path]) -> bool:
    """Whether the files are read again sooner than their results are stored, as one applicant's are."""
    try:
        files = [*islice((file for path in paths for file in (path.iterdir() if path.is_dir() else [path])), FEW_FILES)]
        few = 0 < len(files) < FEW_FILES and all(file.is_file() for file in files)
        return few and sum(file.stat().st_size for file in files) < FEW_BYTES
    except OSError:  # Reading will name it.
        return False

"""The runner that a flow's body is given: the store, somewhere to run steps, and a display of progress."""

from collections.abc import Iterator
from contextlib import contextmanager

from prefect.settings import get_current_settings

from txscore_core.pruning import in_use
from txscore_core.runner import Runner
from txscore_core.settings import Settings
from txscore_core.store import DiskStore
from txscore_flows import runs
from txscore_flows.environment import STORE_FOLDER
from txscore_flows.progress import RunProgress
from txscore_flows.server import is_temporary
from txscore_tasks.runner import PrefectRunner
from txscore_tasks.workers import workers


@contextmanager
def running(settings: Settings, stages: int) -> Iterator[Runner]:
    """The body of a flow, which calls `wait` `stages` times."""
    runs.prune(settings.cache.max_age_days)
    # Workers are chosen here, not in the flow's declaration, so that a deployment's settings choose them too.
    with (
        in_use(DiskStore(STORE_FOLDER), settings.cache.max_age_days) as store,
        workers(settings.compute.dask) as pool,
        RunProgress(stages) as progress,
    ):
        yield (run := PrefectRunner(pool, store, progress.stage))
        if settings.compute.dask or is_temporary(get_current_settings().api.url):
            run.wait_until_recorded()

"""What we keep of each run beside Prefect's database: a lock while it lives, and its summary in full."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import asdict, dataclass, field
from typing import Self
from uuid import UUID

from filelock import FileLock, Timeout

from txscore_flows.environment import RUNS_FOLDER
from txscore_flows.server.own import Server, write_private

UNFINISHED = ["PENDING", "RUNNING", "CANCELLING"]
KILLED = {"state": {"type": "CRASHED", "message": "Its process was killed. Run it again to resume."}, "force": True}

current_run: ContextVar[UUID | None] = ContextVar("current_run", default=None)


@dataclass(frozen=True)
class RunPage:
    """The top of a run's page in our dashboard. Unlike Prefect's records, it may name files and quote cells."""

    heading: str
    text: str
    files: list[str] = field(default_factory=list)
    done: bool = False

    def write(self, run: UUID) -> None:
        with suppress(OSError):  # The home may be full, and saying so matters more.
            write_private(RUNS_FOLDER / f"{run}.json", json.dumps(asdict(self)))

    @classmethod
    def read(cls, run: UUID) -> Self | None:
        file = RUNS_FOLDER / f"{run}.json"
        return cls(**json.loads(file.read_text())) if file.exists() else None


@contextmanager
def alive(run: UUID) -> Iterator[None]:
    """If the process is killed, the system frees the lock and the mark stays."""
    mark = RUNS_FOLDER / f"{run}.running"
    with FileLock(mark.with_suffix(".lock")):
        mark.touch()
        mark.with_suffix(".json").unlink(missing_ok=True)  # The dashboard's Retry keeps the id.
        token = current_run.set(run)
        try:
            yield
        finally:
            current_run.reset(token)
            mark.unlink(missing_ok=True)
    mark.with_suffix(".lock").unlink(missing_ok=True)


def end_killed_runs(server: Server) -> None:
    """Show them and their tasks as Crashed. A run that another server recorded is left for that one."""
    for mark in RUNS_FOLDER.glob("*.running"):
        with suppress(Timeout), FileLock(mark.with_suffix(".lock"), blocking=False), server.client() as api:
            found = api.get(f"flow_runs/{mark.stem}")
            if not (found.is_success and mark.exists()):
                continue
            if found.json()["state_type"] in UNFINISHED:
                api.post(f"flow_runs/{mark.stem}/set_state", json=KILLED).raise_for_status()
            unfinished = {"flow_run_id": {"any_": [mark.stem]}, "state": {"type": {"any_": UNFINISHED}}}
            for task in api.post("task_runs/filter", json={"task_runs": unfinished}).json():
                api.post(f"task_runs/{task['id']}/set_state", json=KILLED)
            mark.unlink()


def prune(max_age_days: float) -> None:
    """Summaries are personal data, so they go when the store's results do."""
    running = {mark.stem for mark in RUNS_FOLDER.glob("*.running")}
    for file in RUNS_FOLDER.glob("*.*"):
        with suppress(FileNotFoundError):
            if file.stem not in running and file.stat().st_mtime < time.time() - max_age_days * 86_400:
                file.unlink()

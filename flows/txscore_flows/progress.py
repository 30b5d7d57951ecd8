"""One run's progress, in the terminal and as an artifact in the dashboard."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Self, cast
from uuid import UUID

from prefect.artifacts import create_progress_artifact, update_progress_artifact
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

SECONDS_BETWEEN_UPDATES = 2


class RunProgress:
    def __init__(self, stages: int) -> None:
        self._stages = stages
        self._finished = 0.0
        self._console = Console(stderr=True)
        self._artifact = cast(UUID, create_progress_artifact(0.0, key="progress", description="Started"))
        self._updated = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error is None:
            update_progress_artifact(self._artifact, 100.0, description="Finished")

    @contextmanager
    def stage(self, title: str, tasks: int) -> Iterator[Callable[[], None]]:
        """Yields what to call as each task ends. Where no terminal is attached, a stage is one line."""
        columns = (
            TextColumn("{task.description:<32}"),
            BarColumn(24),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
        )
        with Progress(*columns, console=self._console, refresh_per_second=2, disable=not tasks) as display:
            bar = display.add_task(title, total=tasks)

            def advance() -> None:
                display.advance(bar)
                self._finished += 1 / tasks
                if time.monotonic() - self._updated > SECONDS_BETWEEN_UPDATES:
                    percent = min(99, round(100 * self._finished / self._stages))
                    update_progress_artifact(self._artifact, percent, description=title)
                    self._updated = time.monotonic()

            yield advance

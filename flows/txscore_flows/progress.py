"""One run's progress, in the terminal and, as a percentage, for whatever records the run."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

SECONDS_BETWEEN_REPORTS = 2


class RunProgress:
    def __init__(self, stages: int, report: Callable[[int, str], None]) -> None:
        self._stages, self._report = stages, report
        self._finished, self._reported = 0.0, time.monotonic()

    @contextmanager
    def stage(self, title: str, steps: int) -> Iterator[Callable[[], None]]:
        """Yields what to call as each step ends. Where no terminal is attached, a stage is one line."""
        label = title.ljust(20 * sys.stderr.isatty())
        with click.progressbar(length=steps, label=label, show_pos=True, show_eta=False, file=sys.stderr) as bar:

            def advance() -> None:
                bar.update(1)
                self._finished += 1 / steps
                if time.monotonic() - self._reported > SECONDS_BETWEEN_REPORTS:
                    self._report(min(99, round(100 * self._finished / self._stages)), title)
                    self._reported = time.monotonic()

            yield advance

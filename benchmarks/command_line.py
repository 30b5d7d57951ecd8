"""Runs the real `txscore` command in a home of its own, for the benchmarks that time whole commands."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from compileall import compile_dir
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from subprocess import PIPE, Popen

from benchmarks import measure
from benchmarks.inputs import DATA

TXSCORE = Path(sys.executable).with_name("txscore")
# Prefect's database and JAX's compiled code stay between benchmarks, as they do between a user's runs.
HOME = DATA / "home"
ENV = {"TXSCORE_HOME": str(HOME), "PREFECT_HOME": str(HOME / "prefect"), "DO_NOT_TRACK": "1"}


def empty_store() -> None:
    shutil.rmtree(HOME / "store", ignore_errors=True)


class CommandLine:
    def __init__(self, scratch: Path) -> None:
        self._outputs = (scratch / f"out{number}" for number in count())
        self.out = scratch

    def cold(self, *arguments: object, suffix: str = "") -> measure.Run:
        """With an empty store."""
        empty_store()
        return self.warm(*arguments, suffix=suffix)

    def warm(self, *arguments: object, suffix: str = "") -> measure.Run:
        """With the store as it is. Writes to a new path, which is then `self.out`."""
        self.out = next(self._outputs).with_suffix(suffix)
        return measure.run(TXSCORE, *arguments, "--out", self.out, env=ENV)


@contextmanager
def command_line() -> Iterator[CommandLine]:
    """With txscore compiled to bytecode, as pip leaves it and the peers' libraries."""
    for package in ("txscore_core", "txscore_tasks", "txscore_flows"):
        compile_dir(find_spec(package).submodule_search_locations[0], quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        yield CommandLine(Path(scratch))
    empty_store()


@contextmanager
def served(port: int = 4299) -> Iterator[str]:
    """While `txscore serve` runs, commands use its server and start none of their own. Yields its API."""
    with Popen([TXSCORE, "serve", "--port", str(port)], env=measure.environment(ENV), stdout=PIPE) as serving:
        try:
            assert serving.stdout.readline().startswith(b"Dashboard")
            yield f"http://127.0.0.1:{port}/api"
        finally:
            serving.terminate()
            serving.communicate()


def training(folder: Path) -> tuple[object, ...]:
    return "train", folder / "transactions", "--targets", next(folder.glob("targets.*"))

"""Timing and printing that every benchmark shares. Imports nothing outside the standard library."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

# Peers have an environment of their own, which `benchmarks/peers/requirements.txt` describes.
PEER_PYTHON = os.environ.get("TXSCORE_PEER_PYTHON", ".venv-peers/bin/python")
PEERS = Path(__file__).parent / "peers"


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_gb: float
    output: str


def environment(variables: Mapping[str, str] | None) -> dict[str, str]:
    """As in a shell: importing Polars sets this variable, which would replace a command's own choice."""
    return {name: value for name, value in os.environ.items() if name != "_RJEM_MALLOC_CONF"} | dict(variables or {})


def run(*command: object, env: Mapping[str, str] | None = None) -> Run:
    """Wall time, peak memory of the largest process, and standard output of one command."""
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, env=environment(env))
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args, output.read())
        return Run(seconds, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6), output.read())


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    def once() -> float:
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return min(once() for _ in range(repeats))


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """A Markdown table, ready for the benchmark page."""
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row), "|")
    print(flush=True)

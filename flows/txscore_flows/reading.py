"""How flows read transaction files, and tell of it."""

from pathlib import Path

from txscore_core.ingest.ledger.stored import Ledger
from txscore_core.ingest.pipeline import ingest
from txscore_core.ingest.summary import problems_error
from txscore_core.runner import Pending, Runner
from txscore_core.settings import InputSettings
from txscore_flows.environment import HOME
from txscore_tasks.privacy import without_values


def read_ledger(
    run: Runner, paths: list[Path], settings: InputSettings, exclude: list[Path], skip_bad_files: bool
) -> Pending[Ledger]:
    """One stage. `exclude` names the run's other files, which may lie among the transactions."""
    ledger = ingest(run, paths, settings, exclude=[HOME, *exclude], skip_bad_files=skip_bad_files)
    publish_reading(run, ledger.result())
    return ledger


def publish_reading(run: Runner, ledger: Ledger) -> None:
    lines = describe(ledger, with_values=False)
    code_block = "\n".join(f"    {line}" for line in lines)  # In which file and column names stay text.
    run.publish("ingest-summary", "How the files were read", code_block)


def describe(ledger: Ledger, *, with_values: bool = True) -> list[str]:
    """How the files were read, and what is wrong with those that were left out."""
    problems = [str(problems_error(ledger.summary.problems))] if ledger.summary.problems else []
    shown = problems if with_values else map(without_values, problems)
    return [*"\n".join([*ledger.summary.lines(), *shown]).splitlines(), ""]

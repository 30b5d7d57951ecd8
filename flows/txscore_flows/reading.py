"""How flows read transaction files, and tell of it."""

from pathlib import Path

from txscore_core.errors import worded
from txscore_core.ingest.ledger.stored import Ledger
from txscore_core.ingest.pipeline import ingest
from txscore_core.ingest.summary import problems_error
from txscore_core.runner import Pending, Runner
from txscore_core.settings import InputSettings
from txscore_flows.environment import HOME


def read_ledger(
    run: Runner, paths: list[Path], settings: InputSettings, exclude: list[Path], skip_bad_files: bool
) -> Pending[Ledger]:
    """One stage. `exclude` names the run's other files, which may lie among the transactions."""
    ledger = ingest(run, paths, settings, exclude=[HOME, *exclude], skip_bad_files=skip_bad_files)
    publish_reading(run, ledger.result())
    return ledger


def publish_reading(run: Runner, ledger: Ledger) -> None:
    lines = worded("\n".join(describe(ledger)), withhold=True).splitlines()
    code_block = "\n".join(f"    {line}" for line in lines)  # In which file and column names stay text.
    run.publish("ingest-summary", "How the files were read", code_block)


def describe(ledger: Ledger) -> list[str]:
    """How the files were read, and what is wrong with those that were left out."""
    problems = [problems_error(ledger.summary.problems).text] if ledger.summary.problems else []
    return [*"\n".join([*ledger.summary.lines(), *problems]).split("\n"), ""]

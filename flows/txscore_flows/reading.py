"""The stages that every flow starts with: files to ledger."""

from collections.abc import Iterable
from pathlib import Path

from prefect.artifacts import create_markdown_artifact
from prefect.futures import PrefectFuture
from txscore_core.ingest.conventions import Conventions
from txscore_core.ingest.ledger import Ledger

from txscore_core.settings import InputSettings
from txscore_flows.run import Run
from txscore_tasks import ledger as tasks


def read_ledger(
    run: Run,
    paths: list[Path],
    settings: InputSettings,
    *,
    exclude: Iterable[Path | None],
    skip_bad_files: bool = False,
    conventions: Conventions | None = None,
) -> PrefectFuture[Ledger]:
    """One stage. `exclude` names the run's other files, which may lie among the transactions."""
    plan = run.submit(tasks.find_files, paths, settings, conventions, [path for path in exclude if path])
    batches = enumerate(plan.result().batches, start=1)
    parts = [
        run.submit(tasks.parse_files, batch, of=f"batch {number}", after=[plan]) for number, batch in batches
    ]
    ledger = run.submit(tasks.assemble_ledger, plan, parts, skip_bad_files)
    run.wait("Reading files", [*parts, ledger])
    # Indented lines are a code block, in which users' file and column names stay text.
    lines = "\n".join(ledger.result().summary.lines()).splitlines()
    create_markdown_artifact(
        "\n".join(f"    {line}" for line in lines), "ingest-summary", "How the files were read"
    )
    return ledger

"""The stages that flows start with: files to ledger, and ledger to features."""

from collections.abc import Iterable
from pathlib import Path

from prefect.artifacts import create_markdown_artifact
from prefect.futures import PrefectFuture

from txscore_core.ingest.layout.conventions import Conventions
from txscore_core.ingest.ledger.stored import Ledger
from txscore_core.ingest.summary import problems_error
from txscore_core.settings import FeatureSettings, InputSettings
from txscore_flows.environment import HOME
from txscore_flows.run import Run, Stored
from txscore_tasks import features
from txscore_tasks import ledger as tasks
from txscore_tasks.privacy import without_values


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
    plan = run.submit(tasks.find_files, paths, settings, conventions, [HOME, *filter(None, exclude)])
    batches = enumerate(plan.result().batches, start=1)
    parts = [run.submit(tasks.parse_files, batch, of=f"batch {number}", after=[plan]) for number, batch in batches]
    ledger = run.submit(tasks.assemble_ledger, plan, parts, skip_bad_files)
    run.wait("Reading files", [*parts, ledger])
    lines = describe(ledger.result(), with_values=False)
    code_block = "\n".join(f"    {line}" for line in lines)  # In which file and column names stay text.
    create_markdown_artifact(code_block, "ingest-summary", "How the files were read")
    return ledger


def describe(ledger: Ledger, *, with_values: bool = True) -> list[str]:
    """How the files were read, and what is wrong with those that were left out."""
    problems = [str(problems_error(ledger.summary.problems))] if ledger.summary.problems else []
    shown = problems if with_values else map(without_values, problems)
    return [*"\n".join([*ledger.summary.lines(), *shown]).splitlines(), ""]


def build_features(
    run: Run, ledger: PrefectFuture[Ledger], applications: Stored | None, settings: FeatureSettings
) -> list[Stored]:
    """One stage, with a task for each shard of clients."""
    unreadable = frozenset(ledger.result().unreadable)
    shards = [
        run.submit(
            features.build_features,
            shard,
            applications,
            unreadable,
            settings,
            of=f"shard {n}",
            after=[ledger],
        )
        for n, shard in enumerate(ledger.result().shards, start=1)
    ]
    run.wait("Building features", shards)
    return shards

"""files -> ledger -> features -> a saved model's scores."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, NamedTuple

import polars as pl
from prefect import Task
from prefect.artifacts import create_table_artifact
from pydantic import Field

from txscore_core.errors import InputError
from txscore_core.ingest.ledger.stored import Ledger
from txscore_core.model.scoring import ScoringModel
from txscore_core.outputs import Output
from txscore_core.settings import Settings
from txscore_core.store import Artifact
from txscore_flows.flow import Outcome, conclude, flow
from txscore_flows.parameters import (
    ABSOLUTE,
    DEFAULTS,
    Applications,
    Dated,
    ModelFolder,
    Overwrite,
    Paths,
    output_path,
)
from txscore_flows.reading import build_features, describe, read_ledger
from txscore_flows.run import Run, Stored, running
from txscore_tasks import scoring as tasks
from txscore_tasks.ledger import read_applications

OutTable = Annotated[Path, ABSOLUTE, Field(description="The .csv, .xlsx or .parquet file to write.")]
NOBODY_SCORED = (
    "Nobody was scored: no applicant has a transaction before their date. "
    "Check that the applications' ids and dates match the files'."
)


class Applied(NamedTuple):
    model: Stored
    ledger: Ledger
    shards: list[Stored]


@flow
def score(
    paths: Paths,
    model: ModelFolder,
    out: OutTable,
    applications: Applications = None,
    overwrite: Overwrite = False,
    dated: Dated = False,
    settings: Settings = DEFAULTS,
) -> Outcome:
    """Give each application a probability of default, points, a grade and reasons."""
    output = Output(output_path(out, dated, table=True), overwrite=overwrite)
    output.check([*paths, applications])
    with running(settings, stages=3) as run:
        applied = apply_model(run, tasks.score_applications, paths, model, applications, settings, exclude=[out])
        scores = pl.concat(shard.result().scan(tasks.SCORES_FILE) for shard in applied.shards)
        statuses = scores.group_by("status").len("applications").sort("status").collect()
        create_table_artifact(statuses.to_dicts(), "scores", "Applications by status")
        output.write_table(scores.sort("client_id", "as_of", maintain_order=True))
    counts = ", ".join(f"{count:,} {status}" for status, count in statuses.iter_rows())
    lines = [*describe(applied.ledger), f"Applications: {counts}.", f"Scores: {output.path}"]
    if statuses["status"].to_list() == ["no_data"]:
        return conclude(Outcome(output.path, [*lines, NOBODY_SCORED], "No data"))
    return conclude(Outcome(output.path, lines, "Unreadable" if applied.ledger.unreadable else None))


def apply_model(
    run: Run,
    task: Task[..., Artifact],
    paths: list[Path],
    folder: Path,
    applications: Path | None,
    settings: Settings,
    *,
    exclude: Iterable[Path],
    labelled: bool = False,
) -> Applied:
    """Three stages: read the files as the model's own were read, build its features, run `task` on each shard."""
    stored = run.submit(tasks.load_model, folder)
    model = ScoringModel.load(stored.result().folder)
    reading = model.reading.overridden_by(settings.input)
    if model.use and not applications:
        raise InputError(f"The model uses {', '.join(model.use)}: give a file that has them with --applications.")
    wanted = run.submit(read_applications, applications, reading, labelled, model.use, ()) if applications else None
    if wanted:
        wanted.result()  # A mistake here should not wait for the transactions.
    others = [folder, applications, *exclude]
    ledger = read_ledger(
        run, paths, reading, exclude=others, skip_bad_files=True, conventions=model.reading.conventions
    )
    unreadable = frozenset(ledger.result().unreadable)
    features = enumerate(build_features(run, ledger, wanted, model.features), start=1)
    shards = [run.submit(task, stored, shard, unreadable, of=f"shard {number}") for number, shard in features]
    run.wait("Scoring", shards)
    return Applied(stored, ledger.result(), shards)

"""files -> ledger -> features -> a saved model's scores."""

from pathlib import Path
from typing import Annotated

import polars as pl
from pydantic import Field

from txscore_core.model.pipeline import SCORES_FILE, apply_model
from txscore_core.outputs import Output
from txscore_core.settings import Settings
from txscore_flows.environment import HOME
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
from txscore_flows.reading import describe, publish_reading
from txscore_flows.run import running

OutTable = Annotated[Path, ABSOLUTE, Field(description="The .csv, .xlsx or .parquet file to write.")]
NOBODY_SCORED = (
    "Nobody was scored: no applicant has a transaction before their date. "
    "Check that the applications' ids and dates match the files'."
)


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
        applied = apply_model(run, model, paths, applications, settings.input, exclude=[HOME, out])
        publish_reading(run, applied.ledger)
        scores = pl.concat(shard.result().scan(SCORES_FILE) for shard in applied.shards)
        statuses = scores.group_by("status").len("applications").sort("status").collect()
        counts = ", ".join(f"{count:,} {status}" for status, count in statuses.iter_rows())
        run.publish("scores", "Applications by status", counts)
        output.write_table(scores.sort("client_id", "as_of", maintain_order=True))
    lines = [*describe(applied.ledger), f"Applications: {counts}.", f"Scores: {output.path}"]
    if statuses["status"].to_list() == ["no_data"]:
        return conclude(Outcome(output.path, [*lines, NOBODY_SCORED], "No data"))
    return conclude(Outcome(output.path, lines, "Unreadable" if applied.ledger.unreadable else None))

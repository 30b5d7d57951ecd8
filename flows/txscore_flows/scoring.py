"""files -> ledger -> features -> a saved model's scores."""

import polars as pl

from txscore_core.model.pipeline import SCORES_FILE, apply_model
from txscore_core.outputs import Output
from txscore_core.settings import Settings
from txscore_flows.environment import HOME
from txscore_flows.flow import Outcome, flow
from txscore_flows.parameters import DEFAULTS, Applications, Dated, ModelFolder, OutTable, Overwrite, Paths, output_path
from txscore_flows.reading import describe, publish_reading
from txscore_flows.run import running

NOBODY_SCORED = (
    "Nobody was scored: no applicant has a transaction before their date. "
    "Check that the applications' ids and dates match the files'."
)


@flow("input", "reasons")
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
    output.check([*paths, model, applications])
    with running(settings, stages=3, reading=paths) as run:
        applied = apply_model(
            run, model, paths, applications, settings.input, exclude=[HOME, out], wording=settings.reasons.wording
        )
        publish_reading(run, applied.ledger)
        scores = pl.concat(shard.result().scan(SCORES_FILE) for shard in applied.shards)
        statuses = scores.group_by("status").len("applications").sort("status").collect()
        counts = ", ".join(f"{count:,} {status}" for status, count in statuses.iter_rows())
        run.publish("scores", "Applications by status", counts)
        output.write_table(scores.sort("client_id", "as_of", maintain_order=True))
    lines = [*describe(applied.ledger), f"Applications: {counts}.", f"Scores: {output.path}"]
    if statuses["status"].to_list() == ["no_data"]:
        return Outcome(output.path, [*lines, NOBODY_SCORED], "No data")
    unreconciled = "Unreconciled" if "unreconciled" in statuses["status"] else None
    return Outcome(output.path, lines, "Unreadable" if applied.ledger.unreadable else unreconciled)

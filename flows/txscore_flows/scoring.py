"""files -> ledger -> features -> a saved model's scores."""

import polars as pl

from txscore_core.model.pipeline import SCORES_FILE, apply_model
from txscore_core.outputs import Output
from txscore_core.settings import Settings
from txscore_core.tables import by_client
from txscore_flows.applicants import attention_for, count_values, read_applicants
from txscore_flows.flow import Outcome, flow
from txscore_flows.parameters import DEFAULTS, Applications, Dated, ModelFolder, OutTable, Overwrite, Paths, output_path
from txscore_flows.reading import describe, publish_reading
from txscore_flows.run import running

NOBODY_SCORED = (
    "Nobody was scored: no applicant has a transaction before their date. "
    "Check that the applications' ids and dates match the files'."
)


@flow("input", "reasons", "policy")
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
        applied = apply_model(run, read_applicants(run, model, paths, applications, out, settings))
        publish_reading(run, applied.ledger)
        scores = pl.concat(shard.result().scan(SCORES_FILE) for shard in applied.shards)
        statuses, counts = count_values(scores, "status")
        found = [
            f"Applications: {counts}.",
            *([f"Decisions: {count_values(scores, 'decision')[1]}."] if settings.policy.cut_offs else []),
        ]
        run.publish("scores", "Applications by status", "\n\n".join(found))
        output.write_table(by_client(scores))
    lines = [*describe(applied.ledger), *found, f"Scores: {output.path}"]
    attention = attention_for(statuses, unreadable=bool(applied.ledger.unreadable))
    return Outcome(output.path, [*lines, NOBODY_SCORED] if attention == "No data" else lines, attention)

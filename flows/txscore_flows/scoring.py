"""files -> ledger -> features -> a saved model's scores."""

import polars as pl

from txscore_core.model.pipeline import SCORES_FILE, apply_model, read_for_model
from txscore_core.outputs import Output
from txscore_core.settings import Settings
from txscore_core.tables import by_client
from txscore_flows.environment import HOME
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
        inputs = read_for_model(
            run,
            model,
            paths,
            applications,
            settings.input,
            exclude=[HOME, out],
            wording=settings.reasons.wording,
            policy=settings.policy,
        )
        applied = apply_model(run, inputs)
        publish_reading(run, applied.ledger)
        scores = pl.concat(shard.result().scan(SCORES_FILE) for shard in applied.shards)
        statuses, counts = _counts(scores, "status")
        found = [
            f"Applications: {counts}.",
            *([f"Decisions: {_counts(scores, 'decision')[1]}."] if settings.policy.cut_offs else []),
        ]
        run.publish("scores", "Applications by status", "\n\n".join(found))
        output.write_table(by_client(scores))
    lines = [*describe(applied.ledger), *found, f"Scores: {output.path}"]
    if statuses == ["no_data"]:
        return Outcome(output.path, [*lines, NOBODY_SCORED], "No data")
    unreconciled = "Unreconciled" if "unreconciled" in statuses else None
    return Outcome(output.path, lines, "Unreadable" if applied.ledger.unreadable else unreconciled)


def _counts(scores: pl.LazyFrame, column: str) -> tuple[list[str], str]:
    counts = dict(scores.group_by(column).len().sort(column).collect().iter_rows())
    return list(counts), ", ".join(f"{count:,} {value}" for value, count in counts.items())

"""files -> ledger -> features -> per split: filter -> classifier -> validated model and report."""

from typing import Annotated, Literal

from pydantic import Field

from txscore_core.features.pipeline import features_of, unknown_money
from txscore_core.outputs import Output
from txscore_core.reports.pipeline import REPORT_FILE, report_validation
from txscore_core.settings import Settings
from txscore_core.training.pipeline import MODEL_FOLDER, fit_splits, read_targets, validate
from txscore_flows.flow import Outcome, flow
from txscore_flows.parameters import (
    DEFAULTS,
    ONE_OR_MORE,
    Dated,
    OutFolder,
    Overwrite,
    Paths,
    SkipBadFiles,
    Targets,
    output_path,
)
from txscore_flows.reading import describe, read_ledger
from txscore_flows.reporting import deliver
from txscore_flows.run import running

Use = Annotated[tuple[str, ...], ONE_OR_MORE, Field(description="Columns of the targets file that the model may use.")]
Audit = Annotated[
    tuple[str, ...],
    ONE_OR_MORE,
    Field(description="Columns to break the results down by, unseen by the model."),
]
Incumbent = Annotated[str | None, Field(description="The column of the targets file with the score that you use now.")]
ModelType = Annotated[
    Literal["blend", "scorecard"] | None,
    Field(description="A scorecard can be redone by hand. Unset, it is as the settings say: by default, the blend."),
]
Exclude = Annotated[
    tuple[str, ...], ONE_OR_MORE, Field(description="Inputs, families or categories that the model must not use.")
]
Note = Annotated[str, Field(description="Words for the top of the report, such as which portfolio this is.")]


@flow("input", "features", "filter", "model", "profit", "reasons", "seed")
def train(
    paths: Paths,
    targets: Targets,
    out: OutFolder,
    use: Use = (),
    audit: Audit = (),
    note: Note = "",
    skip_bad_files: SkipBadFiles = False,
    overwrite: Overwrite = False,
    dated: Dated = False,
    settings: Settings = DEFAULTS,
    incumbent: Incumbent = None,
    model_type: ModelType = None,
    exclude: Exclude = (),
) -> Outcome:
    """Train a default model, validate it on held-out clients, and write it with its report."""
    chosen = {"type": model_type or settings.model.type, "exclude": (*settings.model.exclude, *exclude)}
    settings = settings.model_copy(update={"model": settings.model.model_copy(update=chosen)})
    output = Output(output_path(out, dated), {*MODEL_FOLDER, REPORT_FILE}, overwrite)
    output.check([*paths, targets])
    with running(settings, stages=4) as run:
        applications = read_targets(run, targets, settings, use, audit, incumbent)
        ledger = read_ledger(run, paths, settings.input, [targets, out], skip_bad_files)
        features = features_of(run, ledger, applications, settings.features)
        fits = fit_splits(run, features, ledger.result().unreadable, settings)
        model = validate(run, fits, ledger.result(), applications, settings, note, incumbent)
        report = run.submit(report_validation, model)
        run.wait("Validating", [model, report])
        *lines, last = deliver(run, "validation", report.result(), model.result().files(), output, paths, targets)
        unknown = unknown_money([shard.result() for shard in features])
    summary = [*describe(ledger.result()), *unknown, "", *fits.summary.lines(), *lines]
    return Outcome(output.path, [*summary, f"Model: {output.path}", last])

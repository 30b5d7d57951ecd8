"""files -> ledger -> features -> per split: filter -> classifier -> validated model and report."""

from typing import Annotated

from pydantic import Field

from txscore_core.features.pipeline import features_of
from txscore_core.outcomes.pipeline import applications_from
from txscore_core.outputs import Output
from txscore_core.reports.pipeline import HEADLINES_FILE, REPORT_FILE, SUMMARY_FILE, report_validation
from txscore_core.settings import Settings
from txscore_core.training.pipeline import MODEL_FOLDER, fit_splits, validate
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
from txscore_flows.run import running

Use = Annotated[tuple[str, ...], ONE_OR_MORE, Field(description="Columns of the targets file that the model may use.")]
Audit = Annotated[
    tuple[str, ...],
    ONE_OR_MORE,
    Field(description="Columns to break the results down by, unseen by the model."),
]
Note = Annotated[str, Field(description="Words for the top of the report, such as which portfolio this is.")]


@flow("input", "features", "filter", "model", "seed")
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
) -> Outcome:
    """Train a default model, validate it on held-out clients, and write it with its report."""
    output = Output(output_path(out, dated), {*MODEL_FOLDER, REPORT_FILE}, overwrite)
    output.check([*paths, targets])
    with running(settings, stages=4) as run:
        applications = applications_from(run, targets, settings.input, labelled=True, use=use, audit=audit)
        ledger = read_ledger(run, paths, settings.input, [targets, out], skip_bad_files)
        features = features_of(run, ledger, applications, settings.features)
        fits = fit_splits(run, features, ledger.result().unreadable, settings)
        model = validate(run, fits, ledger.result(), applications, settings, note)
        report = run.submit(report_validation, model)
        run.wait("Validating", [model, report])
        run.publish("validation", "Metrics and key plots", report.result().text(HEADLINES_FILE))
        output.write_folder(model.result().files() | report.result().files([REPORT_FILE]))
        lines = [*describe(ledger.result()), *fits.summary.lines(), *report.result().text(SUMMARY_FILE).splitlines()]
    return Outcome(output.path, [*lines, f"Model: {output.path}", f"Report: {output.path / REPORT_FILE}"])

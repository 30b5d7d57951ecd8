"""files -> ledger -> features -> per split: filter -> classifier -> validated model and report."""

from typing import Annotated

from prefect.artifacts import create_markdown_artifact
from pydantic import Field

from txscore_core.model.records import FINAL, TrainingSummary
from txscore_core.outputs import Output
from txscore_core.settings import Settings
from txscore_flows.environment import CORES
from txscore_flows.flow import Outcome, conclude, flow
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
from txscore_flows.reading import build_features, describe, read_ledger
from txscore_flows.run import running
from txscore_tasks import training as tasks
from txscore_tasks.ledger import read_applications

Use = Annotated[tuple[str, ...], ONE_OR_MORE, Field(description="Columns of the targets file that the model may use.")]
Audit = Annotated[
    tuple[str, ...],
    ONE_OR_MORE,
    Field(description="Columns to break the results down by, unseen by the model."),
]
Note = Annotated[str, Field(description="Words for the top of the report, such as which portfolio this is.")]


@flow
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
    output = Output(output_path(out, dated), tasks.MODEL_FOLDER, overwrite)
    output.check([*paths, targets])
    with running(settings, stages=4) as run:
        applications = run.submit(read_applications, targets, settings.input, True, use, audit)
        applications.result()  # A mistake here should not wait for the transactions.
        ledger = read_ledger(run, paths, settings.input, exclude=[targets, out], skip_bad_files=skip_bad_files)
        shards = build_features(run, ledger, applications, settings.features)

        training = run.submit(tasks.split_into_folds, shards, ledger, settings)
        summary = training.result().record("summary.json", TrainingSummary)
        splits = sorted(summary.splits, key=lambda split: split != FINAL)  # The longest first.
        threads = max(1, CORES // len(splits))
        filters = {
            split: run.submit(tasks.filter_defaulters, training, split, settings, of=split)
            for split in splits
            if settings.filter.mode != "never"
        }
        fits = {
            split: run.submit(tasks.fit_classifier, training, split, filters.get(split), settings, threads, of=split)
            for split in splits
        }
        run.wait("Fitting models", [*filters.values(), *fits.values()])

        model = run.submit(
            tasks.validate_model, training, fits, filters.get(FINAL), ledger, applications, settings, note
        )
        run.wait("Validating", [model])
        create_markdown_artifact(model.result().text(tasks.HEADLINES_FILE), "validation", "Metrics and key plots")
        output.write_folder(model.result().files(tasks.MODEL_FOLDER))
        lines = [
            *describe(ledger.result()),
            *summary.lines(),
            *model.result().text(tasks.SUMMARY_FILE).splitlines(),
        ]
    return conclude(
        Outcome(output.path, [*lines, f"Model: {output.path}", f"Report: {output.path / tasks.REPORT_FILE}"])
    )

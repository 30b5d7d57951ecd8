"""The two published studies: portfolio -> plan -> features per fold -> cells -> findings -> report."""

from pathlib import Path
from typing import Annotated

from prefect.artifacts import create_markdown_artifact
from pydantic import Field

from txscore_core.errors import InputError
from txscore_core.outputs import Output
from txscore_core.settings import Settings
from txscore_core.store import Artifact
from txscore_core.studies.grid import Plan, Representation, Study
from txscore_core.studies.records import Conclusion
from txscore_core.studies.wording import features_name, treatment_name
from txscore_core.tables import csv_text
from txscore_flows.flow import Outcome, conclude, flow
from txscore_flows.parameters import (
    ABSOLUTE,
    DEFAULTS,
    Dated,
    OutFolder,
    Overwrite,
    Paths,
    SkipBadFiles,
    Targets,
    output_path,
)
from txscore_flows.reading import read_ledger
from txscore_flows.run import Run, Stored, running
from txscore_tasks import studies as tasks
from txscore_tasks.ledger import read_applications
from txscore_tasks.training import HEADLINES_FILE, REPORT_FILE

AsPublished = Annotated[bool, Field(description="Add the source's own order of steps, which leaks.")]
Vectors = Annotated[
    Path | None, ABSOLUTE, Field(description="In place of transactions: a table with a row per client.")
]


@flow
def study_classifiers(
    paths: Paths,
    targets: Targets,
    out: OutFolder,
    as_published: AsPublished = False,
    skip_bad_files: SkipBadFiles = False,
    overwrite: Overwrite = False,
    dated: Dated = False,
    settings: Settings = DEFAULTS,
) -> Outcome:
    """Which features, resampling and classifiers predict default best? The thesis, without its leaks."""
    output = Output(output_path(out, dated), [REPORT_FILE, "results.csv"], overwrite)
    output.check([*paths, targets])
    with running(settings, stages=3) as run:
        portfolio = _portfolio(run, "classifiers", paths, targets, skip_bad_files, settings)
        outcome = _study(run, "classifiers", portfolio, as_published, settings, output)
    return conclude(outcome)


@flow
def study_autoencoder(
    paths: Paths = [],  # noqa: B006  # Never changed, and the dashboard's form shows it.
    targets: Targets | None = None,
    *,
    out: OutFolder,
    vectors: Vectors = None,
    as_published: AsPublished = False,
    skip_bad_files: SkipBadFiles = False,
    overwrite: Overwrite = False,
    dated: Dated = False,
    settings: Settings = DEFAULTS,
) -> Outcome:
    """Does filtering defaulters with an autoencoder help? The paper, without its leaks."""
    output = Output(output_path(out, dated), [REPORT_FILE, "results.csv", "outliers.csv"], overwrite)
    output.check([*paths, targets, vectors])
    with running(settings, stages=2 if vectors else 3) as run:
        if paths and targets and not vectors:
            portfolio = _portfolio(run, "autoencoder", paths, targets, skip_bad_files, settings)
        elif vectors and not (paths or targets):
            portfolio = run.submit(tasks.read_vectors, vectors, settings.input)
        else:
            raise InputError("Give transaction files with --targets, or else --vectors alone.")
        outcome = _study(run, "autoencoder", portfolio, as_published, settings, output)
    return conclude(outcome)


def _portfolio(
    run: Run, study: Study, paths: list[Path], targets: Path, skip_bad_files: bool, settings: Settings
) -> Stored:
    applications = run.submit(read_applications, targets, settings.input, True, (), ())
    applications.result()  # A mistake here should not wait for the transactions.
    ledger = read_ledger(run, paths, settings.input, exclude=[targets], skip_bad_files=skip_bad_files)
    sums = [
        run.submit(tasks.sum_categories, shard, applications, study, settings.features, of=number, after=[ledger])
        for number, shard in enumerate(ledger.result().shards, start=1)
    ]
    return run.submit(tasks.gather_portfolio, sums)


def _study(
    run: Run, study: Study, portfolio: Stored, as_published: bool, settings: Settings, output: Output
) -> Outcome:
    portfolio.result()
    planned = run.submit(tasks.plan_study, portfolio, study, settings, as_published)
    learned, cells = _submit_grid(run, portfolio, planned)
    run.wait("Fitting models", [*learned, *cells])
    findings = run.submit(tasks.compare_results, portfolio, planned, learned, cells)
    report = run.submit(tasks.write_report, study, findings)
    run.wait("Writing the report", [findings, report])
    return _publish(study, findings.result(), report.result(), output)


def _submit_grid(run: Run, portfolio: Stored, planned: Stored) -> tuple[list[Stored], list[Stored]]:
    """The baselines go first, and the autoencoders train while they do, so no thread sits waiting."""
    plan = planned.result().record("plan.json", Plan)
    learned: dict[Representation | None, Stored] = {}
    cells: list[Stored] = []
    for wave in plan.waves():
        for wanted in wave.representations():
            if wanted not in learned:
                name = features_name(wanted)
                learned[wanted] = run.submit(tasks.learn_features, portfolio, wanted, of=name, after=[planned])
        for each in wave.cells:
            treatment = each.cell.treatment
            baseline = None if each.baseline is None else cells[each.baseline]
            needs = learned[treatment.inputs], learned.get(treatment.screen), baseline
            cells.append(run.submit(tasks.fit_cell, each.cell, *needs, of=treatment_name(treatment)))
    return list(learned.values()), cells


def _publish(study: Study, findings: Artifact, report: Artifact, output: Output) -> Outcome:
    tables = {f"{table.stem}.csv": csv_text(findings.frame(table.name)) for table in findings.folder.glob("*.parquet")}
    output.write_folder({**report.files([REPORT_FILE]), **tables})
    create_markdown_artifact(report.text(HEADLINES_FILE), f"study-{study}", "The conclusion and main tables")
    lines = report.record("conclusion.json", Conclusion).lines()
    return Outcome(output.path, [*lines, f"Report: {output.path / REPORT_FILE}"])

"""The two published studies: portfolio -> plan -> features per fold -> cells -> findings -> report."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from txscore_core.errors import InputError, option
from txscore_core.keys import InputFile
from txscore_core.outcomes.pipeline import applications_from
from txscore_core.outputs import Output
from txscore_core.reports.pipeline import REPORT_FILE, report_study
from txscore_core.runner import Runner, Stored
from txscore_core.settings import Settings
from txscore_core.studies.grid import Study
from txscore_core.studies.pipeline import portfolio_of, read_vectors, run_study
from txscore_core.tables import csv_text
from txscore_flows.flow import Outcome, flow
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
from txscore_flows.reporting import deliver
from txscore_flows.run import running

AsPublished = Annotated[bool, Field(description="Add the source's own order of steps, which leaks.")]
Vectors = Annotated[
    Path | None, ABSOLUTE, Field(description="In place of transactions: a table with a row per client.")
]


@flow("input", "features", "study", "seed")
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
        return _study(run, "classifiers", portfolio, as_published, settings, output, paths, targets)


@flow("input", "features", "filter", "study", "seed")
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
            portfolio = run.submit(read_vectors, InputFile(vectors), settings.input)
        else:
            raise InputError(f"Give transaction files with {option('targets')}, or else {option('vectors')} alone.")
        return _study(run, "autoencoder", portfolio, as_published, settings, output, paths, targets or vectors)


def _portfolio(
    run: Runner, study: Study, paths: list[Path], targets: Path, skip_bad_files: bool, settings: Settings
) -> Stored:
    applications = applications_from(run, targets, settings.input, labelled=True)
    ledger = read_ledger(run, paths, settings.input, [targets], skip_bad_files)
    return portfolio_of(run, study, ledger, applications, settings.features)


def _study(
    run: Runner,
    study: Study,
    portfolio: Stored,
    as_published: bool,
    settings: Settings,
    output: Output,
    paths: list[Path],
    targets: Path | None,
) -> Outcome:
    findings = run_study(run, study, portfolio, settings, as_published)
    report = run.submit(report_study, study, findings)
    run.wait("Writing the report", [findings, report])
    found = findings.result()
    frames = [name for name in found.names() if name.endswith(".parquet")]
    tables = {f"{Path(name).stem}.csv": csv_text(found.frame(name)) for name in frames}
    return Outcome(output.path, deliver(run, f"study-{study}", report.result(), tables, output, paths, targets))

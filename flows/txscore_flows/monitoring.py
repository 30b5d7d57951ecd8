"""files -> ledger -> features -> scores -> comparison with the training population."""

from pathlib import Path
from typing import Annotated

from prefect.artifacts import create_markdown_artifact
from pydantic import Field

from txscore_core.errors import InputError
from txscore_core.evaluation.monitor_record import Monitoring
from txscore_core.outputs import Output
from txscore_core.settings import Settings
from txscore_flows.flow import Outcome, conclude, flow
from txscore_flows.parameters import (
    ABSOLUTE,
    DEFAULTS,
    Applications,
    Dated,
    ModelFolder,
    OutFolder,
    Overwrite,
    Paths,
    output_path,
)
from txscore_flows.reading import describe
from txscore_flows.run import running
from txscore_flows.scoring import apply_model
from txscore_tasks import scoring as tasks
from txscore_tasks.training import HEADLINES_FILE, REPORT_FILE

Outcomes = Annotated[Path | None, ABSOLUTE, Field(description="Applications with matured outcomes, for a back-test.")]
FILES = (tasks.MONITOR_FILE, REPORT_FILE)


@flow
def monitor(
    paths: Paths,
    model: ModelFolder,
    out: OutFolder,
    applications: Applications = None,
    targets: Outcomes = None,
    overwrite: Overwrite = False,
    dated: Dated = False,
    settings: Settings = DEFAULTS,
) -> Outcome:
    """Compare a batch with the training population and, where outcomes are known, back-test the model."""
    if applications and targets:
        raise InputError("Give --applications or --targets, not both: targets are applications with outcomes.")
    output = Output(output_path(out, dated), FILES, overwrite)
    output.check([*paths, model, applications, targets])
    with running(settings, stages=4) as run:
        task, wanted = tasks.profile_applications, targets or applications
        applied = apply_model(run, task, paths, model, wanted, settings, exclude=[out], labelled=bool(targets))
        compared = run.submit(tasks.compare_with_training, applied.model, applied.shards, settings.monitor)
        run.wait("Comparing", [compared])
        create_markdown_artifact(compared.result().text(HEADLINES_FILE), "monitoring", "Stability and back-test")
        output.write_folder(compared.result().files(FILES))
        found = compared.result().record(tasks.MONITOR_FILE, Monitoring)
    lines = [*describe(applied.ledger), *found.lines(), f"Report: {output.path / REPORT_FILE}"]
    attention = "Alert" if found.alert else "Unreadable" if applied.ledger.unreadable else None
    return conclude(Outcome(output.path, lines, attention))

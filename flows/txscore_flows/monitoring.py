"""files -> ledger -> features -> scores -> comparison with the training population."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from txscore_core.errors import InputError, option
from txscore_core.evaluation.monitor_record import Monitoring
from txscore_core.model.pipeline import apply_model
from txscore_core.outputs import Output
from txscore_core.reports.pipeline import HEADLINES_FILE, REPORT_FILE, report_monitoring
from txscore_core.settings import Settings
from txscore_core.training.monitoring import MONITOR_FILE, compare_with_training, profile_applications
from txscore_flows.environment import HOME
from txscore_flows.flow import Outcome, flow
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
from txscore_flows.reading import describe, publish_reading
from txscore_flows.run import running

Outcomes = Annotated[Path | None, ABSOLUTE, Field(description="Applications with matured outcomes, for a back-test.")]


@flow("input", "monitor")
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
        raise InputError(f"Give {option('applications')} or {option('targets')}, not both.")
    output = Output(output_path(out, dated), [MONITOR_FILE, REPORT_FILE], overwrite)
    output.check([*paths, model, applications, targets])
    with running(settings, stages=4) as run:
        applied = apply_model(
            run,
            model,
            paths,
            targets or applications,
            settings.input,
            exclude=[HOME, out],
            labelled=bool(targets),
            to_each_shard=profile_applications,
        )
        publish_reading(run, applied.ledger)
        compared = run.submit(compare_with_training, applied.model, applied.shards, settings.monitor)
        report = run.submit(report_monitoring, compared)
        run.wait("Comparing", [compared, report])
        run.publish("monitoring", "Stability and back-test", report.result().text(HEADLINES_FILE))
        output.write_folder(compared.result().files() | report.result().files([REPORT_FILE]))
        found = compared.result().record(MONITOR_FILE, Monitoring)
    lines = [*describe(applied.ledger), *found.lines(), f"Report: {output.path / REPORT_FILE}"]
    attention = "Alert" if found.alert else "Unreadable" if applied.ledger.unreadable else None
    return Outcome(output.path, lines, attention)

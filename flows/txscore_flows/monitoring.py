"""files -> ledger -> features -> scores -> comparison with the training population."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from txscore_core.errors import InputError, option
from txscore_core.evaluation.monitor_record import Monitoring
from txscore_core.evaluation.pipeline import MONITOR_FILE, compare_with_training, profile
from txscore_core.model.pipeline import SCORES_FILE
from txscore_core.outputs import Output
from txscore_core.reports.pipeline import REPORT_FILE, report_monitoring
from txscore_core.settings import Settings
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
from txscore_flows.reporting import deliver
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
        wanted = targets or applications
        batch = profile(run, model, paths, wanted, settings.input, labelled=bool(targets), exclude=[HOME, out])
        publish_reading(run, batch.ledger)
        compared = run.submit(compare_with_training, batch.model, batch.scores, batch.shards, settings.monitor)
        report = run.submit(report_monitoring, compared)
        run.wait("Comparing", [compared, report])
        lines = deliver(run, "monitoring", report.result(), compared.result().files(), output, paths, wanted, model)
        alert = compared.result().record(MONITOR_FILE, Monitoring).alert
        unreconciled = "unreconciled" in batch.scores.result().frame(SCORES_FILE)["status"]
    reasons = {"Alert": alert, "Unreadable": batch.ledger.unreadable, "Unreconciled": unreconciled}
    attention = next((name for name, applies in reasons.items() if applies), None)
    return Outcome(output.path, [*describe(batch.ledger), *lines], attention)

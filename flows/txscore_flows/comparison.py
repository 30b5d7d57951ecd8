"""files -> ledger -> each model's features and scores -> the two side by side."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from txscore_core.errors import InputError, option
from txscore_core.evaluation.pipeline import COMPARE_FILE, compare_models, profile
from txscore_core.outputs import Output
from txscore_core.reports.pipeline import REPORT_FILE, report_comparison
from txscore_core.settings import Settings
from txscore_flows.environment import HOME
from txscore_flows.flow import Outcome, flow
from txscore_flows.parameters import (
    ABSOLUTE,
    DEFAULTS,
    ONE_OR_MORE,
    Dated,
    OutFolder,
    Overwrite,
    Paths,
    Targets,
    output_path,
)
from txscore_flows.reading import describe, publish_reading
from txscore_flows.reporting import deliver
from txscore_flows.run import running

Models = Annotated[
    list[Annotated[Path, ABSOLUTE]],
    ONE_OR_MORE,
    Field(description="Two folders that `train` wrote: the current model, and then the challenger."),
]


@flow("input")
def compare(
    paths: Paths,
    model: Models,
    targets: Targets,
    out: OutFolder,
    overwrite: Overwrite = False,
    dated: Dated = False,
    settings: Settings = DEFAULTS,
) -> Outcome:
    """Test two models on the same matured loans, and say whether the challenger should replace the current one."""
    if len(model) != 2:
        raise InputError(f"Give two folders as {option('model')}: the current model, and then the challenger.")
    output = Output(output_path(out, dated), [COMPARE_FILE, REPORT_FILE], overwrite)
    output.check([*paths, *model, targets])
    with running(settings, stages=7) as run:
        others = [HOME, out, *model]
        both = [profile(run, each, paths, targets, settings.input, labelled=True, exclude=others) for each in model]
        ledger = max((each.ledger for each in both), key=lambda read: len(read.unreadable))
        publish_reading(run, ledger)
        compared = run.submit(compare_models, [each.model for each in both], [each.scores for each in both])
        report = run.submit(report_comparison, compared)
        run.wait("Comparing", [compared, report])
        lines = deliver(run, "comparison", report.result(), compared.result().files(), output, paths, targets, *model)
    return Outcome(output.path, [*describe(ledger), *lines], "Unreadable" if ledger.unreadable else None)

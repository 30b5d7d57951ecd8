"""How a flow hands over a report."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from txscore_core.outputs import Output
from txscore_core.reports.pipeline import HEADLINES_FILE, REPORT_FILE, SUMMARY_FILE
from txscore_core.reports.stamp import stamped
from txscore_core.runner import Runner
from txscore_core.store import Artifact


def deliver(
    run: Runner,
    key: str,
    report: Artifact,
    beside: Mapping[str, bytes | str],
    output: Output,
    statements: Sequence[Path],
    *others: Path | None,
) -> list[str]:
    """Shows the headlines in the dashboard under `key`, writes the folder, and gives the lines of the summary."""
    run.publish(key, "The headlines of the report", report.text(HEADLINES_FILE))
    output.write_folder(stamped({**beside, **report.files([REPORT_FILE])}, statements, *others))
    return [*report.text(SUMMARY_FILE).splitlines(), f"Report: {output.path / REPORT_FILE}"]

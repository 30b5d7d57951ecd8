"""The steps that turn finished records into a page, headlines for the dashboard, and lines for the terminal."""

from txscore_core.store import Artifact, Contents, step
from txscore_core.studies.grid import Study
from txscore_core.training.monitoring import MONITOR_FILE
from txscore_core.training.pipeline import METRICS_FILE

REPORT_FILE, HEADLINES_FILE, SUMMARY_FILE = "report.html", "headlines.md", "summary.txt"


@step
def report_validation(model: Artifact) -> Contents:
    from txscore_core.evaluation.validation_record import Validation
    from txscore_core.reports.validation import render_validation, validation_markdown

    found = model.record(METRICS_FILE, Validation)
    return _report(render_validation(found), validation_markdown(found), found.lines())


@step
def report_monitoring(compared: Artifact) -> Contents:
    from txscore_core.evaluation.monitor_record import Monitoring
    from txscore_core.reports.monitoring import monitoring_markdown, render_monitoring

    found = compared.record(MONITOR_FILE, Monitoring)
    return _report(render_monitoring(found), monitoring_markdown(found), found.lines())


@step
def report_study(study: Study, findings: Artifact) -> Contents:
    from txscore_core.reports.study_autoencoder import autoencoder_study_markdown, render_autoencoder_study
    from txscore_core.reports.study_classifiers import classifier_study_markdown, render_classifier_study
    from txscore_core.studies.records import PaperFindings, ThesisFindings

    if study == "classifiers":
        thesis = findings.record("findings.json", ThesisFindings)
        return _report(render_classifier_study(thesis), classifier_study_markdown(thesis), thesis.conclusion.lines())
    paper = findings.record("findings.json", PaperFindings)
    return _report(render_autoencoder_study(paper), autoencoder_study_markdown(paper), paper.conclusion.lines())


def _report(page: str, headlines: str, lines: list[str]) -> Contents:
    return {REPORT_FILE: page, HEADLINES_FILE: headlines, SUMMARY_FILE: "\n".join(lines)}

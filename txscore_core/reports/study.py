"""A study's report, with its summary for the terminal and its headline tables for the dashboard."""

from txscore_core.reports.study_autoencoder import autoencoder_study_markdown, render_autoencoder_study
from txscore_core.reports.study_classifiers import classifier_study_markdown, render_classifier_study
from txscore_core.store import Artifact, Contents
from txscore_core.studies.grid import Study
from txscore_core.studies.records import PaperFindings, ThesisFindings


def report_contents(study: Study, findings: Artifact) -> Contents:
    if study == "classifiers":
        thesis = findings.record("findings.json", ThesisFindings)
        page, markdown = render_classifier_study(thesis), classifier_study_markdown(thesis)
        conclusion = thesis.conclusion
    else:
        paper = findings.record("findings.json", PaperFindings)
        page, markdown = render_autoencoder_study(paper), autoencoder_study_markdown(paper)
        conclusion = paper.conclusion
    return {"report.html": page, "headlines.md": markdown, "conclusion.json": conclusion}

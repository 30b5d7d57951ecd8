"""The steps that turn finished records into a page, headlines for the dashboard, and lines for the terminal."""

import re

from txscore_core.errors import private
from txscore_core.evaluation.pipeline import COMPARE_FILE, METRICS_FILE, MONITOR_FILE
from txscore_core.store import Artifact, Contents, step
from txscore_core.studies.grid import Study
from txscore_core.studies.records import PaperFindings, StudyFindings, ThesisFindings

REPORT_FILE, HEADLINES_FILE, SUMMARY_FILE = "report.html", "headlines.md", "summary.txt"
# Wordings put a category, a level or a group in these quotes, and none of those may reach Prefect's database.
QUOTED = re.compile("(?<=“)[^“\\n]*?(?=”)")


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
def report_comparison(compared: Artifact) -> Contents:
    from txscore_core.evaluation.compare_record import Comparison
    from txscore_core.reports.compare import comparison_markdown, render_comparison

    found = compared.record(COMPARE_FILE, Comparison)
    return _report(render_comparison(found), comparison_markdown(found), found.lines())


@step
def report_study(study: Study, findings: Artifact) -> Contents:
    from txscore_core.reports import page, study_autoencoder, study_classifiers
    from txscore_core.reports.tables import markdown_text, verdict_markdown

    own, kind = (study_classifiers, ThesisFindings) if study == "classifiers" else (study_autoencoder, PaperFindings)
    found: StudyFindings = findings.record("findings.json", kind)
    tables, verdict = own.headline_tables(found), found.verdict
    blocks = [f"### {markdown_text(title)}\n\n{table.markdown()}" for title, table in tables.items() if table.rows]
    return _report(
        page.render(f"study_{study}.html", findings=found, own=own, tables=tables),
        "\n\n".join([verdict_markdown(verdict, *found.sentences), *blocks]),
        [f"{verdict.headline}.", verdict.summary, *found.sentences, *verdict.warnings()],
    )


def _report(page: str, headlines: str, lines: list[str]) -> Contents:
    summary = QUOTED.sub(lambda words: private(words[0]), "\n".join(lines))
    return {REPORT_FILE: page, HEADLINES_FILE: QUOTED.sub("withheld", headlines), SUMMARY_FILE: summary}

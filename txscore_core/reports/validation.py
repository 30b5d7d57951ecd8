"""The validation report: one offline page, and its headlines as Markdown."""

from txscore_core.evaluation.leaks import ALARM_AUC
from txscore_core.evaluation.validation_record import Validation
from txscore_core.reports import page, validation_charts, validation_tables
from txscore_core.reports.tables import markdown_text


def render_validation(validation: Validation) -> str:
    return page.render(
        "validation.html",
        v=validation,
        tables=validation_tables,
        charts=validation_charts,
        alarm_auc=ALARM_AUC,
    )


def validation_markdown(validation: Validation) -> str:
    verdict = validation.verdict
    blocks = [
        f"## {verdict.headline}",
        markdown_text(verdict.summary),
        "\n".join(f"- {markdown_text(caveat.text)}" for caveat in verdict.caveats),
        validation_tables.headline(validation).markdown(),
        validation_charts.roc(validation).markdown(),
        validation_charts.calibration(validation).markdown(),
    ]
    return "\n\n".join(blocks)

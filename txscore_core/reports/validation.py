"""The validation report: one offline page, and its headlines as Markdown."""

from txscore_core.evaluation.leaks import ALARM_AUC
from txscore_core.evaluation.validation_record import Validation
from txscore_core.reports import book, model_profile, page, understanding, validation_charts, validation_tables
from txscore_core.reports.tables import verdict_markdown

# A section's title, its file in templates/validation/, and the module that the template knows as `own`.
# A section that comes out empty is left out.
SECTIONS = (
    ("Against the incumbent", "incumbent.html", book),
    ("Ranking", "ranking.html", validation_tables),
    ("Calibration and cut-offs", "calibration.html", validation_tables),
    ("Profit", "profit.html", book),
    ("The loan book", "book.html", book),
    ("What drives the score", "drivers.html", model_profile),
    ("The scorecard", "scorecard.html", model_profile),
    ("Defaulter filter", "filter.html", validation_tables),
    ("Group audit", "audit.html", validation_tables),
    ("What was understood", "understanding.html", understanding),
    ("Where the data went", "data.html", validation_tables),
    ("Provenance", "provenance.html", validation_tables),
)


def render_validation(found: Validation) -> str:
    return page.render("validation.html", v=found, sections=SECTIONS, charts=validation_charts, alarm_auc=ALARM_AUC)


def validation_markdown(validation: Validation) -> str:
    charts = validation_charts.roc(validation), validation_charts.calibration(validation)
    blocks = [each.markdown() for each in (validation_tables.headline(validation), *charts)]
    return "\n\n".join([verdict_markdown(validation.verdict), *blocks])

"""The report of `compare`: one offline page, and its headlines as Markdown."""

from txscore_core.evaluation.compare_record import Comparison
from txscore_core.reports import book, default_rates, page
from txscore_core.reports.formats import count, difference, interval, number, percent
from txscore_core.reports.tables import ReportTable, Rows, finding, markdown_text, verdict_markdown


def render_comparison(found: Comparison) -> str:
    tables = {"measures": _measures(found), "migration": _migration(found), "moves": _moves(found)}
    return page.render("compare.html", c=found, book=book, rates=default_rates, **tables)


def comparison_markdown(found: Comparison) -> str:
    return "\n\n".join([verdict_markdown(found.verdict), markdown_text(str(found.loans)), _measures(found).markdown()])


def _measures(found: Comparison) -> ReportTable:
    both, brier = (found.current, found.challenger), found.brier_gain
    rows: Rows = [
        ["AUC", *(interval(each.result.auc) for each in both), difference(found.gain), finding(found.gain)],
        ["Brier score", *(number(each.brier, 4) for each in both), f"{brier:+z.4f}", finding(brier)],
        ["Calibration slope", *(interval(each.result.calibration_slope, 2) for each in both), "", ""],
        ["Mean PD", *(percent(each.result.mean_pd) for each in both), "", ""],
    ]
    caption = (
        "The Brier score is the mean squared error of the PDs, so lower is better. A calibration slope of 1 is right. "
        "A gain above 0 favours the challenger."
    )
    return ReportTable(["Measure", "Current", "Challenger", "The challenger's gain (paired)", "Finding"], rows, caption)


def _migration(found: Comparison) -> ReportTable:
    loans = {(each.current, each.challenger): count(each.loans) for each in found.migration}
    names = [grade.name for grade in found.challenger.grades]
    rows = [[old.name, *(loans.get((old.name, new), "") for new in names)] for old in found.current.grades]
    caption = "The number of loans, by their grade from the current model and from the challenger."
    return ReportTable(["Current grade", *(f"To {name}" for name in names)], rows, caption)


def _moves(found: Comparison) -> ReportTable:
    """Grades are letters, best first."""
    rows = []
    for name, sign in (("In a better grade", -1), ("In the same grade", 0), ("In a worse grade", 1)):
        moves = [it for it in found.migration if (it.challenger > it.current) - (it.challenger < it.current) == sign]
        loans, defaults = sum(each.loans for each in moves), sum(each.defaults for each in moves)
        rows.append([name, count(loans), count(defaults), percent(defaults / loans if loans else None)])
    return ReportTable(["The challenger puts them", "Loans", "Defaults", "Default rate"], rows)

"""The monitoring report: one offline page, and its headlines as Markdown."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from txscore_core.evaluation.monitor_record import Backtest, Monitoring, Stability
from txscore_core.reports import figures, page
from txscore_core.reports.book import vintage_table
from txscore_core.reports.default_rates import OUTCOME_HEADER, calibration_chart, outcome_cells
from txscore_core.reports.formats import interval, number, p_value, percent
from txscore_core.reports.tables import Badge, ReportTable, Rows, markdown_text


def render_monitoring(result: Monitoring) -> str:
    parts = {"checks": _checks, "inputs": _inputs, "grades": _grades, "shift": _shift_chart, "vintages": vintage_table}
    return page.render("monitoring.html", m=result, calibration=calibration_chart, **parts)


def monitoring_markdown(result: Monitoring) -> str:
    blocks = [
        f"## {result.headline}",
        "\n".join(f"- {markdown_text(alert)}" for alert in result.alerts),
        markdown_text(str(result.loans or "")),
        _checks(result).markdown(),
        _shift_chart(result.score, "The score").markdown() if result.score else "",
    ]
    return "\n\n".join(filter(None, blocks))


def _result(alert: bool) -> Badge:
    return Badge("Alert", "bad") if alert else Badge("Within limit", "good")


def _checks(result: Monitoring) -> ReportTable:
    rows: Rows = []
    if score := result.score:
        shifted = sum(each.alert for each in result.inputs)
        rows.append(["PSI of the score", "", number(score.psi), f"at most {number(score.limit)}", _result(score.alert)])
        rows.append(
            ["Inputs past their limits", "", f"{shifted} of {len(result.inputs)}", "at most 0", _result(shifted > 0)]
        )
    rates = [(each.wording, each.training, each.batch, each.limit, each.alert) for each in result.shares]
    if tested := result.backtest:
        rate = tested.overall
        rates.append(("Default rate", rate.mean_pd, rate.default_rate.value, rate.limit, rate.alert))
    for name, expected, found, limit, alert in rates:
        rows.append([name, percent(expected), percent(found), f"at most {percent(limit)}", _result(alert)])
    if tested:
        rows.append(["The loans have had time to default", "", "", "", _result(tested.shortfall is not None)])
        rows.append(["AUC", interval(tested.original_auc), interval(tested.result.auc), "", Badge("Too few", "plain")])
        if tested.auc_limit is not None:
            rows[-1][-2:] = f"at least {number(tested.auc_limit)}", _result(tested.auc_alert)
    return ReportTable(["Check", "Expected", "This batch", "Limit", "Result"], rows)


def _inputs(inputs: Sequence[Stability]) -> ReportTable:
    rows: Rows = [
        [
            each.wording + (" \N{DAGGER}" if each.same_days else ""),
            each.largest_shift(),
            percent(each.importance),
            number(each.psi),
            number(each.limit),
            _result(each.alert),
        ]
        for each in inputs
    ]
    header = ["Input", "Bin whose share moved most", "Weight in the score", "PSI", "Highest allowed", "Result"]
    return ReportTable(header, rows, text_columns=2)


def _grades(tested: Backtest) -> ReportTable:
    rows: Rows = [
        [each.name, *outcome_cells(each), p_value(each.p_value), percent(each.limit), _result(each.alert)]
        for each in (*tested.grades, tested.overall)
    ]
    return ReportTable(
        ["Grade", *OUTCOME_HEADER, "Jeffreys p", "Highest rate allowed", "Result"],
        rows,
        "The Jeffreys test takes the PD as exact. The limit, which decides the alert, also allows for "
        "the error in the PD and for testing several grades.",
    )


def _shift_chart(moved: Stability, title: str) -> figures.Chart:
    def paint(axes: Axes) -> None:
        places = np.arange(len(moved.bins))
        axes.barh(places - 0.2, moved.training, 0.4, color=figures.GREY, alpha=0.6, label="Training")
        axes.barh(places + 0.2, moved.batch, 0.4, label="This batch", color=figures.BLUE)
        axes.set_yticks(places, [figures.label(name, 24) for name in moved.bins])
        axes.set(xlabel="Share of applications", xlim=(0, 1.45 * max(*moved.training, *moved.batch)))
        figures.label_as_shares(axes.xaxis)
        axes.set_title(title)
        axes.grid(axis="y", visible=False)
        axes.invert_yaxis()
        axes.legend()

    return figures.draw(paint, f"{moved.wording}: PSI {moved.psi:.3f}, against a limit of {moved.limit:.3f}.")

"""Predicted against observed default rates, which the validation and monitoring reports both show."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from txscore_core.evaluation.records import Outcomes, Segment
from txscore_core.reports import figures
from txscore_core.reports.formats import count, interval, number, percent, percent_interval
from txscore_core.reports.tables import Table

OUTCOME_HEADER = ("Applications", "Defaults", "Mean PD", "Default rate (95% interval)")


def outcome_cells(found: Outcomes) -> list[str]:
    rate = percent_interval(found.default_rate)
    return [count(found.applications), count(found.defaults), percent(found.mean_pd), rate]


def segment_table(first_column: str, segments: Sequence[Segment], caption: str = "") -> Table:
    rows = [
        [each.name, *outcome_cells(each), interval(each.auc), number(each.calibration_slope, 2)]
        for each in segments
    ]
    return Table([first_column, *OUTCOME_HEADER, "AUC (95% interval)", "Calibration slope"], rows, caption)


def calibration_chart(bands: Sequence[Outcomes], caption: str) -> figures.Chart:
    def paint(axes: Axes) -> None:
        predicted, rates = [band.mean_pd for band in bands], [band.default_rate for band in bands]
        top = 1.05 * max(*predicted, *(rate.high for rate in rates))
        axes.plot([0, top], [0, top], color=figures.GREY, linestyle="--", linewidth=1)
        axes.vlines(predicted, [rate.low for rate in rates], [rate.high for rate in rates], alpha=0.45)
        axes.plot(predicted, [rate.value for rate in rates], "o", markersize=4.5, clip_on=False)
        axes.set(title="Calibration", xlabel="Mean PD", ylabel="Default rate", xlim=(0, top), ylim=(0, top))
        figures.label_as_shares(axes.xaxis, axes.yaxis)

    return figures.draw(paint, caption)

"""Predicted against observed default rates, which the validation and monitoring reports both show."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from txscore_core.evaluation.records import Outcomes
from txscore_core.reports import figures
from txscore_core.reports.formats import count, percent, percent_interval

OUTCOME_HEADER = ("Applications", "Defaults", "Mean PD", "Default rate")
RATE_TICKS = (0.001, 0.004, 0.01, 0.025, 0.05, 0.1, 0.2, 0.4, 0.6, 1)
TICK_GAP = 0.11  # Of the axis: room for a label.
ROOT_SCALE = (lambda rate: np.sqrt(np.maximum(rate, 0)), np.square)


def outcome_cells(found: Outcomes) -> list[str]:
    rate = percent_interval(found.default_rate)
    return [count(found.applications), count(found.defaults), percent(found.mean_pd), rate]


def calibration_chart(bands: Sequence[Outcomes], caption: str, title: str = "Calibration") -> figures.Chart:
    def paint(axes: Axes) -> None:
        predicted, rates = [band.mean_pd for band in bands], [band.default_rate for band in bands]
        top = 1.05 * max(*predicted, *(rate.high for rate in rates))
        axes.plot([0, top], [0, top], color=figures.GREY, linestyle="--", linewidth=1)
        axes.vlines(predicted, [rate.low for rate in rates], [rate.high for rate in rates], alpha=0.45)
        axes.plot(predicted, [rate.value for rate in rates], "o", markersize=4.5, clip_on=False)
        # Most PDs are small, and would crowd into one corner of a linear scale.
        axes.set_xscale("function", functions=ROOT_SCALE)
        axes.set_yscale("function", functions=ROOT_SCALE)
        axes.set(title=title, xlabel="Mean PD", ylabel="Default rate", xlim=(0, top), ylim=(0, top))
        figures.label_as_shares(axes.xaxis, axes.yaxis)
        ticks = [0.0]
        for tick in RATE_TICKS:
            if tick <= top and tick**0.5 - ticks[-1] ** 0.5 >= TICK_GAP * top**0.5:
                ticks.append(tick)
        axes.set(xticks=ticks, yticks=ticks)

    return figures.draw(paint, caption)

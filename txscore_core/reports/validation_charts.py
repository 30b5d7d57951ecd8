"""The validation report's charts."""

import numpy as np
from matplotlib.axes import Axes

from txscore_core.evaluation.validation_record import Screened, Validation
from txscore_core.reports.default_rates import calibration_chart
from txscore_core.reports.figures import BLUE, GREY, ORANGE, Chart, draw, label_as_shares


def roc(validation: Validation) -> Chart:
    def paint(axes: Axes) -> None:
        curve = [0, *validation.curves.false_alarm_rate], [0, *validation.curves.recall]
        axes.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=1)
        axes.fill_between(*curve, color=BLUE, alpha=0.08, linewidth=0)
        axes.plot(*curve, clip_on=False)
        axes.set(title="ROC curve", xlabel="Non-defaulters flagged", ylabel="Defaulters flagged")
        axes.set(xlim=(0, 1), ylim=(0, 1))
        label_as_shares(axes.xaxis, axes.yaxis)

    return draw(paint, f"The area under the curve is the AUC, {validation.auc:.3f}. The dashed line is chance.")


def precision_recall(validation: Validation) -> Chart:
    def paint(axes: Axes) -> None:
        curves = validation.curves
        axes.axhline(validation.default_rate, color=GREY, linestyle="--", linewidth=1)
        axes.step([0, *curves.recall], [curves.precision[0], *curves.precision], clip_on=False)
        axes.set(title="Precision and recall", xlabel="Defaulters flagged", ylabel="Flagged who defaulted")
        axes.set(xlim=(0, 1), ylim=(0, 1))
        label_as_shares(axes.xaxis, axes.yaxis)

    return draw(
        paint,
        f"The average precision is {validation.average_precision:.3f}. The dashed line is chance, "
        f"{validation.default_rate:.3f}.",
    )


def calibration(validation: Validation) -> Chart:
    return calibration_chart(
        validation.calibration,
        "Each point is a band of applications with like PDs, with its 95% interval. "
        "Above the dashed line, the PDs are too low. The scales are square-root.",
    )


def approval(validation: Validation) -> Chart:
    def paint(axes: Axes) -> None:
        cutoffs = validation.cutoffs
        axes.axhline(validation.default_rate, color=GREY, linestyle="--", linewidth=1)
        rates = [each.approval_rate for each in cutoffs], [each.bad_rate for each in cutoffs]
        axes.plot(*rates, "o-", markersize=3.5, clip_on=False)
        axes.set(title="Approval rate against bad rate", xlabel="Approved", ylabel="Bad rate of the approved")
        axes.set(xlim=(0, 1), ylim=(0, None))
        label_as_shares(axes.xaxis, axes.yaxis)

    return draw(paint, "Approving from the lowest PD up. The dashed line is approving at random.")


def distances(screened: Screened, radius: float | None) -> Chart:
    def paint(axes: Axes) -> None:
        axes.plot(np.linspace(0, 1, len(screened.distances)), screened.distances)
        if radius is not None:
            axes.axhline(radius, color=ORANGE, linewidth=1.2)
        # A few far outliers would flatten the rest of the curve.
        top = 1.5 * max(float(np.quantile(screened.distances, 0.95)), radius or 0)
        axes.set(title="Distance from the cluster", xlabel="Defaulters, nearest first", ylabel="Distance")
        axes.set(xlim=(0, 1), ylim=(0, top or 1))
        label_as_shares(axes.xaxis)

    return draw(paint, "Defaulters above the orange boundary are the filter's outliers.")

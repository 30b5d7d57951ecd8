"""The validation report's tables and charts of what the model does with its inputs."""

import textwrap

import numpy as np
from matplotlib.axes import Axes

from txscore_core.evaluation.model_profile import InputShape, ModelProfile
from txscore_core.evaluation.validation_record import Validation
from txscore_core.reports.figures import BLUE, GREY, ORANGE, Chart, draw, label, label_as_shares
from txscore_core.reports.formats import ABSENT, count, number, percent
from txscore_core.reports.tables import Badge, Bar, ReportTable, Rows

MOST_ROWS = 10
MOST_CHARTS = 6
DIRECTIONS = {1: "raises risk", -1: "lowers risk", 0: "either way"}


def inputs(validation: Validation, most: int | None = MOST_ROWS) -> ReportTable:
    ranked = sorted(validation.model.drivers, key=lambda each: -each.importance)
    rows: Rows = [
        [
            each.wording,
            each.name,
            DIRECTIONS[each.direction],
            each.reason_code,
            Bar(each.importance / ranked[0].importance, number(each.importance)),
        ]
        for each in ranked[:most]
    ]
    caption = f"The {len(rows)} strongest of {count(len(ranked))} inputs. " if len(rows) < len(ranked) else ""
    return ReportTable(
        ["Input", "Name", "A higher value", "Reason code", "Mean effect on log-odds"],
        rows,
        caption + "The model cannot move risk against these directions.",
        text_columns=4,
    )


def families(validation: Validation) -> ReportTable:
    shares = list(validation.family_shares.items())[:MOST_ROWS]
    rows: Rows = [[family, Bar(share / shares[0][1], percent(share))] for family, share in shares]
    return ReportTable(["Family of inputs", "Share of the effect"], rows)


def choices(validation: Validation) -> ReportTable:
    return ReportTable(["The final model", ""], list(validation.model.choices.items()), text_columns=2)


def single_inputs(validation: Validation) -> ReportTable:
    rows: Rows = [
        [each.wording, number(each.auc), Badge("Alarm", "bad") if each.alarm else Badge("No alarm", "good")]
        for each in validation.strongest_inputs[:MOST_ROWS]
    ]
    return ReportTable(["Input", "AUC alone", "Result"], rows)


def reasons(profile: ModelProfile) -> ReportTable:
    rows: Rows = [
        [each.code, each.wording, percent(each.first), Bar(each.anywhere, percent(each.anywhere))]
        for each in profile.reasons
    ]
    return ReportTable(
        ["Reason code", "Wording for the customer", "As the first reason", "As any reason"],
        rows,
        f"How often each reason would be given if the riskiest {profile.declined_share:.0%} of these applications "
        "were declined.",
        text_columns=2,
    )


def scorecard(profile: ModelProfile) -> ReportTable:
    rows: Rows = [
        [
            "" if place else shape.wording,
            band.label,
            str(band.points),
            count(band.applications),
            count(band.defaults),
            percent(band.default_rate.value) if band.default_rate else ABSENT,
        ]
        for shape in profile.shapes
        for place, band in enumerate(shape.bands)
    ]
    return ReportTable(
        ["Characteristic", "Band", "Points", "Applications", "Defaults", "Default rate"],
        rows,
        "Take one band from each characteristic and add up the points: that is the score. The points allow for the "
        "other characteristics, so they need not follow each band's own default rate.",
        text_columns=2,
    )


def shapes(profile: ModelProfile) -> list[Chart]:
    return [_shape(shape) for shape in profile.shapes[:MOST_CHARTS]]


def _shape(shape: InputShape) -> Chart:
    bands = [band for band in shape.bands if band.default_rate]
    observed, low, high = np.array(
        [[*band.default_rate.model_dump().values()] for band in bands if band.default_rate]
    ).T
    places, known = np.arange(len(bands)), sum(not band.missing for band in bands)

    def paint(axes: Axes) -> None:
        spread = np.maximum([observed - low, high - observed], 0)
        axes.errorbar(places, observed, spread, fmt="o", color=GREY, markersize=4, linewidth=1, label="Observed")
        for name, colour, title in (("mean_pd", BLUE, "Mean PD"), ("own_pd", ORANGE, "This input alone")):
            line = np.array([getattr(band, name) for band in bands], dtype=np.float64)
            axes.plot(places[:known], line[:known], ".-", color=colour, label=title)
            axes.plot(places[known:], line[known:], ".", color=colour)
        axes.set_xticks(places, [band.label for band in bands], rotation=30, ha="right", rotation_mode="anchor")
        axes.set(title=textwrap.fill(label(shape.wording, 90), 48), ylabel="Default rate", ylim=(0, None))
        axes.legend()
        label_as_shares(axes.yaxis)

    return draw(paint, f"{shape.name}, with the reason code {shape.reason_code}.")

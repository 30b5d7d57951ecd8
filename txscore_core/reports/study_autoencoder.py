"""The report of `study autoencoder`."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from txscore_core.reports import formats
from txscore_core.reports import study_parts as parts
from txscore_core.reports.figures import BLUE, GREY, ORANGE, Chart, draw, label
from txscore_core.reports.study_parts import capitalized
from txscore_core.reports.tables import ReportTable, Rows
from txscore_core.studies.records import AutoencoderTable, Leak, PaperFindings
from txscore_core.studies.wording import autoencoder_name, words

CHARTED_INPUTS = 16


def headline_tables(findings: PaperFindings) -> dict[str, ReportTable]:
    filters = {title(table): _filter_table(table) for table in findings.tables}
    leaks = parts.leak_table(_headline_leaks(findings))
    return {"Baselines": _baseline_table(findings), **filters, "As published": leaks}


def title(table: AutoencoderTable) -> str:
    return capitalized(autoencoder_name(table.configuration))


def _headline_leaks(findings: PaperFindings) -> list[Leak]:
    """The baselines, and each autoencoder in the paper's winning set-up."""
    filtered = (row.filtered for table in findings.tables for row in table.rows)
    shown = [*findings.baselines, *(each for each in filtered if each.configuration.features == "encoder")]
    return [leak for each in shown for leak in findings.leaks if leak.configuration == each.configuration]


def _baseline_table(findings: PaperFindings) -> ReportTable:
    rows = [
        [
            capitalized(words(result.configuration.classifier)),
            formats.interval(result.auc),
            formats.number(result.metrics.weighted_f1),
            str(findings.chosen.fitted.get(result.configuration.classifier, 0)),
        ]
        for result in findings.baselines
    ]
    caption = "Each fold's best classifier is the one that won its grid search, on training rows alone."
    return ReportTable(["Classifier", "ROC AUC (95%)", "Weighted F1", "Folds won"], rows, caption)


def _filter_table(table: AutoencoderTable) -> ReportTable:
    rows: Rows = [
        [
            capitalized(row.everyone.configuration.features),
            *(formats.number(result.auc.value) for result in (row.everyone, row.random, row.filtered)),
            formats.difference(row.over_everyone.interval),
            parts.judgement(row.over_everyone),
            formats.difference(row.over_random.interval),
            parts.judgement(row.over_random),
        ]
        for row in table.rows
    ]
    header = [
        "Features",
        "All",
        "Random",
        "Filtered",
        "Filtered less all",
        "Finding",
        "Filtered less random",
        "Finding",
    ]
    gain = table.encoder_over_pca
    caption = (
        f"The filter removed {table.removed_share:.0%} of the training defaulters. With all of them, "
        f"the encoder's AUC less PCA's, both of width {table.configuration.width}, is "
        f"{formats.difference(gain.interval)}: {gain.judgement}."
    )
    return ReportTable(header, rows, caption)


def outlier_table(findings: PaperFindings) -> ReportTable:
    rows = [
        [each.client_id, f"{each.removed} of {each.screened}", formats.percent(each.distance)]
        for each in findings.outliers
    ]
    header = ["Client", "Folds in which removed", "Percentile of distance"]
    return ReportTable(header, rows, "The furthest defaulters. outliers.csv lists every one, for each autoencoder.")


def importance_chart(importances: dict[str, float]) -> Chart:
    shown = list(importances.items())[:CHARTED_INPUTS]

    def paint(axes: Axes) -> None:
        axes.barh(range(len(shown)), [share for _, share in shown], color=BLUE)
        axes.set_yticks(range(len(shown)), [label(name) for name, _ in shown])
        axes.invert_yaxis()
        axes.grid(axis="y", visible=False)
        axes.xaxis.set_major_formatter(PercentFormatter(1))

    return draw(paint, "Feature importance in a random forest on the whole portfolio.")


def sweep_chart(findings: PaperFindings) -> Chart:
    widths = [result.configuration.width or 0 for result in findings.sweep]
    aucs = np.array([[result.auc.value, result.auc.low, result.auc.high] for result in findings.sweep]).T

    def paint(axes: Axes) -> None:
        axes.errorbar(widths, aucs[0], np.abs(aucs[1:] - aucs[0]), fmt="o-", elinewidth=1, label="Encoder, filtered")
        axes.axhline(findings.chosen.auc.value, color=ORANGE, linestyle="--", label="Baseline")
        axes.set(xlabel="Latent width", ylabel="ROC AUC", xlim=(widths[0] - 1, widths[-1] + 1))
        axes.xaxis.set_major_locator(MaxNLocator(16, integer=True))
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)

    return draw(paint, "AUC by latent width, with 95% intervals.", size=(9.6, 3))


def latent_chart(tables: Sequence[AutoencoderTable]) -> Chart:
    snapshots = [(table, snapshot) for table in tables for snapshot in table.training.snapshots]

    def paint(*panels: Axes) -> None:
        for axes, (table, snapshot) in zip(panels, snapshots, strict=True):
            colours = [BLUE if inside else ORANGE for inside in table.training.inside]
            across, up = np.transpose(snapshot.points)
            axes.scatter(across, up, s=5, c=colours, linewidths=0)
            axes.set(xticks=[], yticks=[], xlabel=f"Step {snapshot.step}")
            if snapshot is table.training.snapshots[0]:
                axes.set_ylabel(capitalized(words(table.configuration.regularizer)))

    caption = (
        "A sample of defaulters in the latent space as training proceeds, along the two main axes of the "
        "last step. Blue ones end in the cluster, orange ones are removed."
    )
    grid = len(tables), len(snapshots) // len(tables)
    return draw(paint, caption, size=(9.6, 1.9 * len(tables)), grid=grid, raster=True)


def distance_chart(tables: Sequence[AutoencoderTable]) -> Chart:
    def paint(*panels: Axes) -> None:
        for axes, table in zip(panels, tables, strict=True):
            distances = table.training.distances
            axes.plot(np.linspace(0, 1, len(distances)), distances)
            axes.axhline(table.training.radius, color=GREY, linestyle="--")
            axes.set(title=title(table), xlabel="Defaulters, nearest first")
            axes.xaxis.set_major_formatter(PercentFormatter(1))
        panels[0].set_ylabel("Distance")

    caption = (
        "Sorted distances from the centre, or for the neighbour regulariser from the nearest defaulters. "
        "The dashed line is the boundary."
    )
    return draw(paint, caption, size=(9.6, 2.8), grid=(1, len(tables)))

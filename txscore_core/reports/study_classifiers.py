"""The report of `study classifiers`."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from txscore_core.reports import formats
from txscore_core.reports import study_parts as parts
from txscore_core.reports.figures import BLUE, GREEN, GREY, ORANGE, Chart, draw
from txscore_core.reports.study_parts import capitalized
from txscore_core.reports.tables import Cell, ReportTable
from txscore_core.studies.records import Effect, Result, ThesisFindings
from txscore_core.studies.wording import describe, words

TOP = 10
CHARTED = {
    "balanced_accuracy": "Balanced accuracy",
    "type_1_error": "Type I error",
    "type_2_error": "Type II error",
    "recall": "Recall",
    "specificity": "Specificity",
}
METRICS = CHARTED | {"accuracy": "Accuracy", "weighted_f1": "F1"}


def headline_tables(findings: ThesisFindings) -> dict[str, ReportTable]:
    return {
        "Top ten": _ranking_table(findings.ranked[:TOP]),
        "Effect of each factor": _effects_table(findings.effects),
        "As published": parts.leak_table(findings.leaks[:TOP]),
    }


def subset_table(findings: ThesisFindings) -> ReportTable:
    subsets = [r for r in findings.results if r.configuration.subset and r.configuration.protocol == "leak_free"]
    return _ranking_table(sorted(subsets, key=lambda result: -result.auc.value)[:TOP])


def _ranking_table(results: Sequence[Result]) -> ReportTable:
    def row(place: int, result: Result) -> list[str]:
        each = result.configuration
        resampling = f"subset {each.subset}" if each.subset else each.resampling
        factors = [capitalized(words(each.classifier)), each.features, resampling, words(each.selection)]
        metrics = [formats.number(getattr(result.metrics, name), 2) for name in METRICS]
        return [str(place), *factors, formats.interval(result.auc), *metrics]

    header = ["#", "Classifier", "Features", "Resampling", "Selection", "ROC AUC (95%)", *METRICS.values()]
    return ReportTable(header, [row(*each) for each in enumerate(results, 1)], text_columns=5)


def _effects_table(effects: Sequence[Effect]) -> ReportTable:
    def row(effect: Effect) -> list[Cell]:
        gain, level = effect.gain, [effect.factor.capitalize(), capitalized(effect.level)]
        found: list[Cell] = [formats.difference(gain.interval), parts.judgement(gain)] if gain else ["reference", ""]
        return [*level, parts.auc_bar(effect.auc), *found]

    header = ["Factor", "Level", "Mean AUC", "Difference", "Finding"]
    return ReportTable(header, [row(effect) for effect in effects], parts.JUDGEMENT_NOTE, text_columns=2)


def confusion_table(place: int, result: Result) -> ReportTable:
    counts = result.metrics
    rows = [
        ["Repaid", formats.count(counts.true_negatives), formats.count(counts.false_positives)],
        ["Defaulted", formats.count(counts.false_negatives), formats.count(counts.true_positives)],
    ]
    return ReportTable([f"#{place}", "Cleared", "Flagged"], rows, capitalized(describe(result.configuration)))


def spread_chart(ranked: Sequence[Result]) -> Chart:
    names = list(dict.fromkeys(result.configuration.classifier for result in ranked))

    def paint(axes: Axes) -> None:
        for features, colour, shift in (("AG", BLUE, -0.2), ("FCR", ORANGE, 0), ("FCRC", GREEN, 0.2)):
            shown = [result for result in ranked if result.configuration.features == features]
            heights = [names.index(result.configuration.classifier) + shift for result in shown]
            axes.plot([result.auc.value for result in shown], heights, "o", ms=4, color=colour, label=features)
        axes.axvline(0.5, color=GREY, linewidth=1, linestyle="--")
        axes.set_yticks(range(len(names)), [capitalized(words(name)) for name in names])
        axes.set(xlabel="ROC AUC", ylim=(len(names) - 0.5, -0.5))
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))

    return draw(paint, "A dot for each configuration. The dashed line is chance.", size=(9.6, 3.6))


def metrics_chart(top: Sequence[Result]) -> Chart:
    places = range(1, len(top) + 1)

    def paint(*panels: Axes) -> None:
        for axes, (name, title) in zip(panels, CHARTED.items(), strict=True):
            axes.vlines(places, 0, [getattr(result.metrics, name) for result in top], color=BLUE, linewidth=8)
            axes.plot(places, [result.metrics.accuracy for result in top], color=ORANGE)
            axes.set(title=title, ylim=(0, 1), yticks=[0, 0.5, 1], xticks=places[::3], xlim=(0.3, len(top) + 0.7))

    caption = "The top ten by rank, at a score of one half. The orange line is accuracy."
    return draw(paint, caption, size=(9.6, 2.2), grid=(1, len(CHARTED)))

"""What both reports must own up to: the leak in the sources' order, and the caps that applied."""

from collections.abc import Sequence

from txscore_core.studies.cells import INNER_FOLDS, TUNING_ROWS
from txscore_core.studies.classifiers import CLASSIFIERS
from txscore_core.studies.clusters import CLUSTERED_ROWS
from txscore_core.studies.grid import ALL_PAIRS_DEFAULTERS, Plan
from txscore_core.studies.portfolio import MAX_CATEGORIES
from txscore_core.studies.records import Leak, PortfolioSummary
from txscore_core.studies.wording import describe, words


def leak_sentences(leaks: Sequence[Leak]) -> list[str]:
    if not leaks:
        return []
    proposed = (leak for leak in leaks if leak.configuration.filter != "random")
    top = max(proposed, key=lambda leak: leak.as_published.value)
    leaking = top.shuffled.low > 0.5
    return [
        f"In the source's own order of steps, {describe(top.configuration)} reaches "
        f"{top.as_published.value:.3f}, against {top.leak_free.value:.3f} without leaks. The same steps give "
        f"{top.shuffled.value:.3f} on shuffled labels, where there is nothing to learn"
        + (": leakage alone can produce that much." if leaking else ", which is no better than chance.")
    ]


def notes(plan: Plan, portfolio: PortfolioSummary) -> list[str]:
    cells = [planned.cell for planned in plan.cells]
    used = {name for cell in cells for _, name in cell.models}
    lines = []
    for name, classifier in CLASSIFIERS.items():
        if name in used and classifier.note:
            lines.append(classifier.note)
        if name in used and classifier.max_rows:
            lines.append(f"The {words(name)} classifier trains on at most {classifier.max_rows:,} rows.")
    if any(cell.search for cell in cells):
        lines.append(
            f"The grid search uses {INNER_FOLDS} inner folds of at most {TUNING_ROWS:,} training rows."
        )
    if any(cell.treatment.inputs.features == "FCRC" for cell in cells):
        lines.append(
            f"Clusters are learned from at most {CLUSTERED_ROWS:,} training rows; "
            "every other row joins its nearest one's."
        )
    autoencoders = (each.autoencoder for each in plan.representations() if each.autoencoder)
    for regularizer, limit in sorted({(each.regularizer, each.max_defaulters) for each in autoencoders}):
        if limit < max(portfolio.defaulters, ALL_PAIRS_DEFAULTERS + 1):
            lines.append(f"The {words(regularizer)} regulariser trains on at most {limit:,} defaulters.")
    if len(portfolio.categories) > MAX_CATEGORIES:
        lines.append(f"Beyond the {MAX_CATEGORIES} commonest categories, the rest count as one.")
    return lines

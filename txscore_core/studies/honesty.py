"""What both reports must own up to: leaks in the data or in the sources' order, and the caps that applied."""

from collections.abc import Sequence

import polars as pl

from txscore_core.evaluation.leaks import ALARM_AUC, single_input_aucs
from txscore_core.studies.cells import INNER_FOLDS, TUNING_ROWS
from txscore_core.studies.classifiers import CLASSIFIERS
from txscore_core.studies.clusters import CLUSTERED_ROWS
from txscore_core.studies.grid import ALL_PAIRS_DEFAULTERS, Plan
from txscore_core.studies.portfolio import MAX_CATEGORIES, Columns, Portfolio
from txscore_core.studies.records import Conclusion, Leak, PortfolioSummary
from txscore_core.studies.wording import describe, words
from txscore_core.training.splits import assign_folds

NAMED_INPUTS = 3


def with_cautions(conclusion: Conclusion, portfolio: Portfolio, inputs: Columns, seed: int) -> Conclusion:
    """Opens the conclusion with any doubt about the data itself, which no order of steps can remove."""
    cautions = []
    if telling := _giveaways(portfolio, inputs, seed):
        cautions.append(
            f"Possible leak: the label is nearly given away by {', '.join(telling[:NAMED_INPUTS])}"
            f"{' and others' if len(telling) > NAMED_INPUTS else ''}. "
            "Unless that was known on the day of each decision, every figure here is too good."
        )
    if portfolio.as_of_inferred:
        cautions.append(
            "Applications without a date use the client's whole history. "
            "If one runs past the loan decision, these figures are too good."
        )
    if not cautions:
        return conclusion
    return Conclusion(headline=conclusion.headline, tone="warn", sentences=[*cautions, *conclusion.sentences])


def _giveaways(portfolio: Portfolio, inputs: Columns, seed: int) -> list[str]:
    folds = assign_folds(portfolio.labels, portfolio.clients, INNER_FOLDS, seed)
    unnamed = pl.DataFrame(list(inputs.values()), orient="col")  # Polars takes some names for patterns.
    aucs = single_input_aucs(unnamed, portfolio.labels, folds).values()
    ranked = sorted(zip(inputs, aucs, strict=True), key=lambda item: -item[1])
    return [f"{name!r} (AUC {auc:.3f})" for name, auc in ranked if auc >= ALARM_AUC]


def leak_sentences(leaks: Sequence[Leak]) -> list[str]:
    if not leaks:
        return []
    proposed = (leak for leak in leaks if leak.configuration.filter != "random")
    top = max(proposed, key=lambda leak: leak.as_published.value)
    reading = "leakage alone can produce that much"
    if top.shuffled.low <= 0.5:
        reading = "that is not shown to beat chance"
    return [
        f"In the source's own order of steps, {describe(top.configuration)} reaches "
        f"{top.as_published.value:.3f}, against {top.leak_free.value:.3f} without leaks. The same steps give "
        f"{top.shuffled.value:.3f} on shuffled labels, where there is nothing to learn: {reading}."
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
        lines.append(f"The grid search uses {INNER_FOLDS} inner folds of at most {TUNING_ROWS:,} training rows.")
    if any(cell.treatment.inputs.features == "FCRC" for cell in cells):
        lines.append(
            f"Clusters are learned from at most {CLUSTERED_ROWS:,} training rows; "
            "every other row joins its nearest one's."
        )
    autoencoders = (each.autoencoder for each in plan.representations() if each.autoencoder)
    for regularizer, limit in sorted({(each.regularizer, each.max_defaulters) for each in autoencoders}):
        if limit <= ALL_PAIRS_DEFAULTERS or limit < portfolio.defaulters:
            lines.append(f"The {words(regularizer)} regulariser trains on at most {limit:,} defaulters.")
    if len(portfolio.categories) > MAX_CATEGORIES:
        lines.append(f"Beyond the {MAX_CATEGORIES} commonest categories, the rest count as one.")
    return lines

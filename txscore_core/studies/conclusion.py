"""What both studies report: a conclusion with its caveats, the sources' leaks, and the caps that applied."""

from collections.abc import Sequence

import polars as pl

from txscore_core.evaluation.caveats import UNDATED, data_caveats, warning
from txscore_core.evaluation.leaks import single_input_aucs
from txscore_core.evaluation.records import Tone, Verdict
from txscore_core.studies.cells import INNER_FOLDS, TUNING_ROWS
from txscore_core.studies.classifiers import CLASSIFIERS
from txscore_core.studies.clusters import CLUSTERED_ROWS
from txscore_core.studies.grid import ALL_PAIRS_DEFAULTERS, StudyPlan
from txscore_core.studies.portfolio import MAX_CATEGORIES, Columns, Portfolio
from txscore_core.studies.records import Leak, PortfolioSummary, StudyFindings
from txscore_core.studies.results import Results
from txscore_core.studies.wording import describe, words
from txscore_core.training.splits import assign_folds

# A headline, its tone, and the sentences under it.
Answer = tuple[str, Tone, list[str]]


def study_findings(
    plan: StudyPlan, portfolio: Portfolio, summary: PortfolioSummary, results: Results, inputs: Columns, answer: Answer
) -> StudyFindings:
    """No order of steps can remove a doubt about the data itself, so such a doubt qualifies the answer."""
    folds = assign_folds(portfolio.labels, portfolio.clients, INNER_FOLDS, plan.split.seed)
    unnamed = pl.DataFrame(list(inputs.values()), orient="col")  # Polars takes some names for patterns.
    alone = single_input_aucs(unnamed, portfolio.labels, folds).values()
    aucs = {f"“{name}”": auc for name, auc in zip(inputs, alone, strict=True)}
    caveats = list(data_caveats(aucs, summary.defaulters, undated=portfolio.as_of_inferred))
    if constant := sum(results.of[each].constant for each in results.rankings):
        caveats.append(warning(f"Configurations that gave everyone one score are left out of the means: {constant}."))
    (headline, tone, (first, *sentences)), leaks = answer, results.leaks()
    if caveats and caveats[0].tone == "bad":
        headline, tone = "Do not rely on this study: an input may leak the label", "bad"
    elif portfolio.as_of_inferred:
        headline, tone = f"{UNDATED}. {headline}", "warn"
    return StudyFindings(
        portfolio=summary,
        split=plan.split,
        verdict=Verdict.of(headline, tone, first, caveats),
        sentences=sentences + _leak_sentences(leaks),
        results=list(results.of.values()),
        leaks=sorted(leaks, key=lambda leak: -leak.as_published.value),
        notes=_notes(plan, summary),
    )


def _leak_sentences(leaks: Sequence[Leak]) -> list[str]:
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


def _notes(plan: StudyPlan, portfolio: PortfolioSummary) -> list[str]:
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

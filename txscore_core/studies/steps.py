"""The steps that need the learners.

Importing this one module loads every learner, so threads never import those libraries against each other.
"""

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from txscore_core.settings import Settings
from txscore_core.store import Artifact, Contents, step
from txscore_core.studies import designs
from txscore_core.studies.cells import run_cell
from txscore_core.studies.grid import Cell, Representation, Study, StudyPlan
from txscore_core.studies.paper_findings import paper_findings
from txscore_core.studies.portfolio import Portfolio
from txscore_core.studies.records import PortfolioSummary
from txscore_core.studies.representations import Inputs, learn_representation
from txscore_core.studies.results import Results, results_table
from txscore_core.studies.thesis_findings import thesis_findings
from txscore_core.training.threads import one_thread

# The thesis stops its logistic regression at 100 iterations, converged or not.
warnings.filterwarnings("ignore", category=ConvergenceWarning, module=r"sklearn\.linear_model\._logistic")


@step
def plan_study(portfolio: Artifact, study: Study, settings: Settings, as_published: bool) -> Contents:
    summary = portfolio.record("summary.json", PortfolioSummary)
    return {"plan.json": designs.plan_study(study, summary, settings, as_published)}


@step
def learn_features(portfolio: Artifact, wanted: Representation) -> Contents:
    with one_thread():
        return learn_representation(Portfolio.load(portfolio), wanted)


@step
def fit_cell(cell: Cell, features: Artifact, screen: Artifact | None, baseline: Artifact | None) -> Contents:
    inputs, removed = Inputs.load(features), None
    if screen:
        removed = np.isin(inputs.rows.origins, screen.frame("screen.parquet").filter("removed")["row"])
    with one_thread():
        return run_cell(cell, inputs, removed, baseline.frame("fits.parquet") if baseline else None)


@step
def compare_results(
    portfolio: Artifact, planned: Artifact, learned: Sequence[Artifact], cells: Sequence[Artifact]
) -> Contents:
    """`learned` and `cells` are in the plan's order."""
    layout, summary = planned.record("plan.json", StudyPlan), portfolio.record("summary.json", PortfolioSummary)
    studied, results = Portfolio.load(portfolio), Results.gather(layout, cells)
    table = results_table(list(results.of.values()))
    if layout.study == "classifiers":
        return {"results.parquet": table, "findings.json": thesis_findings(layout, studied, summary, results)}
    encoders = dict(zip(layout.representations(), learned, strict=True))
    findings, outliers = paper_findings(layout, studied, summary, results, encoders)
    return {"results.parquet": table, "findings.json": findings, "outliers.parquet": outliers}

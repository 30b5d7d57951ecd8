import numpy as np
import polars as pl

from txscore_core.settings import Settings
from txscore_core.store import Artifact
from txscore_core.studies import steps
from txscore_core.studies.grid import Plan
from txscore_core.studies.portfolio import Portfolio, study_sums
from txscore_core.synthetic import SyntheticPortfolio


def noise_portfolio(clients, columns=16, seed=0):
    random = np.random.default_rng(seed)
    vectors = pl.DataFrame(random.normal(size=(clients, columns)))
    labels = random.permutation(np.arange(clients) % 10 == 0).astype(np.int8)
    return Portfolio.of_vectors(vectors.with_columns(default=labels))


def portfolio_of(ledger, applications, study="classifiers"):
    return Portfolio.of_transactions([study_sums(ledger, applications, study, Settings().features)])


def synthetic_portfolio(study, clients=400, kind="category"):
    return portfolio_of(*SyntheticPortfolio(clients, 60, kind).frames(), study)


def run_study(store, study, portfolio, settings, as_published=False) -> Artifact:
    """The flows' steps one after another, without Prefect."""

    def cached(step, *inputs):
        return store.cached(step.__name__, inputs, lambda: step(*inputs))

    stored = store.cached("portfolio", portfolio.table.rows.hash_rows().to_list(), portfolio.contents)
    planned = cached(steps.plan, stored, study, settings, as_published)
    plan = planned.record("plan.json", Plan)
    learned = {each: cached(steps.represent, stored, each) for each in plan.representations()}
    cells = []
    for each in plan.cells:
        treatment, baseline = each.cell.treatment, None if each.baseline is None else cells[each.baseline]
        cells.append(cached(steps.fit, each.cell, learned[treatment.inputs], learned.get(treatment.screen), baseline))
    return cached(steps.conclude, stored, planned, list(learned.values()), cells)

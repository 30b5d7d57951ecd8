import numpy as np
import polars as pl

from txscore_core.runner import in_threads
from txscore_core.settings import Settings
from txscore_core.store import Artifact, step
from txscore_core.studies import pipeline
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
    @step
    def given(rows):
        return portfolio.contents()

    with in_threads(store) as run:
        stored = run.submit(given, portfolio.table.rows.hash_rows().to_list())
        return pipeline.run_study(run, study, stored, settings, as_published).result()

from functools import cache

import numpy as np
import polars as pl

from txscore_core.features.build import build_features
from txscore_core.settings import Settings
from txscore_core.synthetic import SyntheticPortfolio
from txscore_core.training.filtering import DEFAULTERS, Boundary, Screening
from txscore_core.training.procedure import fit_model
from txscore_core.training.training_set import TrainingSet

UNFILTERED = Settings(filter={"mode": "never"}, model={"folds": 3})


@cache
def portfolio(clients=500, seed=0):
    """Synthetic, with balances and MCCs."""
    return SyntheticPortfolio(clients, rows=40, kind="mcc", seed=seed).frames()


@cache
def trained():
    return fit_model(*portfolio(), UNFILTERED)


def training_set(ledger, applications, settings=UNFILTERED):
    return TrainingSet.build(build_features(ledger, applications, settings.features), settings)


def removing(training, split, choose):
    """A screening that removes the training defaulters for which `choose(their rows)` is true."""
    rows = training.training_rows(split)["row"].to_numpy()
    rows = rows[training.labels(rows) == 1]
    columns = [training.table.rows["application"].to_numpy()[rows], np.zeros(len(rows)), choose(rows)]
    return Screening(pl.DataFrame(columns, DEFAULTERS, orient="col"), Boundary(radius=1, device="cpu"))

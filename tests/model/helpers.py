from functools import cache

import numpy as np
import polars as pl
from scipy.special import expit

from txscore_core.features.build import build_features
from txscore_core.models import fit_model
from txscore_core.settings import Settings
from txscore_core.synthetic import SyntheticPortfolio
from txscore_core.training.blend import Blender
from txscore_core.training.filtering import DEFAULTERS, Boundary, Screening
from txscore_core.training.inner_folds import InnerFolds
from txscore_core.training.learners.learner import Lesson
from txscore_core.training.training_set import TrainingSet

UNFILTERED = Settings(filter={"mode": "never"}, model={"folds": 3})
DIRECTIONS = np.array([1, -1, 1, 1, 1])  # Of `sample`.


@cache
def portfolio(clients=500, seed=0):
    """Synthetic, with balances and MCCs."""
    return SyntheticPortfolio(clients, rows=40, kind="mcc", seed=seed).frames()


@cache
def trained():
    return fit_model(*portfolio(), UNFILTERED)


def training_set(ledger, applications, unreadable=()):
    return TrainingSet.build(build_features(ledger, applications, UNFILTERED.features), 3, 0, unreadable)


def removing(training, split, choose):
    """A screening that removes the training defaulters for which `choose(their rows)` is true."""
    rows = training.training_rows(split)["row"].to_numpy()
    rows = rows[training.labels(rows) == 1]
    columns = [training.table.rows["application"].to_numpy()[rows], np.zeros(len(rows)), choose(rows)]
    return Screening(pl.DataFrame(columns, DEFAULTERS, orient="col"), Boundary(radius=1, device="cpu"))


def sample(rows, seed=0):
    """Five inputs: one with gaps, one of whole numbers, two that interact, and noise."""
    random = np.random.default_rng(seed)
    values = random.normal(size=(5, rows)).astype(np.float32)
    values[1] = np.rint(values[1])
    missing = random.random(rows) < 0.2
    log_odds = np.where(missing, 1, values[0]) - values[1] + (values[2] > 0) * (values[3] > 0) - 2
    values[0, missing] = np.nan
    return values, (random.random(rows) < expit(log_odds)).astype(np.int8)


@cache
def blender(model_type="blend", threads=1):
    values, labels = sample(3_000)
    lesson = Lesson(values, InnerFolds.deal(labels, np.arange(3_000), seed=0), DIRECTIONS, 0, threads)
    return Blender(model_type, lesson, list("abcde"), np.arange(5))


def with_model(**settings):
    return Settings(filter={"mode": "never"}, model={"folds": 3, **settings})

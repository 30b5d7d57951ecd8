"""Ledger and applications in, a row of features per application out."""

import numpy as np
import polars as pl

from txscore_core.features.arrays import Floats
from txscore_core.features.catalogue import COLUMNS, FEATURES
from txscore_core.features.facts import Facts
from txscore_core.features.history import Cut
from txscore_core.features.table import FeatureTable
from txscore_core.features.vectors import category_sums, stacked
from txscore_core.settings.features import FeatureSettings


def build_features(ledger: pl.DataFrame, applications: pl.DataFrame | None, settings: FeatureSettings) -> FeatureTable:
    """With no `applications`, each client applies once, on the day after their last transaction."""
    cut = Cut(ledger, applications, settings)
    values = np.full((len(COLUMNS), len(cut.applications)), np.nan, dtype=np.float32)
    categories: list[pl.DataFrame] = []
    for history in cut.batches():
        values[:, history.positions] = _evaluate(Facts(history))
        categories.extend(category_sums(history))
    return FeatureTable(cut.applications, stacked(categories), values)


def _evaluate(facts: Facts) -> Floats:
    blocks = []
    for feature in FEATURES:
        block = feature.formula(facts).reshape(-1, facts.size)[: len(feature.periods)]
        blocks.append(np.where(facts.has_balance, block, np.nan) if feature.needs_balance else block)
    return np.concatenate(blocks, dtype=np.float32)

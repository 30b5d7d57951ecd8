"""Ledger and applications in, a row of features per application out."""

import numpy as np
import polars as pl

from txscore_core.arrays import InputMatrix
from txscore_core.features.catalogue import COLUMNS, FEATURES
from txscore_core.features.definitions import FeatureDefinitions
from txscore_core.features.facts import Facts, facts_of
from txscore_core.features.history import SortedLedger
from txscore_core.features.table import FeatureTable
from txscore_core.features.vectors import category_sums, stacked
from txscore_core.settings.features import FeatureSettings


def build_features(
    ledger: pl.DataFrame, applications: pl.DataFrame | None, definitions: FeatureDefinitions | FeatureSettings
) -> FeatureTable:
    """With no `applications`, each client applies once, on the day after their last transaction."""
    if isinstance(definitions, FeatureSettings):
        definitions = FeatureDefinitions.of(definitions)
    ordered = SortedLedger(ledger, applications, definitions.categoriser)
    values = np.full((len(COLUMNS), len(ordered.applications)), np.nan, dtype=np.float32)
    categories: list[pl.DataFrame] = []
    for rows in ordered.batches():
        values[:, rows.positions] = _evaluate(facts_of(rows, definitions))
        categories.extend(category_sums(rows))
    return FeatureTable(ordered.applications, stacked(categories), values)


def _evaluate(facts: Facts) -> InputMatrix:
    blocks = []
    for feature in FEATURES:
        block = feature.formula(facts).reshape(-1, len(facts.has_balance))[: len(feature.periods)]
        blocks.append(np.where(facts.has_balance, block, np.nan) if feature.needs_balance else block)
    return np.concatenate(blocks, dtype=np.float32)

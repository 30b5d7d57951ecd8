"""Ledger and applications in, a row of features per application out."""

import numpy as np
import polars as pl

from txscore_core.arrays import InputMatrix
from txscore_core.features.catalogue import COLUMNS, FEATURES
from txscore_core.features.definitions import FeatureDefinitions
from txscore_core.features.facts import Facts, facts_of
from txscore_core.features.history import batches
from txscore_core.features.row_codes import RowCodes
from txscore_core.features.sorted_ledger import SortedLedger
from txscore_core.features.table import FeatureTable
from txscore_core.features.unknown_money import money_by_payee
from txscore_core.features.vectors import category_sums, stacked
from txscore_core.settings.features import FeatureSettings


def build_features(
    ledger: pl.DataFrame, applications: pl.DataFrame | None, definitions: FeatureDefinitions | FeatureSettings
) -> FeatureTable:
    """With no `applications`, each client applies once, on the day after their last transaction."""
    definitions = FeatureDefinitions.of(definitions)
    rules = definitions.rules
    ordered = SortedLedger(ledger, applications, skips_unobserved=rules.skips_unobserved)
    codes = RowCodes.of(definitions.categoriser.apply(ordered.frame), for_inputs=True)
    values = np.full((len(COLUMNS), len(ordered.applications)), np.nan, dtype=np.float32)
    categories: list[pl.DataFrame] = []
    categorised = np.zeros(len(ordered.applications), dtype=np.bool_)
    has_category = ordered.frame["category"].is_not_null().to_numpy()
    seen, unknown = np.zeros((2, len(ledger)), dtype=np.bool_)
    for rows in batches(ordered, codes, finds_patterns=rules.finds_patterns):
        values[:, rows.positions] = _evaluate(facts_of(rows, rules))
        categories.extend(category_sums(rows, codes, rules))
        categorised[rows.positions] = np.logical_or.reduceat(has_category.take(rows.ledger_rows), rows.first)
        seen[rows.ledger_rows] = True
        unknown[rows.ledger_rows[~rows.understood]] = True
    money = money_by_payee(ordered.frame["amount"].to_numpy() * seen, unknown, codes)
    applications = ordered.applications.hstack([pl.Series("categorised", categorised)])
    return FeatureTable(applications, stacked(categories), values, money)


def _evaluate(facts: Facts) -> InputMatrix:
    size, place = len(facts.has_balance), 0
    values = np.full((len(COLUMNS), size), np.nan, dtype=np.float32)
    any_balance = facts.has_balance.any()
    for feature in FEATURES:
        block = values[place : (place := place + len(feature.periods))]
        if any_balance or not feature.needs_balance:
            found = feature.formula(facts).reshape(-1, size)[: len(block)]
            np.copyto(block, found, "unsafe", where=facts.has_balance if feature.needs_balance else True)
    return values

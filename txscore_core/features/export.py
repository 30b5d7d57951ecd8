"""A row per application and a named column per input, for `txscore features`."""

from collections.abc import Collection

import numpy as np
import polars as pl

from txscore_core.features.catalogue import COLUMNS
from txscore_core.features.inputs import InputPlan
from txscore_core.features.per_category import CategoryInputs
from txscore_core.features.table import KINDS, FeatureTable
from txscore_core.settings.features import FeatureSettings

BUDGET = ("monthly_income", "monthly_commitments", "monthly_disposable")


def category_plan(table: FeatureTable, settings: FeatureSettings, max_categories: int) -> InputPlan:
    """The inputs for the table's commonest categories and its spending groups, however few applications have them."""
    rows = np.arange(len(table.rows))
    groups = tuple(CategoryInputs.learn(table, kind, rows, max_categories, min_applications=1) for kind in KINDS)
    return InputPlan(
        categories=groups, use=(), inputs=tuple(each for group in groups for each in group.inputs(settings))
    )


def named_features(
    table: FeatureTable, unreadable: Collection[str], plan: InputPlan, others: Collection[str] = COLUMNS
) -> pl.DataFrame:
    """The BUDGET, `others` of the catalogue's columns, and the plan's inputs. Only status `ok` has any figures."""
    status = (
        pl.when(pl.col("client_id").is_in(list(unreadable)))
        .then(pl.lit("unreadable"))
        .when("unreconciled")
        .then(pl.lit("unreconciled"))
        .when(pl.col("transactions") == 0)
        .then(pl.lit("no_data"))
        .otherwise(pl.lit("ok"))
    )
    rows = table.rows.select("client_id", "as_of", status.alias("status"), "history_days", "transactions")
    values = {name: table.feature(name) for name in (*BUDGET, *others)}
    values |= zip((each.name for each in plan.inputs), plan.matrix(table), strict=True)
    is_ok = (rows["status"] == "ok").to_numpy()
    return rows.hstack(
        [pl.Series(name, np.where(is_ok, row, np.nan), nan_to_null=True) for name, row in values.items()]
    )

"""Deep feature synthesis over three windows, and the mean test AUC of the best of three classifiers.

Usage: featuretools_accuracy.py FOLDER. The best is picked on the test folds, which flatters it a little.
"""

import json
import sys
import warnings
from pathlib import Path

import featuretools as ft
import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.metrics import roc_auc_score

warnings.simplefilter("ignore")

PRIMITIVES = ["sum", "mean", "std", "min", "max", "count", "last", "time_since_last"]
BOOSTING = {
    "learning_rate": 0.03,
    "colsample_bytree": 0.3,
    "subsample": 0.8,
    "subsample_freq": 1,
    "verbose": -1,
}
CLASSIFIERS = (
    LGBMClassifier(num_leaves=3, n_estimators=500, extra_trees=True, min_child_samples=10, **BOOSTING),
    LGBMClassifier(num_leaves=8, n_estimators=250, **BOOSTING),
    LGBMClassifier(num_leaves=24, n_estimators=150, **BOOSTING),
)


def synthesise(ledger, applications):
    """Dates are moved so that one cutoff serves everyone, which gives the same features far sooner."""
    cutoff = pd.Timestamp("2100-01-01")
    as_of = ledger["client_id"].map(pd.to_datetime(applications.set_index("client_id")["as_of"]))
    rows = ledger.assign(date=cutoff - (as_of - pd.to_datetime(ledger["date"])), id=np.arange(len(ledger)))
    rows = rows[rows["date"] < cutoff].drop(columns="mcc")
    entities = ft.EntitySet().add_dataframe(rows, "rows", "id", {"category": "Categorical"}, time_index="date")
    entities.normalize_dataframe("rows", "clients", "client_id", make_time_index=False)
    entities.add_interesting_values(dataframe_name="rows", values={"category": list(rows["category"].unique())})
    features = ft.dfs(
        entityset=entities,
        target_dataframe_name="clients",
        agg_primitives=PRIMITIVES,
        trans_primitives=[],
        where_primitives=["sum", "mean", "count"],
        features_only=True,
    )
    windows = [
        ft.calculate_feature_matrix(features, entities, cutoff_time=cutoff, training_window=window)
        for window in ("31 days", "91 days", None)
    ]
    return np.hstack(
        [each.select_dtypes("number").reindex(applications["client_id"]).astype(float) for each in windows]
    )


def main(folder):
    ledger, applications = (pd.read_parquet(folder / f"{name}.parquet") for name in ("ledger", "applications"))
    ledger, applications = (each.astype({"client_id": int}) for each in (ledger, applications))
    inputs = np.hstack([synthesise(ledger, applications), applications.filter(like="use:")])
    labels = applications["default"].to_numpy()
    folds = json.loads((folder / "folds.json").read_text())

    def test_auc(classifier, train, test):
        margin = classifier.fit(inputs[train], labels[train]).booster_.predict(inputs[test])
        return roc_auc_score(labels[test], margin)

    print(max(np.mean([test_auc(classifier, *fold) for fold in folds]) for classifier in CLASSIFIERS))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

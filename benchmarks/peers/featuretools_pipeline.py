"""From workbooks to a cross-validated model and scores: pandas, featuretools and LightGBM.

Usage: featuretools_pipeline.py FOLDER FOLDS OUT. Prints the mean test AUC. Like txscore, it picks the number of
trees on inner folds for each outer fold and for the final model. It has no filter, calibration, reasons or report.
"""

import sys
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from featuretools_accuracy import BOOSTING, synthesise
from sklearn.metrics import roc_auc_score

NAMES = {
    "CaseId": "client_id",
    "TransactionDate": "date",
    "Sum": "amount",
    "Category": "category",
    "loan_date": "as_of",
}
PARAMETERS = BOOSTING | {"objective": "binary", "learning_rate": 0.05, "num_leaves": 8, "max_bin": 63}
INNER_FOLDS = 3


def read(paths):
    return pd.concat((pd.read_excel(path, engine="calamine") for path in paths), ignore_index=True).rename(
        columns=NAMES
    )


def tuned(inputs, labels):
    rows = lightgbm.Dataset(inputs, labels, params=PARAMETERS)
    losses = lightgbm.cv(
        PARAMETERS, rows, 800, nfold=INNER_FOLDS, callbacks=[lightgbm.early_stopping(40, verbose=False)]
    )
    return lightgbm.train(PARAMETERS, rows, len(losses["valid binary_logloss-mean"]))


def main(folder, folds_file, out):
    applications = read(folder.glob("targets.*")).merge(pd.read_csv(folds_file))
    inputs = synthesise(read((folder / "transactions").iterdir()).assign(mcc=0), applications)
    labels, folds = applications["default"].to_numpy(), applications["fold"].to_numpy()
    tests = [folds == fold for fold in np.unique(folds)]
    aucs = [roc_auc_score(labels[test], tuned(inputs[~test], labels[~test]).predict(inputs[test])) for test in tests]
    applications.assign(pd=tuned(inputs, labels).predict(inputs)).to_csv(out, index=False)
    print(np.mean(aucs))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

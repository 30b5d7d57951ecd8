"""The thesis's 408 models with pandas and scikit-learn. `benchmarks.studies` gives the arguments.

It has the same split, features and parameters as `txscore study classifiers`, and each plain saving: the
calamine reader, one selection per training set, single precision, and scikit-learn's network for Keras's.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, ward
from sklearn import metrics
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SelectFromModel
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

SUBSETS = 7
CLASSIFIERS = {
    "logistic_regression": lambda: LogisticRegression(C=100),
    "decision_tree": lambda: DecisionTreeClassifier(max_depth=4, random_state=0),
    "random_forest": lambda: RandomForestClassifier(50, min_samples_split=50, min_samples_leaf=3, random_state=0),
    "xgboost": lambda: XGBClassifier(learning_rate=0.1, subsample=0.83, colsample_bytree=0.94, max_bin=64, n_jobs=1),
    "gradient_boosting": lambda: GradientBoostingClassifier(max_depth=5, random_state=0),
    "svc": lambda: SVC(C=0.1, gamma=0.1, kernel="sigmoid"),
    "naive_bayes": lambda: GaussianNB(var_smoothing=0.000284804),
    "k_neighbors": lambda: KNeighborsClassifier(17, metric="manhattan"),
    "dense_network": lambda: MLPClassifier((142, 512, 512), batch_size=32, max_iter=10, random_state=0),
}


def read(folder):
    files = sorted((folder / "transactions").iterdir())
    ledger = pd.concat(pd.read_excel(path, engine="calamine") for path in files)
    sums = ledger.groupby(["CaseId", "Category"])["Sum"].sum().unstack(fill_value=0)
    dates = ledger.groupby("CaseId")["TransactionDate"]
    labels = pd.read_excel(folder / "targets.xls", engine="calamine").set_index("CaseId")["default"]
    return sums, (dates.max() - dates.min()).dt.days + 1, labels[sums.index].to_numpy()


def scaled(table, train):
    table = table.fillna(table[train].median())
    return ((table - table[train].mean()) / table[train].std(ddof=0)).dropna(axis=1).to_numpy(np.float32)


def clusters(points, train):
    tree = ward(points[train])
    heights = tree[::-1, 2][:8]
    labels = fcluster(tree, np.argmin(heights[1:] / heights[:-1]) + 2, "maxclust")
    nearest = NearestNeighbors(n_neighbors=1).fit(points[train]).kneighbors(points)[1][:, 0]
    return labels[nearest]


def feature_sets(sums, days, train, expenses, clustered):
    per_day = sums["income"] / days
    ratios = sums.filter(expenses).abs().div(per_day.where(per_day > 0), axis=0).assign(per_day=per_day)
    groups = {name: clusters(scaled(sums[["income", name]], train), train) for name in sums.filter(clustered)}
    one_hot = pd.get_dummies(pd.DataFrame(groups, index=sums.index).astype(str), dtype=float)
    return {"AG": sums.assign(days=days), "FCR": ratios, "FCRC": ratios.join(one_hot)}


def training_sets(labels, train):
    random = np.random.default_rng(0)
    bad, good = (np.flatnonzero(train & (labels == label)) for label in (1, 0))
    yield "up", np.r_[good, bad, random.choice(bad, len(good) - len(bad))]
    for share in np.array_split(random.permutation(good), SUBSETS):
        yield "down", np.r_[bad, share[: len(bad)]]


def evaluate(model, inputs, labels):
    scores = model.decision_function(inputs) if isinstance(model, SVC) else model.predict_proba(inputs)[:, 1] - 0.5
    tn, fp, fn, tp = metrics.confusion_matrix(labels, scores > 0).ravel()
    return {
        "auc": metrics.roc_auc_score(labels, scores),
        "recall": tp / (tp + fn),
        "specificity": tn / (tn + fp),
        "accuracy": (tp + tn) / len(labels),
        "weighted_f1": metrics.f1_score(labels, scores > 0, average="weighted"),
    }


def main(folder, test_clients, out, expenses, clustered):
    warnings.simplefilter("ignore", ConvergenceWarning)
    sums, days, labels = read(Path(folder))
    train = ~sums.index.isin(pd.read_csv(test_clients)["client_id"])
    results = []
    for features, table in feature_sets(sums, days, train, expenses.split(), clustered.split()).items():
        inputs = scaled(table, train)
        for resampling, rows in training_sets(labels, train):
            selector = SelectFromModel(RandomForestClassifier(random_state=0)).fit(inputs[rows], labels[rows])
            for selection, columns in ((False, inputs), (True, selector.transform(inputs))):
                for name, make in CLASSIFIERS.items():
                    if not (selection and name == "dense_network"):
                        model = make().fit(columns[rows], labels[rows])
                        row = {"features": features, "resampling": resampling, "classifier": name}
                        results.append(row | evaluate(model, columns[~train], labels[~train]))
    pd.DataFrame(results).to_csv(out, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])

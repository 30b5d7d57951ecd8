"""The classifiers, each declared once with the thesis's parameters, its grid and any cap on its work.

A classifier is a function from training rows to a scorer, whose scores lie between 0 and 1.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from txscore_core.errors import InputError, needing_openmp, setting
from txscore_core.evaluation.clients import Array
from txscore_core.settings.study import Parameters
from txscore_core.studies.network import MAX_STEPS, fit_network
from txscore_core.studies.rows import Rows

with needing_openmp():
    import lightgbm
    import xgboost as xgb

Scorer = Callable[[Array], Array]
Fit = Callable[..., Scorer]
BINS = 64
ROWS_PER_TREE = 10_000
# A tree's draw holds about 63% of the rows, so it could never split under a limit much nearer their number.
LARGEST_SPLIT_SHARE = 0.4


@dataclass(frozen=True)
class Classifier:
    learn: Fit
    defaults: Parameters
    grid: Sequence[Parameters]
    """What a grid search tries beside the defaults."""
    max_rows: int | None
    note: str
    """What the report must say about how it is fitted."""

    def candidates(self, fixed: Parameters, *, search: bool) -> list[Parameters]:
        options = [self.defaults | changes | fixed for changes in [{}, *(self.grid if search else [])]]
        return [option for place, option in enumerate(options) if option not in options[:place]]

    def fit(self, rows: Rows, seed: int, parameters: Parameters) -> Scorer:
        rows = rows.at_most(self.max_rows or len(rows), seed)
        if not np.ptp(rows.inputs, axis=0).any():  # Nothing tells these clients apart.
            return lambda inputs: np.full(len(inputs), rows.labels.mean())
        return self.learn(rows, seed, **parameters)


CLASSIFIERS: dict[str, Classifier] = {}


def classifier(
    defaults: Parameters, *grid: Parameters, max_rows: int | None = None, note: str = ""
) -> Callable[[Fit], Fit]:
    def register(learn: Fit) -> Fit:
        CLASSIFIERS[learn.__name__] = Classifier(learn, defaults, grid, max_rows, note)
        return learn

    return register


def fit_forest(rows: Rows, seed: int, **parameters: Any) -> Any:
    """Squared error on 0/1 labels picks the same splits as the Gini index, and sooner."""
    draws = min(len(rows), ROWS_PER_TREE)
    forest = RandomForestRegressor(max_features="sqrt", max_samples=draws, random_state=seed, **parameters)
    return forest.fit(rows.inputs, rows.labels)


def _probability(model: Any, rows: Rows) -> Scorer:
    model.fit(rows.inputs, rows.labels)
    return lambda inputs: model.predict_proba(inputs)[:, 1]


@classifier({"C": 100.0, "max_iter": 100}, {"C": 1.0}, {"C": 0.01})
def logistic_regression(rows: Rows, seed: int, **parameters: Any) -> Scorer:
    return _probability(LogisticRegression(**parameters), rows)


@classifier({"max_depth": 4, "min_samples_leaf": 1}, {"max_depth": 2}, {"max_depth": 8})
def decision_tree(rows: Rows, seed: int, **parameters: Any) -> Scorer:
    return _probability(DecisionTreeClassifier(random_state=seed, **parameters), rows)


@classifier(
    {"n_estimators": 50, "min_samples_split": 50, "min_samples_leaf": 3},
    {"min_samples_split": 6},
    {"min_samples_split": 400},
    note=f"Each tree of a random forest draws at most {ROWS_PER_TREE:,} rows, and min_samples_split is at most "
    f"{LARGEST_SPLIT_SHARE:.0%} of them.",
)
def random_forest(rows: Rows, seed: int, min_samples_split: int, **parameters: Any) -> Scorer:
    most = max(int(LARGEST_SPLIT_SHARE * min(len(rows), ROWS_PER_TREE)), 2)
    scorer: Scorer = fit_forest(rows, seed, min_samples_split=min(min_samples_split, most), **parameters).predict
    return scorer


@classifier(
    {"n_estimators": 100, "learning_rate": 0.1, "max_depth": 6, "subsample": 0.83, "colsample_bytree": 0.94},
    {"max_depth": 2},
    {"max_depth": 4},
    note=f"XGBoost splits each input at no more than {BINS} values.",
)
def xgboost(rows: Rows, seed: int, n_estimators: int, **parameters: Any) -> Scorer:
    options = {"objective": "binary:logistic", "max_bin": BINS, "nthread": 1, "seed": seed, **parameters}
    data = xgb.QuantileDMatrix(rows.inputs, rows.labels, max_bin=BINS, nthread=1)
    booster = xgb.train(options, data, n_estimators)
    return lambda inputs: np.asarray(booster.inplace_predict(inputs))


@classifier(
    {"n_estimators": 100, "learning_rate": 0.1, "max_depth": 5},
    {"max_depth": 2},
    {"max_depth": 10, "learning_rate": 0.3},
    note=f"Gradient boosting is LightGBM's, on {BINS} bins an input, where the sources had exact splits.",
)
def gradient_boosting(rows: Rows, seed: int, n_estimators: int, max_depth: int, **parameters: Any) -> Scorer:
    shape = {"max_depth": max_depth, "num_leaves": 2 ** min(max_depth, 8), "min_data_in_leaf": 1}
    # With leaves of one row, some shrinkage keeps a Newton step from dividing by next to nothing.
    shape |= {"lambda_l2": 1, "max_bin": BINS}
    running = {"num_threads": 1, "force_row_wise": True, "deterministic": True, "seed": seed, "verbose": -1}
    options = {"objective": "binary", **shape, **parameters, **running}
    data = lightgbm.Dataset(rows.inputs, rows.labels)
    booster = lightgbm.train(options, data, n_estimators, keep_training_booster=True)
    return lambda inputs: np.asarray(booster.predict(inputs, num_threads=1))


@classifier(
    {"C": 0.1, "gamma": 0.1, "kernel": "sigmoid"},
    {"C": 1.0, "gamma": 0.01},
    {"C": 1.0, "gamma": 0.01, "kernel": "rbf"},
    max_rows=3_000,
)
def svc(rows: Rows, seed: int, **parameters: Any) -> Scorer:
    model = SVC(**parameters).fit(rows.inputs, rows.labels)
    return lambda inputs: expit(model.decision_function(inputs))


@classifier({"var_smoothing": 0.000284804}, {"var_smoothing": 0.03}, {"var_smoothing": 1.0})
def naive_bayes(rows: Rows, seed: int, **parameters: Any) -> Scorer:
    # In single precision its confident scores would round to ties at 0 and 1.
    model = GaussianNB(**parameters).fit(rows.inputs.astype(np.float64), rows.labels)
    return lambda inputs: model.predict_proba(inputs.astype(np.float64))[:, 1]


@classifier(
    {"n_neighbors": 17, "metric": "manhattan", "weights": "uniform"},
    {"n_neighbors": 5},
    {"n_neighbors": 51},
    max_rows=20_000,
    note="Nearest neighbours are at most half of the training rows.",
)
def k_neighbors(rows: Rows, seed: int, n_neighbors: int, **parameters: Any) -> Scorer:
    return _probability(KNeighborsClassifier(min(n_neighbors, len(rows) // 2), **parameters), rows)


@classifier(
    {"widths": [142, 512, 512], "epochs": 10, "batch_size": 32},
    {"epochs": 3},
    {"epochs": 30},
    note=f"A network trains with Adam for at most {MAX_STEPS:,} batches.",
)
def dense_network(rows: Rows, seed: int, **parameters: Any) -> Scorer:
    return fit_network(rows, seed, **parameters)


def check_choices(names: Sequence[str], parameters: Mapping[str, Parameters]) -> None:
    """Refuse classifiers and parameters from the settings that no learner would take."""
    for name in [*names, *parameters]:
        if name not in CLASSIFIERS:
            raise InputError(f"The study has no classifier {name!r}. Choose from {', '.join(CLASSIFIERS)}.")
    for name, values in parameters.items():
        place, chosen = setting(f"study.parameters.{name}"), CLASSIFIERS[name]
        if unknown := values.keys() - chosen.defaults.keys():
            raise InputError(f"{place} has no {min(unknown)!r}. Choose from {', '.join(chosen.defaults)}.")
        for key, value in values.items():
            if not _is_like(value, chosen.defaults[key]):
                raise InputError(f"{place} has {key} = {value!r}: give a value like {chosen.defaults[key]!r}.")
        labels = np.arange(8) % 2
        sample = Rows(np.eye(8, dtype=np.float32), labels, labels)
        try:
            chosen.fit(sample, 0, chosen.defaults | values)(sample.inputs)
        except ValueError as error:
            raise InputError(f"{place}: {error}") from error


def _is_like(value: object, default: object) -> bool:
    if isinstance(value, list):
        return isinstance(default, list) and all(item > 0 for item in value)
    if isinstance(value, str):
        return isinstance(default, str)
    return isinstance(value, int | float) and isinstance(default, float | type(value)) and value > 0

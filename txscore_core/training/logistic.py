"""Ridge logistic regression, with limits on its weights."""

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import expit

from txscore_core.arrays import Floats, Ints

MOST_STEPS = 15


def penalised_fit(
    columns: Floats, labels: Ints, prior: Floats, ridge: float, limits: tuple[Floats, Floats]
) -> tuple[float, Floats]:
    """The intercept and the weights of a logistic regression on `columns`, drawn towards `prior`."""

    # In units of each parameter's rough standard error, the search needs half the steps.
    unit = 1 / np.sqrt(len(labels) * labels.var() + np.append(1, np.full(len(prior), ridge)))

    def loss_and_gradient(scaled: Floats) -> tuple[float, Floats]:
        point = scaled * unit
        away = point[1:] - prior
        margin = linear_margin(columns, point[1:]) + point[0]
        error = expit(margin) - labels
        loss = np.sum(np.logaddexp(0, margin) - labels * margin) + ridge / 2 * np.sum(away**2)
        slope = np.einsum("ij,i->j", columns, error.astype(columns.dtype)) + ridge * away
        return float(loss), np.append(error.sum(), slope) * unit

    start = np.append(base_log_odds(labels), prior) / unit
    bounds = Bounds(np.append(-np.inf, limits[0]) / unit, np.append(np.inf, limits[1]) / unit)
    search = minimize(
        loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": MOST_STEPS}
    )
    best = unit * search.x
    return float(best[0]), best[1:]


def linear_margin(columns: Floats, weights: Floats) -> Floats:
    # Not a matrix product, whose rounding depends on the number of threads.
    margin: Floats = np.einsum("ij,j->i", columns, weights.astype(columns.dtype)).astype(np.float64)
    return margin


def base_log_odds(labels: Ints) -> float:
    defaults = labels.sum()
    return float(np.log((defaults + 0.5) / (len(labels) - defaults + 0.5)))

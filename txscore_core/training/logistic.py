"""Ridge logistic regression, with lower limits on its weights.

Sums are `einsum`s and not matrix products, whose rounding depends on the number of threads.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import Bounds, minimize
from scipy.special import expit

from txscore_core.arrays import Floats, InputMatrix, Ints

# The search ends when no slope, in units of its parameter's standard error, is steeper than this.
TOLERANCE = 0.02
MOST_STARTS = 20  # At a limit, what the search remembers of the curvature can stall it. A new start forgets that.


def penalised_fit(
    inputs: InputMatrix, labels: Ints, ridge: ArrayLike, *, least: ArrayLike = 0, prior: ArrayLike = 0
) -> tuple[float, Floats]:
    """The intercept, and a weight per input that is drawn towards `prior` and is no lower than `least`."""
    ridges, lowest, priors = (np.broadcast_to(each, len(inputs)).astype(np.float64) for each in (ridge, least, prior))
    squares = np.einsum("ij,ij->i", inputs, inputs)
    unit = 1 / np.sqrt(np.append(len(labels), squares) * labels.var() + np.append(1, ridges))

    def loss_and_gradient(scaled: Floats) -> tuple[float, Floats]:
        point = scaled * unit
        away = point[1:] - priors
        margin = linear_margin(inputs, point[1:]) + point[0]
        error = expit(margin) - labels
        loss = np.sum(np.logaddexp(0, margin) - labels * margin) + np.sum(ridges * away**2) / 2
        slope = np.einsum("ij,j->i", inputs, error.astype(inputs.dtype)) + ridges * away
        return float(loss), np.append(error.sum(), slope) * unit

    start, bounds = np.append(base_log_odds(labels), priors) / unit, Bounds(np.append(-np.inf, lowest) / unit)
    options = {"gtol": TOLERANCE, "ftol": 0}
    for _ in range(MOST_STARTS):
        search = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
        # Rounding may end the search a little early, so it is judged by its slopes and not by its status.
        if np.abs(np.minimum(search.jac, search.x - bounds.lb)).max() < 10 * TOLERANCE:
            best = unit * search.x
            return float(best[0]), best[1:]
        start = search.x
    raise ArithmeticError(f"The logistic regression did not converge: {search.message}")


def linear_margin(inputs: InputMatrix, weights: Floats) -> Floats:
    margin: Floats = np.einsum("ij,i->j", inputs, weights.astype(inputs.dtype)).astype(np.float64)
    return margin


def base_log_odds(labels: Ints) -> float:
    defaults = labels.sum()
    return float(np.log((defaults + 0.5) / (len(labels) - defaults + 0.5)))

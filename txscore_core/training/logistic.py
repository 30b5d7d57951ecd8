"""Ridge logistic regression on ranks: the trees' blend partner, and the calibration of the blend."""

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import expit, ndtr, ndtri

from txscore_core.features.arrays import Floats, Ints
from txscore_core.model.scorecard import Bands
from txscore_core.training.trees import base_log_odds

QUANTILES = ndtr(np.linspace(-2, 2, 11))
MOST_STEPS = 15


def rank_scores(values: Floats) -> Bands:
    """Bands that give each input's rank as a normal score with unit variance. A missing value scores 0."""
    ordered = np.sort(values, axis=1)
    known = np.count_nonzero(~np.isnan(ordered), axis=1)[:, None]
    cuts = np.take_along_axis(ordered, (QUANTILES * known).astype(np.int64), axis=1)
    # An edge on each side of every cut gives a common value, such as zero, a band to itself.
    edges = np.sort(np.hstack([np.nextafter(cuts, np.float32(-np.inf)), cuts]), axis=1)
    below = np.stack([np.searchsorted(row, own, side="right") for row, own in zip(ordered, edges, strict=True)])
    shares = np.hstack([np.zeros_like(known), np.minimum(below, known), known]) / np.maximum(known, 1)
    sizes = np.diff(shares)
    scores = ndtri(np.clip(shares[:, :-1] + sizes / 2, 0.01, 0.99))
    scores -= (sizes * scores).sum(axis=1, keepdims=True)
    spread = np.sqrt((sizes * scores**2).sum(axis=1, keepdims=True))
    scores /= np.where(spread > 1e-6, spread, np.inf)
    return Bands(edges, np.hstack([scores, np.zeros_like(known)]).astype(np.float32))


def fit_logistic(scores: Floats, labels: Ints, directions: Ints, ridge: float) -> Floats:
    """A weight for each column of `scores`, with the sign that `directions` allows."""
    limits = np.where(directions > 0, 0, -np.inf), np.where(directions < 0, 0, np.inf)
    return penalised_fit(scores, labels, np.zeros(len(directions)), ridge, limits)[1]


def penalised_fit(
    columns: Floats, labels: Ints, prior: Floats, ridge: float, limits: tuple[Floats, Floats]
) -> tuple[float, Floats]:
    """The intercept and the weights of a logistic regression whose weights are drawn towards `prior`."""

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

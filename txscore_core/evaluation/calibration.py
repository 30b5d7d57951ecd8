"""Whether PDs match the default rates that followed."""

import numpy as np
from scipy.special import betainc, betaincinv, expit, logit

from txscore_core.evaluation.clients import Array, Clients, client_numbers
from txscore_core.evaluation.ranking import Z_95
from txscore_core.evaluation.records import Interval

MOST_NEWTON_STEPS = 200


def calibration_slope(labels: Array, pd: Array, clients: Clients = None) -> Interval | None:
    """The slope of a logistic fit of the outcome on the PD's log-odds: 1 is right, less is overconfident.

    The interval is clustered by client. None where no finite slope exists, as
    when the PDs are constant or split the classes perfectly.
    """
    log_odds = log_odds_of(pd)
    bad, good = log_odds[labels == 1], log_odds[labels == 0]
    if not (len(bad) and len(good) and bad.min() < good.max() and good.min() < bad.max()):
        return None
    return slope_of(log_odds, np.ones((len(pd), 1)), labels, clients)


def slope_of(values: Array, others: Array, labels: Array, clients: Clients, ridge: float = 0) -> Interval | None:
    """The coefficient of `values` in a logistic fit beside the columns of `others`, with a sandwich interval."""
    spread = values.std() or 1
    design = np.column_stack([(values - values.mean()) / spread, others])
    coefficients, covariance = fit_logistic(design, labels, ridge)
    if covariance is None:
        return None
    errors = labels - expit(design @ coefficients)
    influence = np.bincount(client_numbers(clients, len(labels)), errors * (design @ covariance[0]))
    return Interval.around(coefficients[0] / spread, Z_95 * np.sqrt(np.sum(influence**2)) / spread)


def log_odds_of(pd: Array) -> Array:
    return np.asarray(logit(np.clip(pd.astype(np.float64), 1e-9, 1 - 1e-9)))


def fit_logistic(design: Array, labels: Array, ridge: float = 0) -> tuple[Array, Array | None]:
    """Newton's method on a few columns: the coefficients and, if they settled, their covariance."""
    coefficients = np.zeros(design.shape[1])
    for _ in range(MOST_NEWTON_STEPS):
        fitted = expit(design @ coefficients)
        # Unlike BLAS, einsum sums in one order however many cores there are.
        curvature = np.einsum("ri,rj,r->ij", design, design, fitted * (1 - fitted))
        covariance = np.linalg.pinv(curvature + ridge * np.eye(len(coefficients)))
        step = covariance @ (np.einsum("ri,r->i", design, labels - fitted) - ridge * coefficients)
        if np.abs(step).max() < 1e-7:
            return coefficients, covariance
        coefficients += step / max(1.0, np.abs(step).max())  # A full step can overshoot when defaults are rare.
    return coefficients, None


def jeffreys_p(defaults: float, count: float, pd: float) -> float:
    """The p-value of the Jeffreys test. A small one says that `pd` understates the default rate."""
    return float(betainc(defaults + 0.5, count - defaults + 0.5, pd))


def jeffreys_interval(defaults: float, count: float) -> Interval:
    """The observed rate with its 95% interval."""
    rate = defaults / count
    low, high = betaincinv(defaults + 0.5, count - defaults + 0.5, [0.025, 0.975])
    return Interval(value=rate, low=min(low, rate), high=max(high, rate))

"""Whether PDs match the default rates that followed."""

import numpy as np
from scipy.special import betainc, betaincinv, expit, logit

from txscore_core.evaluation.clients import Array, Clients, client_numbers
from txscore_core.evaluation.ranking import Z_95
from txscore_core.evaluation.records import Interval

MOST_NEWTON_STEPS = 200


def calibration_slope(labels: Array, pd: Array, clients: Clients = None) -> Interval | None:
    """The slope of a logistic fit of the outcome on the PD's log-odds: 1 is right, less is overconfident.

    The interval is the sandwich estimate, clustered by client. None where no finite slope exists, as
    when the PDs are constant or split the classes perfectly.
    """
    log_odds = logit(np.clip(pd.astype(np.float64), 1e-9, 1 - 1e-9))
    bad, good = log_odds[labels == 1], log_odds[labels == 0]
    if not (len(bad) and len(good) and bad.min() < good.max() and good.min() < bad.max()):
        return None
    spread = log_odds.std()
    x = (log_odds - log_odds.mean()) / spread
    coefficients = np.array([logit(labels.mean()), 0.0])
    for _ in range(MOST_NEWTON_STEPS):
        fitted = expit(coefficients[0] + coefficients[1] * x)
        error, weight = labels - fitted, fitted * (1 - fitted)
        cross = (weight * x).sum()
        inverse = np.linalg.pinv([[weight.sum(), cross], [cross, (weight * x * x).sum()]])
        step = inverse @ [error.sum(), (error * x).sum()]
        if np.abs(step).max() < 1e-7:
            influence = np.bincount(client_numbers(clients, len(x)), error * (inverse[1, 0] + inverse[1, 1] * x))
            slope, margin = coefficients[1] / spread, Z_95 * np.sqrt(np.sum(influence**2)) / spread
            return Interval(value=slope, low=slope - margin, high=slope + margin)
        # A full step can overshoot when defaults are rare.
        coefficients += step / max(1.0, np.abs(step).max())
    return None


def jeffreys_p(defaults: float, count: float, pd: float) -> float:
    """The p-value of the Jeffreys test. A small one says that `pd` understates the default rate."""
    return float(betainc(defaults + 0.5, count - defaults + 0.5, pd))


def jeffreys_interval(defaults: float, count: float) -> Interval:
    """The observed rate with its 95% interval."""
    rate = defaults / count
    low, high = betaincinv(defaults + 0.5, count - defaults + 0.5, [0.025, 0.975])
    return Interval(value=rate, low=min(low, rate), high=max(high, rate))

"""Whether PDs match the default rates that followed."""

import numpy as np
from scipy.special import betainc, betaincinv, expit, logit

from txscore_core.evaluation.records import Interval
from txscore_core.evaluation.splits import Array


def calibration_slope(labels: Array, pd: Array) -> float | None:
    """The slope of a logistic fit of the outcome on the PD's log-odds: 1 is right, less is overconfident.

    None where no finite slope exists, as when the PDs are constant or split the classes perfectly.
    """
    log_odds = logit(np.clip(pd.astype(np.float64), 1e-9, 1 - 1e-9))
    bad, good = log_odds[labels == 1], log_odds[labels == 0]
    if not (len(bad) and len(good) and bad.min() < good.max() and good.min() < bad.max()):
        return None
    spread = log_odds.std()
    x = (log_odds - log_odds.mean()) / spread
    coefficients = np.array([logit(labels.mean()), 0.0])
    for _ in range(200):
        fitted = expit(coefficients[0] + coefficients[1] * x)
        error, weight = labels - fitted, fitted * (1 - fitted)
        cross = (weight * x).sum()
        curvature = [[weight.sum(), cross], [cross, (weight * x * x).sum()]]
        step = np.linalg.solve(curvature, [error.sum(), (error * x).sum()])
        # Newton's full step can overshoot when defaults are rare.
        coefficients += step / max(1.0, np.abs(step).max())
        if np.abs(step).max() < 1e-7:
            return float(coefficients[1] / spread)
    return None


def jeffreys_p(defaults: float, count: float, pd: float) -> float:
    """The p-value of the Jeffreys test. A small one says that `pd` understates the default rate."""
    return float(betainc(defaults + 0.5, count - defaults + 0.5, pd))


def jeffreys_interval(defaults: float, count: float) -> Interval:
    """The observed rate with its 95% interval."""
    rate = defaults / count
    low, high = betaincinv(defaults + 0.5, count - defaults + 0.5, [0.025, 0.975])
    return Interval(value=rate, low=min(low, rate), high=max(high, rate))

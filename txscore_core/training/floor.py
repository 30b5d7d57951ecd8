"""Some defaults cannot be foreseen, so even the safest applicant has a risk that a straight calibration misses."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from txscore_core.arrays import Floats, Ints

FLOORS = np.arange(8) / 10  # As shares of the default rate.
# In log-likelihood. The lowest floor that fits about as well as the best is taken, and that is often none.
TOLERANCE = 0.5
SLOPE_STRENGTH = 1.0  # Draws the slope towards 1, which matters when defaulters are few.


class Floor(NamedTuple):
    """The PD is `pd + (1 - pd) * expit(shift + slope * log_odds)`."""

    pd: float = 0.0
    shift: float = 0.0
    slope: float = 1.0


def fit_floor(log_odds: Floats, labels: Ints) -> Floor:
    """From calibrated log-odds of held-out rows."""

    def loss_and_gradient(point: Floats, floor: float) -> tuple[float, Floats]:
        above = np.clip(expit(point[0] + point[1] * log_odds), 1e-12, 1 - 1e-12)
        pd = floor + (1 - floor) * above
        error = (pd - labels) * above / pd
        loss = SLOPE_STRENGTH * (point[1] - 1) ** 2 / 2 - np.log(np.where(labels, pd, 1 - pd)).sum()
        return loss, np.array([error.sum(), (error * log_odds).sum() + SLOPE_STRENGTH * (point[1] - 1)])

    found, point = [], np.array([0.0, 1.0])
    for floor in FLOORS * min(labels.mean(), 0.5) if np.ptp(log_odds) else ():
        search = minimize(
            loss_and_gradient, point, (floor,), "L-BFGS-B", jac=True, bounds=[(None, None), (0.5, 4)], tol=1e-7
        )
        found.append((search.fun, Floor(float(floor), *(point := search.x).tolist())))
        if search.fun > found[0][0] + TOLERANCE:
            break
    best = next((each for loss, each in found if loss <= min(found)[0] + TOLERANCE), Floor())
    return best if best.pd else Floor()

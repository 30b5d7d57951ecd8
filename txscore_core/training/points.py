"""Turn calibrated staircases into a scorecard, whose whole points add up to the score."""

import numpy as np

from txscore_core.model.members.bands import Bands
from txscore_core.model.scale import PointsScale
from txscore_core.training.blend import FittedBlend
from txscore_core.training.learners.steps import Staircases


def in_whole_points(fitted: FittedBlend, scale: PointsScale) -> FittedBlend:
    """The member holds the points that each band loses against its characteristic's best."""
    if not isinstance(fit := fitted.fits.get(name := "scorecard"), Staircases):  # A pilot, or one with no inputs.
        return fitted
    log_odds = fitted.record.members[name].weight * fit.bands.values
    exact = (log_odds - log_odds.min(axis=1, keepdims=True)) * scale.points_per_log_odds
    lost = np.rint(exact)
    used = lost.any(axis=1)
    # Each characteristic averages zero before rounding, so its best band's value is what it adds to the best score.
    best = scale.points(np.array([fitted.record.intercept + log_odds.min(axis=1)[used].sum()])).item()
    card = Staircases(_merged(fit.bands.edges[used], lost[used]))
    member = {"weight": 1 / scale.points_per_log_odds, "summary": card.summary()}
    changes = {
        "intercept": scale.log_odds(best),
        "members": {name: fitted.record.members[name].model_copy(update=member)},
        "directions": dict(
            each for each, is_used in zip(fitted.record.directions.items(), used, strict=True) if is_used
        ),
    }
    return FittedBlend(fitted.record.model_copy(update=changes), {name: card}, fitted.places[used])


def _merged(edges: np.ndarray, points: np.ndarray) -> Bands:
    """Neighbouring bands with the same points become one."""
    for own_edges, own_points in zip(edges, points, strict=True):
        steps = np.flatnonzero(np.diff(own_points[:-1]))
        own_edges[: len(steps)], own_edges[len(steps) :] = own_edges[steps], np.inf
        own_points[1 : len(steps) + 1], own_points[len(steps) + 1 : -1] = own_points[steps + 1], own_points[-2]
    return Bands(0, edges, points)

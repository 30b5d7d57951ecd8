import numpy as np
import pytest
import statsmodels.api as sm
from scipy import special, stats
from statsmodels.stats.proportion import proportion_confint

from txscore_core.evaluation.calibration import calibration_slope, jeffreys_interval, jeffreys_p


@pytest.mark.parametrize(("overconfidence", "centre"), [(1, -2), (3, -6), (0.2, 0)])
def test_slope_agrees_with_statsmodels(overconfidence, centre):
    random = np.random.default_rng(0)
    log_odds = random.normal(size=4000)
    labels = (random.random(4000) < special.expit(centre + 1.5 * log_odds)).astype(np.int8)
    claimed = overconfidence * log_odds - 2
    clients = np.arange(4000) // 3
    clustered = {"groups": clients, "use_correction": False}
    fit = sm.Logit(labels, sm.add_constant(claimed)).fit(disp=False, cov_type="cluster", cov_kwds=clustered)
    slope = calibration_slope(labels, special.expit(claimed), clients)
    assert (slope.value, slope.low, slope.high) == pytest.approx((fit.params[1], *fit.conf_int()[1]), rel=1e-5)


@pytest.mark.parametrize("pd", [[0.2, 0.2, 0.2, 0.2], [0.1, 0.2, 0.8, 0.9], [0.0, 0.5, 0.5, 1.0]])
def test_constant_or_perfect_pds_have_no_slope(pd):
    assert calibration_slope(np.array([0, 0, 1, 1]), np.array(pd)) is None


def test_jeffreys_test_is_small_only_when_the_pd_is_too_low():
    assert jeffreys_p(12, 100, 0.05) == pytest.approx(stats.beta.cdf(0.05, 12.5, 88.5))
    assert jeffreys_p(12, 100, 0.05) < 0.01 < 0.99 < jeffreys_p(12, 100, 0.25)


def test_jeffreys_interval_agrees_with_statsmodels_and_reaches_zero():
    interval = jeffreys_interval(7, 90)
    assert (interval.low, interval.high) == pytest.approx(proportion_confint(7, 90, method="jeffreys"))
    assert jeffreys_interval(0, 90).low == 0

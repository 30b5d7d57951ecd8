import numpy as np
import pytest
from scipy.special import expit

from tests.model.test_members import FITS, NEW, blend_of
from txscore_core.training.floor import fit_floor


@pytest.mark.parametrize("floor", [0, 0.04])
def test_a_floor_is_found_only_where_there_is_one(floor):
    random = np.random.default_rng(0)
    log_odds = random.normal(-4, 2, 30_000)
    labels = (random.random(30_000) < floor + (1 - floor) * expit(log_odds)).astype(np.int8)
    assert fit_floor(log_odds, labels).pd == pytest.approx(floor, rel=0.2)


def test_contributions_add_up_to_the_floored_log_odds_and_keep_their_signs():
    plain, floored = (blend_of("trees", FITS["trees"].member(), 3, floor) for floor in (0, 0.04))
    before, after = (expit(each.base + each.contributions(NEW).sum(axis=0)) for each in (plain, floored))
    np.testing.assert_allclose(after, 0.04 + 0.96 * before, rtol=1e-8)
    np.testing.assert_array_equal(np.sign(floored.contributions(NEW)), np.sign(plain.contributions(NEW)))

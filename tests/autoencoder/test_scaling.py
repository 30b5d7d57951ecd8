import numpy as np
from scipy import stats

from txscore_core.autoencoder.scaling import Scaler


def scaled(vectors):
    return Scaler.fit(vectors)(vectors)


def test_amounts_become_the_normal_scores_of_their_ranks():
    vectors = np.random.default_rng(0).lognormal(5, 3, (256, 3))
    expected = stats.norm.ppf((stats.rankdata(vectors, axis=0) - 0.5) / 256)
    np.testing.assert_allclose(scaled(vectors), expected, atol=1e-6)


def test_the_zeros_of_a_sparse_column_share_their_mean_score():
    vectors = np.array([[0.0], [0], [0], [50]])
    top_quarter = stats.norm.expect(lb=stats.norm.ppf(0.75), conditional=True)
    np.testing.assert_allclose(scaled(vectors).ravel(), [-top_quarter / 3] * 3 + [top_quarter], rtol=0.01)


def test_one_huge_payment_changes_nothing():
    vectors = np.random.default_rng(0).lognormal(size=(200, 3))
    np.testing.assert_array_equal(scaled(vectors), scaled(np.where(vectors == vectors.max(), 1e308, vectors)))


def test_a_constant_column_is_ignored():
    np.testing.assert_allclose(Scaler.fit(np.full((5, 1), 7.0))(np.array([[7.0], [1e6]])), 0, atol=1e-12)

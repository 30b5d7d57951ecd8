import jax
import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

from txscore_core.autoencoder.neighbors import nearest

search = jax.jit(nearest, static_argnames=["k", "tile"])


def padded(points, size):
    """Padding that sits on top of the real points, where it would be found first."""
    return np.resize(points, (size, points.shape[1])).T.astype(np.float32)


@pytest.mark.parametrize(
    ("count", "size", "k", "tile"),
    [(5, 5, 5, 128), (333, 347, 7, 50), (3001, 3001, 11, 128), (12, 1024, 11, 128)],
)
def test_neighbours_are_scikit_learns(count, size, k, tile):
    points = np.random.default_rng(count).normal(size=(count, 5)).astype(np.float32)
    expected = NearestNeighbors(n_neighbors=k, algorithm="kd_tree").fit(points).kneighbors(points)[1]
    found = search(padded(points, size), count, k, tile).T[:count]
    np.testing.assert_array_equal(np.sort(found), np.sort(expected))


@pytest.mark.parametrize(
    "points",
    [
        np.random.default_rng(0).integers(0, 3, (333, 5)),
        np.zeros((333, 5)),
        np.random.default_rng(0).normal(10_000, 1, (333, 5)),
        np.vstack([np.full(5, 1e6), np.random.default_rng(0).normal(size=(332, 5))]),
    ],
    ids=["tied", "identical", "far from the origin", "one huge outlier"],
)
def test_awkward_points_get_distinct_neighbours_at_the_right_distances(points):
    points = points.astype(np.float32).astype(float)
    expected = NearestNeighbors(n_neighbors=7, algorithm="kd_tree").fit(points).kneighbors(points)[0]
    found = np.asarray(search(padded(points, 347), 333, 7, 50)).T[:333]
    assert all(len(set(row)) == 7 for row in found)
    distances = np.linalg.norm(points[:, None] - points[found], axis=2)
    np.testing.assert_allclose(distances, expected, rtol=1e-6, atol=1e-5)


def test_rounding_is_a_millionth_of_the_squared_distance_from_the_middle():
    points = np.random.default_rng(0).normal(size=(333, 5))
    points[:50] = 3 + 1e-3 * points[:50]
    points = points.astype(np.float32).astype(float)
    expected = NearestNeighbors(n_neighbors=7, algorithm="kd_tree").fit(points).kneighbors(points)[0]
    found = np.asarray(search(padded(points, 347), 333, 7, 50)).T[:333]
    squared = np.square(points[:, None] - points[found]).sum(axis=2)
    np.testing.assert_allclose(squared, expected**2, atol=1e-6 * 5 * 3**2)


def test_70_000_points_need_little_memory():
    compiled = search.lower(np.zeros((15, 70_000), np.float32), 70_000, 11, 128).compile()
    assert compiled.memory_analysis().temp_size_in_bytes < 100e6  # The full matrix is 19.6 GB.

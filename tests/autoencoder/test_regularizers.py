import math
from functools import cache

import jax
import numpy as np
import pytest

from tests.autoencoder import helpers
from txscore_core.autoencoder.boundary import Window
from txscore_core.autoencoder.regularizers import KINDS, Regularizer

COUNT, PADDED, K = 41, 48, 3
SIZES = range(9, 33)


@cache
def compiled(name, boundary):
    """Two steps under a linear encoder. Gives each one's penalty, cluster size and gradient."""
    regularizer = Regularizer(KINDS[name], boundary, 0.1, K, PADDED)

    def two_steps(encoders, inputs, window):
        def step(cluster, encoder):
            cluster = regularizer.locate(encoder @ inputs, window, cluster)
            (value, cluster), gradient = jax.value_and_grad(
                lambda encoder: regularizer.penalty(lambda rows: encoder @ inputs[:, rows], window, cluster),
                has_aux=True,
            )(encoder)
            return cluster, (value, cluster.size, gradient)

        return jax.lax.scan(step, regularizer.start(encoders[0] @ inputs, window), encoders)[1]

    return jax.jit(two_steps)


def run(name, boundary, encoders, inputs, margin):
    padded = np.pad(inputs.T, [(0, 0), (0, PADDED - COUNT)])
    return compiled(name, boundary)(encoders, padded, Window(COUNT, SIZES[0], SIZES[-1], margin, COUNT))


def reference(name, boundary, encoders, inputs, margin):
    """The ratio and the cluster's size after the last of `encoders`."""
    center = previous = None
    for encoder in encoders:
        points = (inputs @ encoder.T).tolist()
        if name == "neighbor":
            distances = helpers.neighbor_sums(points, K)
        else:
            center = helpers.barycenter(points, K) if center is None or name == "barycenter" else center
            distances = [math.dist(point, points[center]) for point in points]
        ratio, size, inner = helpers.lowest_ratio(distances, boundary, SIZES, margin, previous)
        previous = inner if name == "stabilized" else None
    return ratio, size


def reference_gradient(name, boundary, encoders, inputs, margin):
    def ratio(nudge):
        return reference(name, boundary, [*encoders[:-1], encoders[-1] + nudge], inputs, margin)[0]

    nudges = 1e-7 * np.eye(encoders[0].size).reshape(-1, *encoders[0].shape)
    return np.reshape([(ratio(nudge) - ratio(-nudge)) / 2e-7 for nudge in nudges], encoders[0].shape)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("twins", [0, 14])
@pytest.mark.parametrize(("boundary", "margin"), [("radii", 4), ("radii", 1), ("gaps", 1)])
@pytest.mark.parametrize("name", KINDS)
def test_values_and_gradients_match_the_papers_loops(name, boundary, margin, twins, seed):
    random = np.random.default_rng(seed)
    inputs = random.normal(size=(COUNT, 3)).astype(np.float32).astype(float)
    inputs[:twins] = inputs[random.integers(twins, COUNT, twins)]
    encoders = (np.eye(3) + 0.3 * random.normal(size=(2, 3, 3))).astype(np.float32).astype(float)
    values, sizes, gradients = run(name, boundary, encoders, inputs, margin)
    # A gap is a small difference of float32 distances, so it keeps fewer digits.
    tolerance = 5e-3 if boundary == "gaps" else 1e-4
    for step in range(2):
        ratio, size = reference(name, boundary, encoders[: step + 1], inputs, margin)
        gradient = reference_gradient(name, boundary, encoders[: step + 1], inputs, margin)
        assert sizes[step] == size
        assert values[step] == pytest.approx(ratio, rel=tolerance)
        np.testing.assert_allclose(gradients[step], gradient, atol=tolerance * abs(gradient).max() + 2e-6)


@pytest.mark.parametrize("boundary", ["radii", "gaps"])
@pytest.mark.parametrize("name", KINDS)
def test_equal_distances_on_a_lattice_match_the_papers_loops(name, boundary):
    inputs = np.random.default_rng(0).integers(0, 4, (COUNT, 3)).astype(float)
    encoders = np.stack([np.eye(3), 2 * np.eye(3)])
    values, _, gradients = run(name, boundary, encoders, inputs, 4)
    assert values[0] == pytest.approx(reference(name, boundary, encoders[:1], inputs, 4)[0], rel=1e-4)
    assert np.isfinite(gradients).all()


@pytest.mark.parametrize("boundary", ["radii", "gaps"])
@pytest.mark.parametrize("name", KINDS)
def test_identical_clients_score_one_and_have_no_gradient(name, boundary):
    values, _, gradients = run(name, boundary, np.stack([np.eye(3)] * 2), np.ones((COUNT, 3)), 4)
    np.testing.assert_allclose(values, 1, rtol=1e-6)
    assert not gradients.any()

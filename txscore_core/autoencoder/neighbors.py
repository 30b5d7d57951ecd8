"""The exact k-nearest-neighbour search, in memory that grows linearly with the points."""

import math

import jax
import jax.numpy as jnp
from jax import lax

from txscore_core.autoencoder.ordering import smallest, take

FAR = 1e30


def nearest(points: jax.Array, count: jax.Array | int, k: int, tile: int) -> jax.Array:
    """Indices of the `k` nearest points to each point, itself among them, nearest first: (points, k).

    Rows from `count` on are padding: nobody's neighbours, and with no meaningful ones of their own.
    For a tile of queries, one matrix product gives all squared distances. The k nearest points lie in
    the k groups with the smallest minima, so only those groups are searched.
    """
    size = len(points)
    group = 2 ** max(0, round(math.log2(size / k) / 2) - 1)
    tile = math.ceil(size / math.ceil(size / tile))
    targets, queries = _distance_factors(points, count, size + -size % group)
    queries = jnp.pad(queries[:size], [(0, -size % tile), (0, 0)]).reshape(-1, tile, queries.shape[1])

    def search(queries: jax.Array) -> jax.Array:
        squared = jnp.matmul(targets, queries, precision="highest")
        minima = squared.reshape(-1, group, tile).min(axis=1)
        groups = smallest(minima, jnp.arange(len(minima))[:, None], k)
        candidates = (groups[:, None] * group + jnp.arange(group)[:, None]).reshape(-1, tile)
        return smallest(
            squared.at[candidates, jnp.arange(tile)].get(
                mode="promise_in_bounds", wrap_negative_indices=False
            ),
            candidates,
            k,
        )

    return lax.map(search, queries.mT).mT.reshape(-1, k)[:size]


def _distance_factors(points: jax.Array, count: jax.Array | int, size: int) -> tuple[jax.Array, jax.Array]:
    """Two matrices of `size` rows whose product is |a|² - 2ab + |b|², and FAR where `a` is padding."""
    real = jnp.arange(size)[:, None] < count
    points = jnp.where(real, jnp.pad(points, [(0, size - len(points)), (0, 0)]), 0)
    # The expansion cancels badly far from the origin.
    points = jnp.where(real, points - points.sum(axis=0) / count, 0)
    norms = jnp.square(points).sum(axis=1, keepdims=True)
    ones = jnp.ones_like(norms)
    return jnp.hstack([jnp.where(real, norms, FAR), points, ones]), jnp.hstack([ones, -2 * points, norms])


def distance_sums(points: jax.Array, others: jax.Array) -> jax.Array:
    """For points (n, d) and others (n or 1, k, d): the sum of each point's distances to its k others."""
    squared = jnp.square(points[:, None] - others).sum(axis=2)
    # The root has no gradient at zero, where twins and the centre itself lie.
    apart = squared > 0
    return jnp.where(apart, jnp.sqrt(jnp.where(apart, squared, 1)), 0).sum(axis=1)


def neighbor_sums(points: jax.Array, count: jax.Array | int, k: int, tile: int) -> jax.Array:
    """The sum of each point's distances to its `k` nearest others; FAR for padding."""
    sums = distance_sums(points, take(points, nearest(points, count, k + 1, tile)))
    return jnp.where(jnp.arange(len(points)) < count, sums, FAR)

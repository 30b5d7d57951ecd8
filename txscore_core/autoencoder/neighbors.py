"""The exact k-nearest-neighbour search, in linear memory. Points are columns: (dimensions, n)."""

import math
from functools import reduce

import jax
import jax.numpy as jnp
from jax import lax

from txscore_core.autoencoder.ordering import argmin, smallest, take

FAR = 1e30
# Held at once: 2 GB, and within the reach of 32-bit indices.
MAX_DISTANCES = 2**29
# Rows per group: many where every distance is read, then few, which keeps each selection short.
FIRST_GROUP, GROUP = 16, 8


def nearest(points: jax.Array, count: jax.Array | int, k: int, tile: int) -> jax.Array:
    """Indices of the `k` nearest points to each point, itself among them, nearest first: (k, n).

    Points from `count` on are padding: nobody's neighbours, and with no meaningful ones of their own.
    One matrix product gives all squared distances for at most `tile` points at a time. Its rounding can swap
    two that differ by less than about a millionth of the point's squared distance from the middle.
    """
    size = points.shape[1]
    tiles = math.ceil(size / min(tile, MAX_DISTANCES // size))
    targets, queries = _distance_factors(points, count)
    queries = jnp.pad(queries, [(0, 0), (0, -size % tiles)]).reshape(len(queries), tiles, -1)

    def search(queries: jax.Array) -> jax.Array:
        return _smallest_rows(jnp.matmul(targets, queries, precision="highest"), k, FIRST_GROUP)

    found: jax.Array = lax.map(search, queries.swapaxes(0, 1))
    return found.swapaxes(0, 1).reshape(k, -1)[:, :size]


def _distance_factors(points: jax.Array, count: jax.Array | int) -> tuple[jax.Array, jax.Array]:
    """Two matrices whose product is |a|² - 2ab + |b|², or FAR where `a` is padding."""
    real = jnp.arange(points.shape[1]) < count
    # The expansion cancels badly far from the origin. One outlier would drag the mean itself far away too.
    mean = jnp.matmul(points, real / count, precision="highest")
    origin = argmin(jnp.where(real, first_axis_sum(jnp.square(points - mean[:, None])), jnp.inf))
    points = jnp.where(real, points - take(points, origin)[:, None], 0)
    norms = first_axis_sum(jnp.square(points))
    ones = jnp.ones_like(norms)
    return jnp.vstack([jnp.where(real, norms, FAR), points, ones]).T, jnp.vstack([ones, -2 * points, norms])


def _smallest_rows(values: jax.Array, k: int, group: int) -> jax.Array:
    """The rows of each column's `k` smallest values. They lie in the k groups with the smallest minima."""
    columns = values.shape[1]
    groups = jnp.pad(values, [(0, -len(values) % group), (0, 0)], constant_values=jnp.inf)
    groups = groups.reshape(-1, group, columns)
    if len(groups) <= 2 * k:
        return smallest(groups, jnp.arange(len(groups) * group).reshape(-1, group, 1), k)
    rows = _smallest_rows(groups.min(axis=1), k, GROUP)[:, None] * group + jnp.arange(group)[:, None]
    return smallest(take(groups.ravel(), rows * columns + jnp.arange(columns)), rows, k)


def anchor_sums(points: jax.Array, count: jax.Array | int, anchors: jax.Array) -> jax.Array:
    """The sum of each point's distances to its `anchors`, indices (k, n or 1); FAR for padding."""
    # Term by term, this becomes one vectorised loop; a reduction would not.
    squared = reduce(lax.add, (_squared_offsets(axis, anchors) for axis in points))
    return jnp.where(jnp.arange(points.shape[1]) < count, first_axis_sum(jnp.sqrt(squared)), FAR)


@jax.jit  # Traced once, not once per dimension.
def _squared_offsets(axis: jax.Array, anchors: jax.Array) -> jax.Array:
    return jnp.square(axis - take(axis, anchors))


def neighbor_sums(points: jax.Array, count: jax.Array | int, k: int, tile: int) -> jax.Array:
    """The sum of each point's distances to its `k` nearest others."""
    return anchor_sums(points, count, nearest(points, count, k + 1, tile))


def first_axis_sum(values: jax.Array) -> jax.Array:
    """`values.sum(axis=0)`, whose rounding on a CPU would vary with the number of threads."""
    return jnp.tensordot(jnp.ones(len(values), values.dtype), values, 1, precision="highest")

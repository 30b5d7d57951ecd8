"""Where the cluster ends among sorted distances, and the ratio that training lowers there."""

import math
from collections.abc import Callable
from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
from jax import lax

from txscore_core.autoencoder.ordering import argmin

# Added to both sides of the ratio, so that a run of equal distances scores 1 rather than 0 / 0.
TINY = 1e-6


class Window(NamedTuple):
    """In numbers of defaulters: how many there are, the cluster's least and greatest size, and the margin."""

    total: int
    least: int
    most: int
    margin: int
    candidates: int
    """How many of the first defaulters take part in the search for the centre."""

    @classmethod
    def of(cls, count: int, min_share: float, max_share: float, margin: float) -> Self:
        """Narrowed where need be, so that every boundary has its margin on both sides."""
        least = min(max(math.ceil(round(min_share * count, 6)), 2), count - 1)
        most = min(max(math.floor(round(max_share * count, 6)), least), count - 1)
        return cls(count, least, most, max(1, min(round(margin * count), least, count - most)), count)


def radii(distances: jax.Array, margin: int) -> tuple[jax.Array, jax.Array]:
    """Mean distances of the `margin` points just inside, and just outside, a boundary after each point."""
    # Summing changes keeps the rounding error relative to one window, not to the whole sum.
    means = jnp.cumsum(distances - _shift(distances, -margin)) / margin
    return means, _shift(means, margin)


def gaps(distances: jax.Array, margin: int) -> tuple[jax.Array, jax.Array]:
    """The gap before each point and the gap after it. It takes no margin."""
    return distances - _shift(distances, -1), _shift(distances, 1) - distances


Reading = Callable[[jax.Array, int], tuple[jax.Array, jax.Array]]
READINGS: dict[str, Reading] = {"radii": radii, "gaps": gaps}


def _shift(values: jax.Array, offset: int) -> jax.Array:
    """values[i + offset], and zero beyond the ends."""
    size = len(values)
    return lax.dynamic_slice(jnp.pad(values, size), [size + offset], [size], allow_negative_indices=False)


def ratio(inner: jax.Array, outer: jax.Array, previous: jax.Array) -> jax.Array:
    """inner / outer * exp|ln(previous / inner)|, or without that hysteresis where `previous` is 0."""
    inner, outer = inner + TINY, outer + TINY
    held = jnp.where(previous > 0, jnp.maximum(previous, inner * inner / jnp.maximum(previous, TINY)), inner)
    return held / outer


def best_size(distances: jax.Array, reading: Reading, window: Window, previous: jax.Array) -> jax.Array:
    """The cluster size within the window that gives the lowest ratio, for distances in ascending order."""
    sizes = jnp.arange(len(distances)) + 1
    ratios = ratio(*reading(jnp.where(sizes <= window.total, distances, 0), window.margin), previous)
    return argmin(jnp.where((sizes >= window.least) & (sizes <= window.most), ratios, jnp.inf)) + 1

"""The three regularisers. Each sorts the defaulters by a distance and lowers a ratio at the boundary."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

from txscore_core.autoencoder.boundary import READINGS, TINY, Window, best_size, ratio
from txscore_core.autoencoder.neighbors import anchor_sums, first_axis_sum, nearest, neighbor_sums
from txscore_core.autoencoder.ordering import argmin, argsort, take


class RegularizerKind(NamedTuple):
    centered: bool
    """Distances run to the densest defaulter, not to each defaulter's own neighbours."""
    stabilized: bool
    """The first centre stays, and hysteresis holds the radius."""


KINDS = {
    "stabilized": RegularizerKind(centered=True, stabilized=True),
    "barycenter": RegularizerKind(centered=True, stabilized=False),
    "neighbor": RegularizerKind(centered=False, stabilized=False),
}


class Cluster(NamedTuple):
    """What one step finds and hands to the next."""

    anchors: jax.Array
    """The defaulters that distances run to: the centre (1, 1), or each one's neighbours (k + 1, n)."""
    order: jax.Array
    size: jax.Array
    radius: jax.Array
    previous: jax.Array
    """The ratio's numerator at the step before, or 0 for no hysteresis."""


@dataclass(frozen=True)
class Regularizer:
    """The choices that shape the compiled code. `locate` searches without gradients; `penalty` has them."""

    kind: RegularizerKind
    boundary: str
    margin: float
    neighbors: int
    tile: int

    def start(self, latent: jax.Array, window: Window) -> Cluster:
        shape = (1, 1) if self.kind.centered else (self.neighbors + 1, latent.shape[1])
        anchors = self._anchors(latent, window) if self.kind.stabilized else jnp.zeros(shape, jnp.int32)
        order, zero = jnp.arange(latent.shape[1], dtype=jnp.int32), jnp.zeros((), jnp.float32)
        return Cluster(anchors, order, zero.astype(jnp.int32), zero, zero)

    def locate(self, latent: jax.Array, window: Window, last: Cluster) -> Cluster:
        anchors = last.anchors if self.kind.stabilized else self._anchors(latent, window)
        distances = anchor_sums(latent, window.total, anchors)
        order = argsort(distances, last.order)
        ascending = take(distances, order)
        size = best_size(ascending, READINGS[self.boundary], window, last.previous)
        return Cluster(anchors, order, size, take(ascending, size - 1), last.previous)

    def penalty(
        self, encode: Callable[[jax.Array], jax.Array], window: Window, cluster: Cluster
    ) -> tuple[jax.Array, Cluster]:
        """The ratio at the boundary, and the cluster for the next step. `encode` maps rows to positions.

        Only the few defaulters beside the boundary have a gradient, so only they are encoded again.
        """
        # Matrix products are much faster on whole vector registers.
        reach = 32 * (math.floor(self.margin * len(cluster.order) / 32) + 1)
        rows = take(cluster.order, jnp.clip(cluster.size + jnp.arange(-reach, reach), 0, window.total - 1))
        anchors = cluster.anchors if self.kind.centered else take(cluster.anchors, rows)
        others = encode(anchors.ravel()).reshape(-1, *anchors.shape)
        distances = first_axis_sum(_lengths(encode(rows)[:, None] - others))
        inner, outer = (side[reach - 1] for side in READINGS[self.boundary](distances, window.margin))
        inner, outer = jnp.maximum(inner, 0), jnp.maximum(outer, 0)
        following = cluster._replace(previous=inner + TINY) if self.kind.stabilized else cluster
        return ratio(inner, outer, cluster.previous), following

    def _anchors(self, latent: jax.Array, window: Window) -> jax.Array:
        if self.kind.centered:
            return argmin(neighbor_sums(latent, window.candidates, self.neighbors, self.tile)).reshape(1, 1)
        return nearest(latent, window.total, self.neighbors + 1, self.tile)


def _lengths(vectors: jax.Array) -> jax.Array:
    """Column norms with a gradient of 0, not NaN, at zero: where twins and the centre itself lie."""
    squared = first_axis_sum(jnp.square(vectors))
    return jnp.where(squared > 0, jnp.sqrt(jnp.where(squared > 0, squared, 1)), 0)


def twins_last(defaulters: NDArray[np.float32], window: Window, k: int) -> tuple[NDArray[np.intp], Window]:
    """An order of the rows, and a window, in which identical defaulters count once towards the centre.

    Otherwise a dozen empty accounts would be the densest spot of any portfolio. Twins still count in full
    where they could fill the cluster by themselves, or where too few others remain.
    """
    _, first, copies = np.unique(defaulters, axis=0, return_index=True, return_counts=True)
    order = np.argsort(~np.isin(np.arange(len(defaulters)), first), kind="stable")
    in_full = copies.max() >= window.least or len(first) <= k
    return order, window if in_full else window._replace(candidates=len(first))

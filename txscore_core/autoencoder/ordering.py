"""Sorting and selecting non-negative float32 values, by way of integers.

Such floats order as their bits do. With a value's bits above its index in one 64-bit key, a plain integer
sort or minimum also says where the value came from, and ties go to the lower index. XLA runs these several
times as fast as `argsort`, `argmin` and `top_k`.
"""

from functools import reduce

import jax
import jax.numpy as jnp
from jax import lax


def _keys(values: jax.Array, indices: jax.Array) -> jax.Array:
    # Rounding can leave a zero slightly negative.
    bits = jnp.maximum(lax.bitcast_convert_type(values, jnp.int32), 0)
    return (bits.astype(jnp.uint64) << 32) | indices.astype(jnp.uint64)


def argsort(values: jax.Array, guess: jax.Array) -> jax.Array:
    """The order of `values`. Any permutation as `guess` gives the same result, and a close one is faster."""
    with jax.enable_x64(True):
        return lax.sort(_keys(take(values, guess), guess), is_stable=False).astype(jnp.int32)


def argmin(values: jax.Array) -> jax.Array:
    with jax.enable_x64(True):
        return _keys(values, lax.iota(jnp.int32, len(values))).min().astype(jnp.int32)


def smallest(values: jax.Array, indices: jax.Array, count: int) -> jax.Array:
    """For values (groups, members, columns): the `indices` of each column's `count` smallest, ascending."""

    def next_smallest(last: jax.Array, _: None) -> tuple[jax.Array, jax.Array]:
        # Keys below the floor, which are already taken, wrap round to the top.
        floor = last + 1
        # Term by term, these minima become one vectorised loop; a reduction would not.
        key = reduce(lax.min, reduce(lax.min, (group - floor for group in keys))) + floor
        # Each key is recorded a round late, because XLA would compute it twice to record it now.
        return key, last.astype(jnp.int32)

    with jax.enable_x64(True):
        keys = _keys(values, indices)
        last, earlier = lax.scan(next_smallest, ~jnp.zeros(keys.shape[-1], jnp.uint64), length=count)
        return jnp.vstack([earlier[1:], last.astype(jnp.int32)])


def take(values: jax.Array, indices: jax.Array) -> jax.Array:
    """`values[..., indices]`, without the handling of negative and excessive indices."""
    return values.at[..., indices].get(mode="promise_in_bounds", wrap_negative_indices=False)

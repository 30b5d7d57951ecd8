"""Sorting and selecting non-negative float32 values, by way of integers.

Such floats order as their bits do. With a value's bits above its index in one 64-bit key, a plain integer
sort or minimum also says where the value came from, and ties go to the lower index. XLA runs these several
times as fast as `argsort`, `argmin` and `top_k`.
"""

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
    """The `indices` of the `count` smallest `values` in each column, ascending: (count, columns)."""

    def next_smallest(floor: jax.Array, _: None) -> tuple[jax.Array, jax.Array]:
        # Keys below the floor, which are already taken, wrap round to the top.
        key = (keys - floor).min(axis=0) + floor
        return key + 1, key.astype(jnp.int32)

    with jax.enable_x64(True):
        keys = _keys(values, indices)
        return lax.scan(next_smallest, jnp.zeros_like(keys[0]), length=count)[1]


def take(values: jax.Array, rows: jax.Array) -> jax.Array:
    """`values[rows]`, without the handling of negative and excessive indices."""
    return values.at[rows].get(mode="promise_in_bounds", wrap_negative_indices=False)

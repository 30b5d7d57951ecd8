"""The autoencoder. Its layers are square and zero-padded, so one compilation serves many widths.

In compiled code clients are columns, (features, clients), so that arithmetic vectorises across them.
"""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

Weights = dict[str, Any]

COLUMN_BLOCK = 16
ROW_BLOCK = 2048
SATURATION = 4.0


class Stack(nn.Module):
    """Half of the network: `depth` dense layers, with an activation between each two."""

    depth: int

    @nn.compact
    def __call__(self, values: jax.Array) -> jax.Array:
        for layer in range(self.depth):
            # A GPU's default precision would reorder near neighbours.
            dense = nn.Einsum((len(values),) * 2, "in,oi->on", precision="highest", name=str(layer))
            values = dense(activation(values) if layer else values)
        return values


def activation(values: jax.Array) -> jax.Array:
    """A tanh stretched to be nearly linear for ordinary clients, so that their distances keep a meaning."""
    return SATURATION * jnp.tanh(values / SATURATION)


def encode(weights: Weights, clients: jax.Array) -> jax.Array:
    return _apply(weights["encoder"], clients)


def decode(weights: Weights, latent: jax.Array) -> jax.Array:
    return _apply(weights["decoder"], latent)


def _apply(layers: Weights, values: jax.Array) -> jax.Array:
    return jnp.asarray(Stack(len(layers)).apply({"params": layers}, values))


def initial_weights(clients: NDArray[np.float32], width: int, depth: int) -> Weights:
    """Starts at the principal components, so that the centre is chosen in an undistorted space.

    A padded unit has zero weights both in and out, so it gets no gradient and stays at zero.
    """
    mean = clients.mean(axis=0, dtype=np.float64)
    centered = clients - mean
    axes = np.linalg.eigh(centered.T @ centered).eigenvectors[:, ::-1][:, :width]
    outer = [(np.eye(len(mean)), np.zeros(len(mean)))] * (depth - 1)
    halves = {"encoder": [*outer, (axes.T, -mean @ axes)], "decoder": [(axes, mean), *outer]}
    size = padded_columns(len(mean))
    return {
        half: {
            str(layer): {"kernel": pad(kernel, size, size), "bias": pad(bias, size)}
            for layer, (kernel, bias) in enumerate(layers)
        }
        for half, layers in halves.items()
    }


def encode_rows(weights: Weights, clients: NDArray[np.float32], width: int) -> NDArray[np.float32]:
    """`encode` for any number of unpadded rows, in blocks of one shape so that it compiles once."""
    size = padded_columns(clients.shape[1])
    blocks = [
        _encode_block(weights, pad(clients[start : start + ROW_BLOCK].T, size, ROW_BLOCK))
        for start in range(0, len(clients), ROW_BLOCK)
    ]
    return np.concatenate([np.asarray(block)[:width].T for block in blocks])[: len(clients)]


_encode_block = jax.jit(encode)


def padded_columns(columns: int) -> int:
    return columns + -columns % COLUMN_BLOCK


def pad(values: NDArray[np.floating], *shape: int) -> NDArray[np.float32]:
    padded = np.zeros(shape, np.float32)
    padded[tuple(map(slice, values.shape))] = values
    return padded

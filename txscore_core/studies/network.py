"""The dense network, in Flax. Shapes are padded, so the networks of a study share a compilation or two."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import jax
import numpy as np
import optax
from flax import linen

from txscore_core.autoencoder.devices import find_device
from txscore_core.evaluation.clients import Array
from txscore_core.studies.rows import Rows

MAX_STEPS = 2_000
STEPS_PER_CALL = 64
COLUMN_BLOCK = 64
SCORING_ROWS = 256
# Other cells keep the other cores busy, so Adam's loops stay on one thread, in the widest vectors there are.
COMPILER_OPTIONS = {
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner",
    "xla_cpu_prefer_vector_width": 512,
}
ADAM = optax.adam(1e-3)


class DenseNetwork(linen.Module):
    widths: tuple[int, ...]

    @linen.compact
    def __call__(self, values: jax.Array) -> jax.Array:
        """(rows, columns) -> (rows,) log-odds."""
        for width in self.widths:
            values = linen.relu(linen.Dense(width)(values))
        return linen.Dense(1)(values)[:, 0]


def fit_network(
    rows: Rows, seed: int, *, widths: Sequence[int], epochs: int, batch_size: int, device: str = "cpu"
) -> Callable[[Array], Array]:
    network, random = DenseNetwork(tuple(widths)), np.random.default_rng(seed)
    inputs, labels = _pad(rows.inputs, 1), rows.labels.astype(np.float32)
    # JAX computes where the weights are.
    weights = jax.device_put(_initial_weights([rows.inputs.shape[1], *widths, 1], random), find_device(device))
    state = _initial_state(weights)
    batches = _batches(len(rows), epochs, batch_size, random)
    for first in range(0, len(batches), STEPS_PER_CALL):
        due = batches[first : first + STEPS_PER_CALL]
        block = np.resize(due, (STEPS_PER_CALL, batch_size))
        weights, state = _train(network, (weights, state), inputs[block], labels[block], len(due))

    def scores(values: Array) -> Array:
        blocks = _pad(values, SCORING_ROWS).reshape(-1, SCORING_ROWS, inputs.shape[1])
        return np.concatenate([_predict(network, weights, block) for block in blocks])[: len(values)]

    return scores


def _pad(values: Array, row_block: int) -> Array:
    height, width = values.shape
    return np.pad(values.astype(np.float32), ((0, -height % row_block), (0, -width % COLUMN_BLOCK)))


def _initial_weights(sizes: Sequence[int], random: np.random.Generator) -> dict[str, dict[str, Array]]:
    """Glorot's uniform weights for the unpadded sizes. NumPy draws them: JAX would compile for each size."""
    layers = {}
    for place, (before, after) in enumerate(pairwise(sizes)):
        kernel = random.uniform(-1, 1, (before, after)) * np.sqrt(6 / (before + after))
        kernel = _pad(kernel.T, 1).T if place == 0 else kernel.astype(np.float32)
        layers[f"Dense_{place}"] = {"kernel": kernel, "bias": np.zeros(after, np.float32)}
    return layers


def _batches(count: int, epochs: int, size: int, random: np.random.Generator) -> Array:
    steps = min(MAX_STEPS, -(-count * epochs // size))
    passes = [random.permutation(count) for _ in range(-(-steps * size // count))]
    return np.concatenate(passes)[: steps * size].reshape(steps, size)


_initial_state = jax.jit(ADAM.init)


@partial(jax.jit, static_argnums=0, compiler_options=COMPILER_OPTIONS)
def _train(network: DenseNetwork, start: Any, inputs: Array, labels: Array, steps: int) -> Any:
    """Weights and Adam's state after the first `steps` of the batches (batches, rows, columns)."""

    def loss(weights: Any, batch: Any) -> Any:
        log_odds = network.apply({"params": weights}, inputs[batch])
        return optax.sigmoid_binary_cross_entropy(log_odds, labels[batch]).mean()

    def step(batch: Any, carried: Any) -> Any:
        weights, state = carried
        updates, state = ADAM.update(jax.grad(loss)(weights, batch), state)
        return optax.apply_updates(weights, updates), state

    return jax.lax.fori_loop(0, steps, step, start)


@partial(jax.jit, static_argnums=0)
def _predict(network: DenseNetwork, weights: Any, inputs: Array) -> Any:
    log_odds: Any = network.apply({"params": weights}, inputs)
    return jax.nn.sigmoid(log_odds)

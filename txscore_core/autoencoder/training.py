"""The training loop: one compiled program for every fold, seed, width, alpha and window of a size."""

from functools import partial
from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import lax
from numpy.typing import NDArray

from txscore_core.autoencoder.boundary import Window
from txscore_core.autoencoder.network import Weights, decode, encode, pad, padded_columns
from txscore_core.autoencoder.ordering import take
from txscore_core.autoencoder.regularizers import Cluster, Regularizer

BATCH = 256
# Reconstruction cycles through this many shuffled clients, which is ample for so small a network.
POOL = 128 * BATCH
LEARNING_RATE = 0.01
SNAPSHOTS = 5
COMPILER_OPTIONS = {
    # A step's loops last microseconds, less than it takes to share one between CPU threads.
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner",
    # Selection works on 64-bit keys, of which the default width holds only four.
    "xla_cpu_prefer_vector_width": 512,
}


class Problem(NamedTuple):
    """Everything that may change without compiling again."""

    batches: NDArray[np.float32]
    defaulters: NDArray[np.float32]
    window: Window
    columns: int
    alpha: float

    @classmethod
    def padded(
        cls,
        clients: NDArray[np.float32],
        defaulters: NDArray[np.float32],
        regularizer: Regularizer,
        window: Window,
        alpha: float,
    ) -> Self:
        columns = clients.shape[1]
        size = padded_columns(columns)
        batches = np.resize(pad(clients, len(clients), size), (POOL // BATCH, BATCH, size)).mT
        rows = capacity(len(defaulters), quadratic=not regularizer.kind.stabilized)
        return cls(batches, pad(defaulters.T, size, rows), window, columns, float(alpha))


class Trace(NamedTuple):
    """Per step, measured before that step's update."""

    reconstruction: jax.Array
    penalty: jax.Array
    radius: jax.Array
    cluster_size: jax.Array


class State(NamedTuple):
    weights: Weights
    optimizer: optax.OptState
    cluster: Cluster
    snapshots: Weights


def capacity(defaulters: int, *, quadratic: bool) -> int:
    """Rows to pad to: at most a quarter more where steps are dear, and few sizes where compiling is."""
    if not quadratic and defaulters <= 8192:
        return 1024 if defaulters <= 1024 else 8192
    return defaulters + -defaulters % max(128, 1 << max(0, defaulters.bit_length() - 3))


def snapshot_steps(steps: int) -> NDArray[np.intp]:
    return np.unique(np.linspace(0, steps - 1, SNAPSHOTS).astype(np.intp))


@partial(jax.jit, static_argnames=["regularizer", "steps"], compiler_options=COMPILER_OPTIONS)
def train(weights: Weights, problem: Problem, regularizer: Regularizer, steps: int) -> tuple[Weights, jax.Array, Trace]:
    """The weights at each of `snapshot_steps`, stacked; the last step's anchors; and the trace."""
    defaulters, batches = jnp.asarray(problem.defaulters), jnp.asarray(problem.batches)
    window = problem.window
    # Clipping tames the gap ratio, whose gradient is huge wherever a gap is tiny.
    optimizer = optax.flatten(
        optax.chain(optax.clip_by_global_norm(1), optax.adam(optax.cosine_decay_schedule(LEARNING_RATE, steps)))
    )

    def loss(weights: Weights, batch: jax.Array, cluster: Cluster) -> tuple[jax.Array, tuple[Cluster, Trace]]:
        errors = decode(weights, encode(weights, batch)) - batch
        reconstruction = jnp.square(errors).sum() / (BATCH * problem.columns)
        penalty, cluster = regularizer.penalty(lambda rows: encode(weights, take(defaulters, rows)), window, cluster)
        trace = Trace(reconstruction, penalty, cluster.radius, cluster.size)
        return reconstruction + problem.alpha * penalty, (cluster, trace)

    def step(state: State, schedule: tuple[jax.Array, jax.Array]) -> tuple[State, Trace]:
        batch, slot = schedule
        cluster = regularizer.locate(encode(state.weights, defaulters), window, state.cluster)
        gradient, (cluster, trace) = jax.grad(loss, has_aux=True)(state.weights, batches[batch], cluster)
        updates, moments = optimizer.update(gradient, state.optimizer)
        snapshots = jax.tree.map(
            lambda kept, new: lax.dynamic_update_index_in_dim(kept, new, slot, 0),
            state.snapshots,
            state.weights,
        )
        return State(optax.apply_updates(state.weights, updates), moments, cluster, snapshots), trace

    # Each step overwrites the next snapshot due, so the one that is due is written last.
    due, numbers = snapshot_steps(steps), np.arange(steps)
    first = State(
        weights,
        optimizer.init(weights),
        regularizer.start(encode(weights, defaulters), window),
        jax.tree.map(lambda leaf: jnp.stack([leaf] * len(due)), weights),
    )
    schedule = jnp.asarray(numbers % len(batches)), jnp.asarray(np.searchsorted(due, numbers))
    last, trace = lax.scan(step, first, schedule)
    return last.snapshots, last.cluster.anchors, trace

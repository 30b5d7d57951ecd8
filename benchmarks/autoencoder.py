"""The filter's speed and memory on the CPU, beside the same training step in TensorFlow."""

import argparse
import json
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.autoencoder_planted import planted
from benchmarks.measure import PEER_PYTHON, PEERS, best_seconds, print_table, run
from txscore_core.autoencoder import DefaulterFilter, training
from txscore_core.autoencoder.boundary import Window
from txscore_core.autoencoder.devices import find_device, tile_size
from txscore_core.autoencoder.network import Weights, initial_weights
from txscore_core.autoencoder.regularizers import KINDS, Regularizer
from txscore_core.autoencoder.scaling import Scaler

WIDTH = 15


@dataclass(frozen=True)
class Job:
    """Training with default settings on planted data of 16 columns."""

    name: str
    regularizer: Regularizer
    weights: Weights
    problem: training.Problem

    @classmethod
    def of(cls, name, defaulters, device, seed=0):
        vectors, labels, _ = planted(seed, 10 * defaulters)
        scaled = Scaler.fit(vectors)(vectors)
        clients = scaled[: training.POOL]
        regularizer = Regularizer(KINDS[name], "radii", 0.05, 10, tile_size(device))
        window = Window.of(defaulters, 0.2, 0.8, 0.05)
        problem = training.Problem.padded(clients, scaled[labels == 1], regularizer, window, 0.1)
        return cls(name, regularizer, *jax.device_put((initial_weights(clients, WIDTH, 1), problem), device))

    def train(self, steps):
        return jax.block_until_ready(training.train(self.weights, self.problem, self.regularizer, steps))

    def step_seconds(self, steps):
        self.train(steps)
        return best_seconds(partial(self.train, steps)) / steps

    def peer_step_seconds(self, python, script, steps, *arguments):
        """Runs a peer on the same arrays, and checks that its first step finds the same ratio."""
        weights, problem = jax.device_get((self.weights, self.problem))
        encoder, decoder = weights["encoder"]["0"], weights["decoder"]["0"]
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "problem.npz")
            np.savez(
                path,
                batches=problem.batches.mT.copy(),
                defaulters=problem.defaulters.T[: problem.window.total].copy(),
                window=problem.window[:4],
                encoder=encoder["kernel"][:WIDTH].T.copy(),
                encoder_bias=encoder["bias"][:WIDTH],
                decoder=decoder["kernel"].T[:WIDTH].copy(),
                decoder_bias=decoder["bias"],
            )
            peer = json.loads(run(python, PEERS / script, path, steps, *arguments).output)
        np.testing.assert_allclose(peer["penalty"], self.train(steps)[2].penalty[0], rtol=1e-4)
        return peer["seconds"]


def product_floor(points):
    """Seconds for the matrix products alone, at their best tile size."""

    @jax.jit
    def products(targets, tiles):
        return jax.lax.map(lambda tile: jax.lax.optimization_barrier(targets @ tile)[0], tiles)

    def seconds(tile):
        arrays = jnp.ones((points, WIDTH)), jnp.ones((round(points / tile), WIDTH, tile))
        elapsed = best_seconds(lambda: products(*arrays).block_until_ready(), 10)
        return elapsed * points / (len(arrays[1]) * tile)

    return min(map(seconds, [32, 64, 128, 256]))


def steps(defaulters):
    """The stabilised time includes our one search for the centre, and leaves out TensorFlow's."""
    floor, rows = product_floor(defaulters), []
    for name, count, forms in [
        ("barycenter", 5, ["plain", "tuned"]),
        ("neighbor", 5, ["tuned"]),
        ("stabilized", 1000, ["tuned"]),
    ]:
        job = Job.of(name, defaulters, find_device("cpu"))
        for form in forms:
            peer = job.peer_step_seconds(PEER_PYTHON, "autoencoder_tensorflow.py", count, name, form)
            ours = job.step_seconds(count)
            over_floor = "" if name == "stabilized" else ours / floor
            rows.append([name, ours * 1e3, form, peer * 1e3, peer / ours, over_floor])
    floor_header = f"Over the product floor ({floor * 1e3:.3g} ms)"
    print_table([f"Step, {defaulters:,} defaulters", "ms", "TensorFlow", "ms", "Ratio", floor_header], rows)


def memory(defaulters):
    script = (
        "from benchmarks.autoencoder_planted import DefaulterFilter, planted\n"
        f"DefaulterFilter('barycenter', steps=2, max_defaulters={10 * defaulters}, device='cpu')"
        f".fit(*planted(0, {100 * defaulters})[:2])"
    )
    peak = run(sys.executable, "-c", script).peak_gb
    print_table(["Defaulters, all pairs searched", "Process peak, GB"], [[f"{10 * defaulters:,}", peak]])


def fits(_):
    rows = []
    for clients, columns in [(1000, 16), (70_000, 16), (700_000, 16), (700_000, 60)]:
        fit = partial(DefaulterFilter(device="cpu").fit, *planted(0, clients, columns)[:2])
        fit()
        rows.append([f"{clients:,} x {columns}", best_seconds(fit)])
    print_table(["Default fit, once compiled", "Seconds"], rows)


def folds(defaulters):
    """Five folds one after another, and together under `vmap`."""

    def row(size):
        jobs = [Job.of("stabilized", size, find_device("cpu"), seed) for seed in range(5)]
        train = partial(training.train.__wrapped__, regularizer=jobs[0].regularizer, steps=300)
        batched = jax.jit(jax.vmap(train), compiler_options=training.COMPILER_OPTIONS)
        stacked = jax.tree.map(lambda *leaves: jnp.stack(leaves), *[(j.weights, j.problem) for j in jobs])
        in_turn = best_seconds(lambda: [job.train(300) for job in jobs], 4)
        return [f"{size:,}", in_turn, best_seconds(lambda: jax.block_until_ready(batched(*stacked)), 4)]

    print_table(["Defaulters", "Five folds in turn, s", "Under vmap, s"], [row(100), row(defaulters)])


def main():
    # Memory comes first, because a child's peak starts from the size of its parent.
    parts = {part.__name__: part for part in [memory, steps, fits, folds]}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, nargs="+", default=list(parts))
    parser.add_argument("--defaulters", type=int, default=7000, help="memory is measured at ten times this")
    arguments = parser.parse_args()
    for name in arguments.only:
        parts[name](arguments.defaulters)


if __name__ == "__main__":
    main()

"""The all-pairs training step on a GPU, beside PyTorch's `cdist` and `topk`.

Needs only jax[cuda12], flax, optax, scikit-learn and torch. Fails if the GPU's neighbours are not the CPU's.
"""

import argparse
import sys

import jax
import numpy as np

from benchmarks.autoencoder import Job
from benchmarks.measure import print_table
from txscore_core.autoencoder.devices import describe, find_device, tile_size
from txscore_core.autoencoder.neighbors import nearest
from txscore_core.errors import InputError

NEIGHBORS_AND_SELF = 11


def same_neighbors(job, device):
    """The share of points with the CPU's very neighbours. Others may differ only by a float32 tie."""
    count = int(job.problem.window.total)
    points = np.asarray(job.problem.defaulters)[:, :count]
    search = jax.jit(nearest, static_argnames=["k", "tile"])
    found = [
        np.asarray(search(jax.device_put(points, place), count, NEIGHBORS_AND_SELF, tile_size(place)))
        for place in [device, find_device("cpu")]
    ]
    exact = points.astype(np.float64)
    here, on_cpu = (np.linalg.norm(exact[:, None] - exact[:, indices], axis=0) for indices in found)
    np.testing.assert_allclose(here, on_cpu, rtol=2e-5, err_msg="The neighbours are not the CPU's.")
    return np.all(np.sort(found[0], axis=0) == np.sort(found[1], axis=0), axis=0).mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--defaulters", type=int, nargs="+", default=[7000, 70_000])
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--device", choices=["gpu", "cpu"], default="gpu", help="cpu tries the script out")
    parser.add_argument("--torch-python", default=sys.executable, help="a Python that has PyTorch")
    arguments = parser.parse_args()
    try:
        device = find_device(arguments.device)
    except InputError as error:
        parser.error(str(error))
    rows = []
    for size in arguments.defaulters:
        job = Job.of("barycenter", size, device)
        peer = job.peer_step_seconds(arguments.torch_python, "autoencoder_torch.py", arguments.steps, arguments.device)
        ours = job.step_seconds(arguments.steps)
        same = f"{same_neighbors(job, device):.3%}"
        rows.append([describe(device), f"{size:,}", ours * 1e3, peer * 1e3, peer / ours, same])
    print_table(["Device", "Defaulters", "txscore, ms", "PyTorch, ms", "Ratio", "Same neighbours"], rows)


if __name__ == "__main__":
    main()

"""What happened during training, for the reports."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class History:
    """One entry per step in the first four arrays. The last step describes the fitted network."""

    reconstruction: NDArray[np.float32]
    """Mean squared error per scaled column, on that step's batch of clients."""
    penalty: NDArray[np.float32]
    """The regulariser, before alpha weighs it."""
    radius: NDArray[np.float32]
    """The distance of the cluster's outermost member."""
    cluster_size: NDArray[np.int32]
    """How many of `rows` are in the cluster."""
    rows: NDArray[np.intp]
    """The rows of X that the regulariser saw: every defaulter, or a sample of `max_defaulters`."""
    snapshot_steps: NDArray[np.intp]
    latent: NDArray[np.float32]
    """Where `rows` lay at each of `snapshot_steps`: (snapshots, rows, latent width)."""

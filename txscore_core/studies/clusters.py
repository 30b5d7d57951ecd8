"""Ward's agglomerative clusters, learned from training rows and extended to any others."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward
from scipy.spatial import KDTree

from txscore_core.evaluation.clients import Array

# Ward's method is quadratic in time and memory.
CLUSTERED_ROWS = 1_500
MAX_CLUSTERS = 8


@dataclass(frozen=True)
class Clusters:
    members: KDTree
    labels: Array

    @classmethod
    def learn(cls, points: Array, seed: int) -> Self:
        sample = points[np.sort(np.random.default_rng(seed).permutation(len(points))[:CLUSTERED_ROWS])]
        dendrogram = ward(sample)
        labels = fcluster(dendrogram, cluster_count(dendrogram[:, 2]), criterion="maxclust") - 1
        return cls(KDTree(sample), labels)

    def one_hot(self, points: Array) -> Array:
        """Each point joins the cluster of its nearest member, so members keep their own."""
        _, nearest = self.members.query(points)
        return np.asarray(self.labels[nearest, None] == np.unique(self.labels), dtype=np.float32)


def cluster_count(heights: Array) -> int:
    """Cut the dendrogram where the next merge is highest in proportion to the one before it."""
    last_first = heights[::-1][:MAX_CLUSTERS]
    above, below = last_first[:-1], last_first[1:]
    return int(np.argmin(np.divide(below, above, out=np.ones_like(above), where=above > 0))) + 2

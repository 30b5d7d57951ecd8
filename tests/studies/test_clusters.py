import numpy as np
import pytest
from scipy.cluster.hierarchy import cut_tree, linkage
from sklearn.metrics import adjusted_rand_score

from txscore_core.studies.clusters import CLUSTERED_ROWS, Clusters

CORNERS = np.array([[0, 0], [10, 0], [0, 10], [10, 10], [5, 19]])


def blobs(count, rows, seed):
    random = np.random.default_rng(seed)
    truth = random.integers(count, size=rows)
    return CORNERS[truth] + random.normal(scale=0.5, size=(rows, 2)), truth


@pytest.mark.parametrize("seed", range(3))
def test_training_rows_have_scipys_clusters(seed):
    points = np.random.default_rng(seed).lognormal(size=(300, 2))
    one_hot = Clusters.learn(points, seed).one_hot(points)
    expected = cut_tree(linkage(points, "ward"), one_hot.shape[1])[:, 0]
    assert one_hot.shape[1] > 1
    assert adjusted_rand_score(one_hot.argmax(axis=1), expected) == 1


@pytest.mark.parametrize("count", [2, 3, 5])
def test_the_dendrogram_gives_the_count_and_new_rows_join_their_own(count):
    new, truth = blobs(count, 100, seed=1)
    one_hot = Clusters.learn(blobs(count, 200, seed=0)[0], 0).one_hot(new)
    assert one_hot.shape == (100, count)
    assert adjusted_rand_score(one_hot.argmax(axis=1), truth) == 1


def test_seventy_thousand_clients_are_clustered_through_a_sample():
    points, truth = blobs(3, 70_000, seed=0)
    clusters = Clusters.learn(points, 0)
    assert len(clusters.labels) == CLUSTERED_ROWS
    assert adjusted_rand_score(clusters.one_hot(points).argmax(axis=1), truth) == 1


@pytest.mark.parametrize("distinct", [1, 2])
def test_identical_clients_share_a_cluster(distinct):
    points = np.repeat(CORNERS[:distinct].astype(float), 20, axis=0)
    assert Clusters.learn(points, 0).one_hot(points).sum(axis=0).tolist() == [20] * distinct

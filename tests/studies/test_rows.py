import numpy as np
import pytest

from txscore_core.studies.rows import SYNTHETIC, Rows, down_sample, smote, up_sample


def rows(defaulters=10, others=75):
    places = np.arange(defaulters + others)
    return Rows(np.c_[places, 2 * places].astype(np.float32), (places < defaulters).astype(np.int8), places)


def test_up_sampling_keeps_everyone_and_copies_only_defaulters():
    balanced = up_sample(rows(), 0)
    assert np.bincount(balanced.labels).tolist() == [75, 75]
    assert set(balanced.origins) == set(range(85))


def test_down_sampled_subsets_are_balanced_and_disjoint():
    subsets = [down_sample(rows(), subset, 7, 0) for subset in range(1, 8)]
    assert all(np.bincount(each.labels).tolist() == [10, 10] for each in subsets)
    assert len({origin for each in subsets for origin in each.origins}) == 10 + 70


@pytest.mark.parametrize("defaulters", [3, 10])
def test_smote_adds_points_between_defaulters(defaulters):
    balanced = smote(rows(defaulters), 0)
    added = balanced.take(balanced.origins == SYNTHETIC)
    assert added.labels.tolist() == [1] * (75 - defaulters)
    assert np.allclose(added.inputs[:, 1], 2 * added.inputs[:, 0])
    assert 0 <= added.inputs[:, 0].min() < added.inputs[:, 0].max() <= defaulters - 1


@pytest.mark.parametrize(("defaulters", "kept"), [(500, 50), (20, 10), (3, 3)])
def test_a_cap_never_loses_the_rare_class(defaulters, kept):
    assert np.bincount(rows(defaulters, 1000 - defaulters).at_most(100, 0).labels).tolist() == [
        100 - kept,
        kept,
    ]

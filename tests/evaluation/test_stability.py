import math

import numpy as np
import polars as pl
import pytest
from scipy import stats

from txscore_core.evaluation import stability
from txscore_core.evaluation.monitor_record import Bins


def named_shares(bins, values):
    shares = stability.shares_of(stability.places_in(bins, pl.Series(values)), len(bins))
    return {name: share for name, share in zip(stability.bin_names(bins), shares, strict=True) if share}


def test_numbers_are_frozen_in_tenths():
    bins = stability.choose_bins(pl.Series(np.arange(1.0, 101)))
    assert bins.edges == tuple(range(10, 100, 10))
    assert named_shares(bins, [10.0, 10.5, 500.0, None, math.nan]) == {
        "up to 10": 0.2,
        "10 to 20": 0.2,
        "above 90": 0.2,
        "missing": 0.4,
    }


def test_a_constant_input_can_be_seen_to_move_either_way():
    bins = stability.choose_bins(pl.Series([0.0] * 50))
    assert named_shares(bins, [-1.0, 0.0, 0.0, 2.0]) == {"below 0": 0.25, "exactly 0": 0.5, "above 0": 0.25}


def test_an_input_that_was_always_missing_can_be_seen_to_appear():
    bins = stability.choose_bins(pl.Series([math.nan] * 5))
    assert named_shares(bins, [1.0, math.nan]) == {"any value": 0.5, "missing": 0.5}


def test_rare_text_is_not_kept():
    bins = stability.choose_bins(pl.Series(["a"] * 30 + ["b"] * 19 + ["a client's name"]))
    assert named_shares(bins, ["a", "new", None, "a"]) == {"a": 0.5, "other values": 0.25, "missing": 0.25}
    assert bins.levels == ("a", "b")


def test_text_with_no_common_level_is_all_other():
    bins = stability.choose_bins(pl.Series(["a", "b"]))
    assert named_shares(bins, ["a", None]) == {"other values": 0.5, "missing": 0.5}


def test_saved_bins_sort_single_precision_ties_as_before():
    values = pl.Series([0.1] * 40 + [0.0] * 30 + [0.7] * 30, dtype=pl.Float32)
    bins = stability.choose_bins(values)
    reloaded = Bins.model_validate_json(bins.model_dump_json())
    assert named_shares(reloaded, values) == {"exactly 0": 0.3, "exactly 0.1": 0.4, "exactly 0.7": 0.3}


def test_psi_is_the_symmetric_divergence_for_large_samples():
    training, batch = np.array([0.5, 0.3, 0.2]), np.array([0.3, 0.3, 0.4])
    expected = stats.entropy(training, batch) + stats.entropy(batch, training)
    assert stability.psi(training, batch, noise=1e-9) == pytest.approx(expected)


def test_psi_of_an_empty_bin_worked_by_hand():
    expected = 0.5 * math.log(1.1 / 0.6) + 0.5 * math.log(0.6 / 0.1)
    assert stability.psi(np.array([0.5, 0.5]), np.array([1.0, 0.0]), noise=0.1) == pytest.approx(expected)


def test_chance_psi_is_exceeded_as_often_as_it_says():
    random, noise = np.random.default_rng(0), 1 / 2000 + 1 / 1000
    pairs = zip(*(random.multinomial(size, [0.1] * 10, 2000) / size for size in (2000, 1000)), strict=True)
    exceeded = [stability.psi(*pair, noise) > stability.chance_psi(*pair, noise, 0.1) for pair in pairs]
    assert np.mean(exceeded) == pytest.approx(0.1, abs=0.02)

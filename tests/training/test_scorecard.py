"""The scorecard, redone by hand from its table."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tests.model.helpers import portfolio, training_set, with_model
from txscore_core.evaluation.metrics import auc
from txscore_core.features.build import build_features
from txscore_core.training.description import describe, scorecard_table
from txscore_core.training.learners.steps import QUANTILES
from txscore_core.training.limits import round_limits
from txscore_core.training.procedure import fit_final
from txscore_core.training.recipe import Recipe

SETTINGS = with_model(type="scorecard", base_points=500, points_to_double=40)
TRAINING = training_set(*portfolio(3_000, seed=1))
MODEL = fit_final(TRAINING, None, Recipe.of(SETTINGS), SETTINGS.model)
CARD = scorecard_table(describe(MODEL, TRAINING, np.full(3_000, 0.1))[1])
BANDS = CARD.partition_by("characteristic", as_dict=True)


def points_by_hand(name, value):
    for band in BANDS[name,].iter_rows(named=True):
        low, high = (
            np.float32(default if band[end] is None else band[end])
            for end, default in (("lower", -np.inf), ("upper", np.inf))
        )
        if np.isnan(value) if band["missing"] else low < value <= high:
            return band["points"]
    raise LookupError(name, value)


def test_it_has_a_few_characteristics_in_monotone_bands_that_count_everyone():
    assert 3 < len(BANDS) <= 15
    for (name,), bands in BANDS.items():
        assert bands["missing"].to_list() == [False] * (len(bands) - 1) + [True]
        assert len(bands) <= 6
        assert (np.diff(bands["points"][:-1]) * MODEL.record.blends[0].directions[name] < 0).all()
        assert (bands["applications"].sum(), bands["defaults"].sum()) == (3_000, TRAINING.summary.defaults)


@pytest.mark.parametrize("dropped", [[], ["balance"]])
def test_the_points_add_up_to_the_score_and_the_reasons_are_the_points_lost(dropped):
    ledger, applications = portfolio(80, seed=5)
    table = build_features(ledger.drop(dropped), applications, MODEL.features)
    scores = MODEL.score_table(table)
    assert not dropped or set(scores["status"]) == {"thin"}
    for score, values in zip(scores.iter_rows(named=True), MODEL.inputs(table).iter_rows(named=True), strict=True):
        points = {name: points_by_hand(name, value) for name, value in values.items()}
        assert score["points"] == sum(points.values())
        assert score["pd"] == pytest.approx(1 / (1 + 50 * 2 ** ((score["points"] - 500) / 40)), rel=1e-5)
        most_lost = max(BANDS[name,]["points"].max() - own for name, own in points.items())
        assert score["reason_1"].endswith(f"(points lost: {most_lost})")


def test_it_ranks_new_applicants_and_its_pds_match_their_default_rate():
    ledger, applications = portfolio(3_000, seed=2)
    pd = MODEL.score(ledger, applications)["pd"]
    assert auc(applications["default"].to_numpy(), pd.to_numpy()) > 0.68
    assert pd.mean() == pytest.approx(applications["default"].mean(), abs=0.02)
    assert CARD.schema["points"] == pl.Int64


def test_limits_are_round_and_set_a_common_value_apart():
    random = np.random.default_rng(0)
    limits = round_limits(np.append(np.zeros(500), random.lognormal(7, 1, 500)).astype(np.float32), QUANTILES)
    assert limits[0] == 0
    assert all(float(f"{limit:.2g}") == limit for limit in limits)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(arrays(np.float32, st.integers(1, 80), elements=st.floats(-1e9, 1e9, width=32) | st.just(np.nan)))
def test_no_band_is_nearly_empty(values):
    limits, known = round_limits(values, QUANTILES), values[~np.isnan(values)]
    assert not len(limits) or np.bincount(np.searchsorted(limits, known), minlength=len(limits) + 1).min() >= 5

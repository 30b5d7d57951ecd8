import subprocess
import sys
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from scipy.special import logit

from tests.model.helpers import UNFILTERED, portfolio, trained
from txscore_core.errors import InputError
from txscore_core.evaluation.metrics import auc
from txscore_core.features.build import build_features
from txscore_core.models import fit_model
from txscore_core.store import write_contents
from txscore_core.synthetic import SyntheticPortfolio

LEDGER, APPLICATIONS = portfolio(80, seed=5)
CLIENT = pl.col("client_id")
MODEL = trained()
SCORES = MODEL.score(LEDGER, APPLICATIONS)
SENSITIVE = [
    ("pharmacy", None),
    ("church", "5411"),
    ("groceries", "8651"),
    (None, "7273"),
    ("union dues", "6011"),
]


def assert_same(scores, expected=SCORES):
    assert_frame_equal(scores, expected, check_exact=True)


def test_the_columns_and_the_scale():
    assert SCORES.columns == [
        *(
            "client_id",
            "as_of",
            "status",
            "pd",
            "points",
            "grade",
            "reason_1",
            "reason_2",
            "reason_3",
            "reason_4",
        ),
        *("history_days", "transactions", "model_id"),
        *(f"reason_{kind}_{rank}" for kind in ("code", "wording") for rank in range(1, 5)),
    ]
    odds = (1 - SCORES["pd"]) / SCORES["pd"]
    assert (SCORES["points"] - (600 + 20 * np.log2(odds / 50))).abs().max() <= 0.5
    assert MODEL.record.scale.grade(np.array([0.0099, 0.01, 0.07, 0.99, np.nan])).to_list() == [
        "A",
        "B",
        "D",
        "G",
        None,
    ]


@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    st.lists(st.integers(0, 79), min_size=1, max_size=5, unique=True),
    st.integers(0, 2**16),
    st.integers(0, 9),
)
def test_a_score_depends_on_that_applicants_past_alone(chosen, seed, days_later):
    applications = APPLICATIONS[sorted(chosen)]
    later = applications.select(
        "client_id",
        date=pl.col("as_of") + timedelta(days_later),
        amount=-9e4,
        mcc=pl.lit("7995"),
        balance=-9e4,
    )
    own = LEDGER.filter(CLIENT.is_in(applications["client_id"].to_list()))
    ledger = pl.concat([own, later], how="diagonal").sample(fraction=1, shuffle=True, seed=seed)
    assert_same(MODEL.score(ledger, applications), SCORES[sorted(chosen)])


@settings(derandomize=True, max_examples=5, deadline=None)
@given(st.integers(0, 2**16))
def test_moving_spending_among_sensitive_categories_changes_no_score(seed):
    sensitive, others = LEDGER.filter(mcc="5912"), LEDGER.filter(pl.col("mcc").ne_missing("5912"))
    kinds = pl.DataFrame(SENSITIVE, ["category", "mcc"], orient="row")
    moved = sensitive.with_columns(*kinds.sample(len(sensitive), with_replacement=True, seed=seed))
    assert len(moved) > 20
    assert_same(MODEL.score(pl.concat([others, moved]), APPLICATIONS))


def test_sensitive_spending_scores_like_any_unknown_spending_even_when_it_predicts_default():
    ledger, applications = portfolio()
    ill = CLIENT.is_in(applications.filter(default=1)["client_id"].to_list()) & (pl.col("mcc") == "5411")
    model = fit_model(ledger.with_columns(category=pl.when(ill).then(pl.lit("hospital"))), applications, UNFILTERED)
    assert not [name for name in model.wording if name.endswith(("hospital", "health", "other"))]
    hospital, unknown = (
        model.score(
            LEDGER.with_columns(
                category=pl.when(mcc="5311").then(pl.lit(name)), mcc=pl.col("mcc").replace("5311", None)
            )
        )
        for name in ("hospital", "never seen")
    )
    assert_same(hospital, unknown)


def test_a_frame_from_python_may_spell_codes_and_categories_its_own_way():
    vet = pl.when(pl.col("mcc") == "5411").then(pl.lit("0742")).otherwise("mcc")
    ledger = LEDGER.with_columns(mcc=vet)
    assert_same(MODEL.score(ledger.cast({"mcc": pl.Int64}), APPLICATIONS), MODEL.score(ledger, APPLICATIONS))
    ledger, applications = SyntheticPortfolio(200, 40).frames()
    model = fit_model(ledger, applications, UNFILTERED)
    assert_same(model.score(ledger.with_columns(pl.col("category").str.to_uppercase() + " ")), model.score(ledger))


def test_every_application_gets_a_row_and_a_status():
    short = (CLIENT == "1") & (pl.col("date") < APPLICATIONS.filter(client_id="1")["as_of"][0] - timedelta(40))
    table = build_features(LEDGER.filter(~short, ~CLIENT.is_in(["2", "3"])), APPLICATIONS, MODEL.features)
    scores = MODEL.score_table(table, unreadable={"3", "4"}).filter(CLIENT.is_in(list("12345")))
    assert scores["status"].to_list() == ["thin", "no_data", "unreadable", "unreadable", "ok"]
    for name in ("pd", "points", "grade"):
        assert scores[name].is_null().to_list() == [False, True, True, True, False]


def test_statements_that_ended_long_ago_are_marked():
    assert set(MODEL.score(LEDGER, APPLICATIONS.with_columns(pl.col("as_of") + timedelta(91)))["status"]) == {"thin"}


def test_nobody_to_score_gives_the_same_columns():
    assert_same(MODEL.score(LEDGER.clear()), SCORES.clear())
    assert MODEL.score(LEDGER.clear(), APPLICATIONS).schema == SCORES.schema


def test_an_applicant_without_balances_gets_a_calibrated_pd_and_is_marked():
    ledger, applications = portfolio(3_000, seed=1)
    model = fit_model(*portfolio(3_000, seed=2), UNFILTERED)
    scores, labels = model.score(ledger.drop("balance"), applications), applications["default"]
    assert set(scores["status"]) == {"thin"}
    assert scores["pd"].mean() == pytest.approx(labels.mean(), abs=0.025)
    assert auc(labels.to_numpy(), scores["pd"].to_numpy()) > 0.66
    assert not scores["reason_1"].str.contains("(?i)balance").any()


def test_an_applicant_without_any_known_category_is_marked():
    table = build_features(LEDGER.with_columns(mcc=None, category=pl.lit("new")), APPLICATIONS, MODEL.features)
    assert set(MODEL.score_table(table)["status"]) == {"thin"}
    assert (MODEL.unknown_share(table) > 0.7).all()  # The rest is income.
    assert "ok" in SCORES["status"]


def test_sensitive_spending_does_not_show_in_the_share_of_unknown_categories():
    known = LEDGER.filter(pl.col("mcc").is_in(["5411", "5912"]))
    assert "5912" in known["mcc"]
    assert not MODEL.unknown_share(build_features(known, None, MODEL.features)).any()


def test_contributions_add_up_to_the_log_odds():
    contributions = MODEL.contributions(build_features(LEDGER, APPLICATIONS, MODEL.features))
    np.testing.assert_allclose(contributions.sum_horizontal(), logit(SCORES["pd"].to_numpy()), atol=1e-9)


def test_use_columns_join_in_and_nothing_needs_a_known_category():
    ledger, applications = portfolio()
    label = pl.col("default").cast(pl.Float64)
    applications = applications.with_columns(
        **{"use:job": pl.when(label == 1).then(pl.lit("=none")).otherwise(pl.lit("some"))}
    )
    model = fit_model(ledger.select("client_id", "date", "amount"), applications, UNFILTERED)
    own = LEDGER.select("client_id", "date", "amount")
    scores = model.score(own, pl.DataFrame({"client_id": "1", "as_of": date(2025, 1, 1), "job": ["=none", "some"]}))
    assert scores["pd"][0] > 0.5 > scores["pd"][1]
    assert scores["reason_1"][0].startswith("“job” is")
    unseen = model.score(own, APPLICATIONS.with_columns(job=pl.lit("other")))
    assert set(unseen["status"]) == {"thin"}
    assert "ok" in model.score(own, APPLICATIONS.with_columns(job=pl.lit("Some ")))["status"]
    with pytest.raises(InputError, match=r"use.*job"):
        model.score(own)


def test_scoring_files_loads_no_learning_library(tmp_path):
    (tmp_path / "model").mkdir()
    write_contents(tmp_path / "model", MODEL.contents())
    LEDGER.write_csv(tmp_path / "ledger.csv")
    APPLICATIONS.select("client_id", "as_of").write_csv(tmp_path / "applications.csv")
    script = """
import sys
from txscore_core.model.scoring import ScoringModel
ScoringModel.load("model").score_files("ledger.csv", "applications.csv").write_parquet("scores.parquet")
assert not {"jax", "lightgbm", "scipy", "sklearn"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert_same(pl.read_parquet(tmp_path / "scores.parquet"))

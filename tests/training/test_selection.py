"""What a model may use, and what the evidence lets in."""

from functools import cache

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from benchmarks.planted import CAUSES, IRRELEVANT, known_causes, short_loans
from tests.model.helpers import UNFILTERED, portfolio, with_model
from txscore_core.errors import InputError
from txscore_core.model.reason_codes import Reason
from txscore_core.model.wording import CODES
from txscore_core.models import fit_model
from txscore_core.settings import Settings
from txscore_core.training.eligibility import Candidate
from txscore_core.training.protected import refuse_protected
from txscore_core.training.selection import Selection, select, widened


def tried(directions, of_category=False):
    return [
        Candidate(
            place, direction, bool(direction), of_category, dict.fromkeys((-1, 1), Reason("category_high", str(place)))
        )
        for place, direction in enumerate(directions)
    ]


def test_rare_habits_seldom_enter_by_luck():
    random, lucky = np.random.default_rng(0), 0
    for _ in range(100):
        values, labels = (random.random((150, 400)) < 0.02).astype(np.float32), (random.random(400) < 0.08).astype(int)
        lucky += len(select(values, labels, np.arange(400), tried([1] * 150)).places) > 0
    assert lucky <= 20


def test_a_direction_is_learned_where_none_is_declared_and_never_reversed_where_one_is():
    random = np.random.default_rng(0)
    values = random.normal(size=(4, 2_000)).astype(np.float32)
    labels = (values[0] / 2 - values[1] + values[2] + random.logistic(size=2_000) > 2).astype(int)
    found = select(values, labels, np.arange(2_000), tried([1, 0, -1, 0]))
    assert (found.places.tolist(), found.directions.tolist()) == ([1, 0], [-1, 1])


def test_a_category_that_only_mirrors_another_stays_out():
    random = np.random.default_rng(0)
    cause, noise = random.normal(size=(2, 3_000)).astype(np.float32)
    labels = (cause + random.logistic(size=3_000) > 2).astype(int)
    values, clients = np.array([noise - cause, cause]), np.arange(3_000)
    assert select(values, labels, clients, tried([0, 0], of_category=True)).places.tolist() == [1]


def test_an_undeclared_input_that_only_stands_in_for_a_declared_one_stays_out():
    random = np.random.default_rng(0)
    income, noise, cash = random.normal(size=(3, 3_000)).astype(np.float32)
    labels = (cash / 2 - income + random.logistic(size=3_000) > 2).astype(int)
    values = np.array([income + noise / 4, income, cash])
    assert select(values, labels, np.arange(3_000), tried([0, -1, 0])).places.tolist() == [1, 2]


def test_one_clients_many_applications_are_not_more_evidence():
    random = np.random.default_rng(0)
    values, labels = random.normal(size=(50, 200)).astype(np.float32), (random.random(200) < 0.2).astype(int)
    clients = np.repeat(np.arange(200), 10)
    once = select(values, labels, np.arange(200), tried([0] * 50))
    assert select(values[:, clients], labels[clients], clients, tried([0] * 50)).places.tolist() == once.places.tolist()


@cache
def declines(seed):
    ledger, applications, _ = known_causes(2_500)
    scores = fit_model(ledger, applications, Settings(seed=seed, filter={"mode": "never"})).score(ledger, applications)
    return scores.with_columns(declined=pl.col("pd") > pl.col("pd").quantile(0.8))


def test_declines_are_given_true_causes_whatever_the_seed():
    first, second = (declines(seed).filter(declines(0)["declined"]) for seed in (0, 1))
    given = pl.concat(first[name] for name in CODES).drop_nulls()
    assert given.is_in(CAUSES).mean() > 0.95
    assert first["reason_1"].is_not_null().all()
    assert not first.select(pl.any_horizontal(pl.col("^reason_.$").str.contains_any(IRRELEVANT)).any()).item()
    assert (first["reason_code_1"] == second["reason_code_1"]).mean() > 0.85


def test_short_loans_are_ranked_by_learned_directions_and_more_income_is_still_no_reason():
    model, new = fit_model(*short_loans(2_000)[:2], UNFILTERED), short_loans(2_000, seed=1)
    directions, labels = model.record.blends[0].directions, new.applications["default"]
    assert (directions["category_count:taxi"], directions["category_count:tuition"]) == (1, -1)
    assert not [name for name, way in directions.items() if way > 0 and name.startswith(("income_", "monthly_income"))]
    assert roc_auc_score(labels, model.score(*new[:2])["pd"]) > roc_auc_score(labels, new.true_pd) - 0.04


def test_with_no_evidence_everyone_gets_the_default_rate():
    ledger, applications = portfolio()
    model = fit_model(ledger, applications.with_columns(pl.col("default").shuffle(seed=0)), UNFILTERED)
    scores = model.score(ledger, applications)
    assert scores["pd"].unique().item() == pytest.approx(applications["default"].mean(), abs=0.005)
    assert scores["reason_1"].is_null().all()


def test_inputs_features_families_and_categories_can_be_excluded():
    def used(model):
        return {word for each in model.plan.inputs for word in (each.name, each.family)}

    unwanted, book = {"gambling", "collections_90d", "balance_mean_90d"}, known_causes(1_200)[:2]
    assert unwanted <= used(fit_model(*book, UNFILTERED))
    left = used(fit_model(*book, with_model(exclude=["Gambling", "collections_90d", "balance mean"])))
    assert unwanted.isdisjoint(left)
    assert "collections" in left


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"exclude": ["gamblng"]}, "Did you mean 'gambling'"),
        ({"directions": {"nothing at all": "safer"}}, "no input, family or category"),
        ({"directions": {"income": "riskier"}}, "no customer could be given that reason"),
    ],
)
def test_a_name_or_a_direction_that_cannot_apply_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        fit_model(*portfolio(), with_model(**settings))


def test_used_columns_are_money_by_name_and_their_direction_can_be_fixed():
    ledger, applications = portfolio()
    noise = np.random.default_rng(0).normal(size=(2, len(applications))) + applications["default"].to_numpy()
    applications = applications.with_columns(
        **{"use:bureau_score": 650 - 40 * noise[0], "use:LoanAmount": 5e3 * np.exp(noise[1])}
    )
    model = fit_model(ledger, applications, UNFILTERED)
    assert {each.name: each.is_money for each in model.plan.use} == {"bureau_score": False, "LoanAmount": True}
    assert model.record.blends[0].directions["use:bureau_score"] == -1
    assert "application_bureau_score" in model.score(ledger, applications)["reason_code_1"]
    fixed = fit_model(ledger, applications, with_model(directions={"bureau_score": "riskier"}, money_columns=[]))
    assert [name for name in fixed.wording if "use:" in name] == ["use:LoanAmount"]


@pytest.mark.parametrize(
    "name", ["sex", "Gender", "applicantAge", "date_of_birth", "MARRIAGE", "ethnicity", "Geschlecht"]
)
def test_a_protected_attribute_is_refused_unless_allowed_by_name(name):
    with pytest.raises(InputError, match=r"protected attribute.*audit"):
        refuse_protected(["term", name], allowed=["other"])
    refuse_protected(["term", name], allowed=[name.replace("Gender", "gender")])


def test_a_protected_attribute_is_known_by_its_values_and_harmless_names_pass():
    refuse_protected(["mortgage", "account_age", "wage", "essex_branch", "credit_union", "percentage"], allowed=[])
    ledger, applications = portfolio()
    with pytest.raises(InputError, match=r"'x1' looks like a protected attribute \(sex"):
        fit_model(ledger, applications.with_columns(**{"use:x1": np.resize(["M", "F"], 500)}), UNFILTERED)


def test_an_input_that_only_the_filter_made_look_risky_is_not_added():
    random = np.random.default_rng(0)
    values, labels = random.normal(size=(3, 4_000)).astype(np.float32), (np.arange(4_000) < 400).astype(np.int8)
    values -= values[:, :400].mean(axis=1, keepdims=True) * labels  # Defaulters are like the rest.
    values[1:] += 0.15 * labels
    none, clients = Selection(*np.empty((2, 0), int)), np.arange(4_000)
    further = Selection(np.arange(3), np.array([1, 1, -1]))
    assert widened(none, further, values, labels, clients).places.tolist() == [1]

import numpy as np
import polars as pl
import pytest

from tests.features.helpers import applying, ledger, monthly, row, statement
from txscore_core.errors import InputError
from txscore_core.features import inputs
from txscore_core.features.build import build_features
from txscore_core.features.catalogue import COLUMNS
from txscore_core.features.inputs import InputPlan
from txscore_core.settings import FeatureSettings

CLIENTS = [f"{n:02}" for n in range(40)]
TRAINING = np.arange(30)


def history(n, client):
    yield row(180, 3_000 + n, "salary", client=client)
    yield row(100 + n, -300 - n, "toys", client=client)
    yield row(10, -n, "pharmacy", client=client)
    if n % 2:
        yield row(n, -60 * n, "toys", client=client)
        yield row(n + 1, -n, "casino", client=client)
    if n >= 30:
        yield row(5, -n, "yachts", client=client)


def planned(**use):
    rows = ledger(*(each for n, client in enumerate(CLIENTS) for each in history(n, client)))
    applications = applying(*CLIENTS).hstack([pl.Series(f"use:{name}", values) for name, values in use.items()])
    table = build_features(rows, applications, FeatureSettings())
    plan = InputPlan.learn(table, TRAINING, FeatureSettings(), max_categories=64)
    return plan, table, dict(zip((each.name for each in plan.inputs), plan.matrix(table), strict=True))


PLAN, TABLE, VALUES = planned()
INPUTS = {each.name: each for each in PLAN.inputs}


def test_category_inputs_worked_by_hand():
    expected = {
        "rate": (303 + 180) / 6,
        "rate_90d": 180 / 3,
        "share": 483 / 489,
        "count": 2 / 6,
        "recency": 35,
    }
    assert {name: VALUES[f"category_{name}:toys"][3] for name in expected} == pytest.approx(expected)
    assert VALUES["category_recency:casino"][:2].tolist() == [365, 35]
    assert INPUTS["category_rate:toys"].wording == "Monthly spending on “toys”"


def test_only_training_rows_make_inputs_and_other_never_does():
    assert not [name for name in INPUTS if name.endswith((":yachts", ":other", ":pharmacy"))]


def test_constant_missing_and_repeated_candidates_are_dropped():
    assert not {"history", "balance_last", "income_all"} & INPUTS.keys()
    assert "income_180d" in INPUTS


def test_a_distress_category_joins_its_family_and_its_direction():
    assert (INPUTS["category_rate:casino"].family, INPUTS["category_rate:casino"].direction) == (
        "gambling",
        1,
    )
    assert INPUTS["category_recency:casino"].direction == -1


def test_chunks_change_nothing(monkeypatch):
    monkeypatch.setattr(inputs, "CHUNK_ROWS", 7)
    np.testing.assert_array_equal(PLAN.matrix(TABLE), list(VALUES.values()))


def test_a_text_column_gets_an_input_for_each_common_training_value():
    _, _, values = planned(job=["a", "b", "c"] * 9 + ["rare"] * 3 + ["new"] * 9 + [None])
    assert [name for name in values if "job" in name] == ["use:job=a", "use:job=b", "use:job=c"]
    np.testing.assert_array_equal(values["use:job=a"][[0, 1, 30, 39]], [1, 0, 0, np.nan])


def test_a_sum_of_money_is_also_set_against_the_applicants_means():
    _, table, values = planned(limit=[1_000.0 + n for n in range(40)], children=[n % 3.0 for n in range(40)])
    assert values["spending_to_use:limit"][3] == pytest.approx(table.feature("spending_90d")[3] / 1_003)
    assert [name for name in values if "children" in name] == ["use:children"]


def test_a_blank_that_training_never_had_counts_as_typical_and_is_flagged():
    plan, table, values = planned(age=[*map(float, range(39)), None])
    assert plan.filled(plan.matrix(table))[list(values).index("use:age"), 39] == 15
    assert plan.lacks_usual_inputs(table, np.array([38, 39])).tolist() == [False, True]


def test_a_missing_use_column_is_named():
    with pytest.raises(InputError, match=r"use.*age"):
        planned(age=[*map(float, range(40))])[0].matrix(TABLE)


def test_identical_histories_are_refused():
    table = build_features(ledger(*(row(1, 1, client=each) for each in CLIENTS)), None, FeatureSettings())
    with pytest.raises(InputError, match="all alike"):
        InputPlan.learn(table, TRAINING, FeatureSettings(), max_categories=64)


@pytest.mark.parametrize("name", ["income_45d", "category_rate:yachts", "category_median:toys", "use:age"])
def test_a_saved_plan_with_an_input_that_cannot_be_built_is_refused(name):
    saved = PLAN.model_dump()
    saved["inputs"][0]["name"] = name
    with pytest.raises(ValueError, match=f"{name}.*cannot build"):
        InputPlan.model_validate(saved)


@pytest.mark.parametrize("column", ["category", "description"])
def test_no_input_tells_where_lawful_income_comes_from(column):
    def inputs_with(*sources):
        rows = pl.concat(
            statement(*monthly(900 + n, sources[n % len(sources)]), (n + 1, -n, "toys")).with_columns(
                client_id=pl.lit(client)
            )
            for n, client in enumerate(CLIENTS)
        )
        rows = rows.select("client_id", "date", "amount", pl.col("description").alias(column))
        table = build_features(rows, applying(*CLIENTS), FeatureSettings())
        plan = InputPlan.learn(table, TRAINING, FeatureSettings(), max_categories=64)
        return [each.name for each in plan.inputs], plan.matrix(table)

    np.testing.assert_equal(
        inputs_with("salary", "unemployment benefit", "state pension", "zzyx", "groceries"), inputs_with("salary")
    )


def test_text_does_not_stand_in_for_the_categories_that_a_model_was_trained_on():
    rows = statement((9, 900, "ACME SALARY"), (5, -30, "TESCO STORES"))
    assert PLAN.lacks_usual_inputs(build_features(rows, None, FeatureSettings()), np.array([0])).all()
    assert not PLAN.lacks_usual_inputs(TABLE, TRAINING).any()


@pytest.mark.parametrize("column", ["category", "description"])
def test_sensitive_spending_gives_the_features_of_spending_that_nobody_could_place(column):
    def built(text):
        rows = statement(*monthly(900, "salary"), *monthly(-40, text), (3, -7, text), (4, -9, "groceries"))
        table = build_features(
            rows.select("client_id", "date", "amount", pl.col("description").alias(column)), None, FeatureSettings()
        )
        return [table.feature(name) for name in COLUMNS if name != "unknown_share"], set(table.categories["name"])

    unknown, _ = built("zzyx")
    for text in ("cancer treatment", "gay bar", "Podiatrists and Chiropodists"):
        values, names = built(text)
        np.testing.assert_array_equal(values, unknown)
        assert names == {"groceries", "other"}

from pathlib import Path

import numpy as np
import polars as pl
import pytest

from tests.model.helpers import portfolio, trained
from txscore_core.errors import InputError
from txscore_core.features.catalogue import FEATURES, Input
from txscore_core.model.reason_codes import codes, reason_for
from txscore_core.model.reasons import ReasonFinder
from txscore_core.model.wording import CODES, FIGURES, WORDINGS, ReasonColumns, in_words


def declared(name, wording, unit, direction, typical, usual, **others):
    return Input(
        name=name, wording=wording, family="", unit=unit, direction=direction, typical=typical, usual=usual, **others
    )


INPUTS = [
    declared("balance_min_90d", "Lowest balance", "money", -1, 1_500, (800, 3_000)),
    declared("gambling_share_all", "Share on gambling", "share", 1, 0, (0, 0)),
    declared("balance_mean_90d", "Average balance", "money", -1, 4_000, (2_000, 6_000)),
    declared("history", "Length of history", "days", 0, 300, (200, 400), learns_missing=True),
]


def reasons(contributions, values=(-250, 0.124, 900, 45), inputs=INPUTS, columns=FIGURES):
    finder, texts = ReasonFinder(inputs, [each.direction for each in inputs]), ReasonColumns(1, {})
    cited = finder.against_the_average(np.array([contributions]).T, np.array([values], dtype=np.float32).T)
    texts.add(np.arange(1), cited, finder.grounds, None)
    return [text for column in texts.columns(columns) if (text := column[0])]


def test_codes_are_ranked_by_their_total_and_only_adverse_ones_appear():
    contributions = [0.2, 0.4, 0.3, -0.9]
    assert reasons(contributions) == ["Lowest balance: -250 (typical: 1,500)", "Share on gambling: 12% (typical: 0%)"]
    assert reasons(contributions, columns=CODES) == ["low_balance", "gambling"]
    assert reasons(contributions, columns=WORDINGS)[1] == "Spending on gambling"


def test_a_code_that_helps_on_the_whole_or_adds_little_is_no_reason():
    assert reasons([0.3, 0.05, -0.4, 0.1], columns=CODES) == ["short_history"]
    assert reasons([2, 0.2, 0, 0], columns=CODES) == ["low_balance"]


def test_the_figure_is_one_that_was_scored_and_is_worse_than_typical():
    assert reasons([0, 0, 0.3, 0]) == ["Average balance: 900 (typical: 4,000)"]
    assert reasons([0.3, 0, 0.1, 0], values=[1_400, 0, 900, 300]) == ["Average balance: 900 (typical: 4,000)"]
    assert reasons([0.3, 0.2, 0.1, 0], values=[2_000, 0, 5_000, 300]) == []


def test_lacking_what_many_others_have_is_a_reason():
    tuition = declared("category_rate:tuition", "Spent on tuition", "money", -1, 0, (0, 45))
    assert reasons([0.3], [0], [tuition]) == ["Spent on tuition: 0 (typical: 0 to 45)"]
    assert reasons([0.3], [0], [tuition], WORDINGS) == ["Little or no spending on tuition"]


@pytest.mark.parametrize(("days", "code"), [(45, "short_history"), (900, "other"), (np.nan, "missing_information")])
def test_an_input_that_an_old_model_left_free_is_cited_by_its_side(days, code):
    assert reasons([0, 0, 0, 0.4], values=[0, 0, 0, days], columns=CODES) == [code]


def test_every_feature_has_a_code_for_its_declared_direction():
    def sides(feature):
        each = Input(name=feature.name + next(iter(feature.periods)), wording="", family="", unit=feature.unit)
        return {direction for direction, side in ((-1, "low"), (1, "high")) if reason_for(each, side)}

    never_given = {"earned_share", "unknown_share"}
    assert {feature.name for feature in FEATURES if not sides(feature)} <= never_given
    assert not [feature.name for feature in FEATURES if feature.direction and sides(feature) != {feature.direction}]


def test_the_manual_lists_every_code_with_its_wording():
    manual = (Path(__file__).parents[2] / "docs" / "scores.md").read_text()
    assert not [code for code, entry in codes().items() if f"| `{code}` | {entry['wording']} |" not in manual]


def test_the_lender_can_reword_a_code_without_changing_a_score():
    before, after = (
        each.score(*portfolio()) for each in (trained(), trained().reworded({"gambling": "Jeux d'argent"}))
    )
    gambles = pl.col("reason_code_1") == "gambling"
    assert set(after.filter(gambles)["reason_wording_1"]) == {"Jeux d'argent"}
    assert after.drop(WORDINGS).equals(before.drop(WORDINGS))
    assert set(after["reason_code_1"].drop_nulls()) <= codes().keys()
    with pytest.raises(InputError, match="'gamblng', which is no reason code"):
        trained().reworded({"gamblng": "Jeux"})


@pytest.mark.parametrize(
    ("value", "unit", "words"),
    [
        (1234567.8, "money", "1,234,568"),
        (-12.345, "money", "-12.3"),
        (-0.00001, "number", "0"),
        (99.96, "number", "100"),
        (0.0345, "share", "3.5%"),
        (0.09999, "share", "10%"),
        (100, "share", "more than ten times over"),
        (1.2, "days", "1 day"),
        (-154, "days", "none, and owes 154 days of it"),
        (365, "recency", "a year or more, or never"),
        (1, "flag", "yes"),
        (float("nan"), "share", "not available"),
    ],
)
def test_values_in_words(value, unit, words):
    assert in_words(value, unit) == words

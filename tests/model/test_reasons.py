import numpy as np
import pytest

from txscore_core.features.catalogue import Input
from txscore_core.model.reasons import ReasonFinder
from txscore_core.model.wording import in_words, sentences

INPUTS = [
    Input(name="low", wording="Lowest balance", family="balance", unit="money", direction=-1, typical=1_500),
    Input(name="bets", wording="Share on gambling", family="gambling", unit="share", direction=1),
    Input(name="mean", wording="Average balance", family="balance", unit="money", direction=-1, typical=4_000),
    Input(name="age", wording="Length of history", family="activity", unit="days", typical=300, usual=(200, 400)),
]


def reasons(contributions, values=(-250, 0.124, 900, 45)):
    columns = np.array([contributions]).T, np.array([values], dtype=np.float32).T
    found = ReasonFinder(INPUTS).find(*columns, [each.direction for each in INPUTS])
    return [*(rank[0] for rank in sentences(found, INPUTS)), None]


def test_families_are_ranked_by_their_total_and_only_adverse_ones_appear():
    assert reasons([0.3, 0.4, 0.2, -0.9]) == [
        "Lowest balance: -250 (typical: 1,500)",
        "Share on gambling: 12% (typical: 0%)",
        None,
        None,
    ]


def test_a_family_that_helps_on_the_whole_is_no_reason():
    assert reasons([0.3, 0.05, -0.4, 0.1]) == [
        "Length of history: 45 days (typical: 300 days)",
        None,
        None,
        None,
    ]


def test_a_better_than_typical_value_is_not_cited_when_a_worse_one_can_be():
    assert reasons([0.3, 0, 0.1, 0], values=[2_000, 0, 900, 300])[0] == "Average balance: 900 (typical: 4,000)"


def test_a_slightly_worse_value_is_cited_before_a_better_one():
    assert reasons([0.3, 0, 0.1, 0], values=[2_000, 0, 3_900, 300])[0].startswith("Average balance: 3,900")


def test_a_speck_of_a_share_gives_way_to_a_sum():
    inputs = [
        Input(name="share", wording="Share on fees", family="fees", unit="share", typical=0.0004),
        Input(name="rate", wording="Fees", family="fees", unit="money", typical=15),
    ]
    [first], *_ = sentences(
        ReasonFinder(inputs).find(np.array([[0.3], [0.1]]), np.array([[0.0001], [3]]), [0, 0]), inputs
    )
    assert first == "Fees: 3 (typical: 15)"


def test_a_slight_or_unremarkable_family_is_passed_over():
    assert reasons([2, 0.2, 0, 0])[1] is None
    assert reasons([0.5, 0.2, 0, 0.4], values=[-250, 0.124, 900, 250])[1:3] == [
        "Share on gambling: 12% (typical: 0%)",
        None,
    ]


def test_the_weightiest_family_is_named_even_when_unremarkable():
    assert reasons([0, 0, 0, 0.4], values=[0, 0, 0, 250])[0] == "Length of history: 250 days (typical: 300 days)"


@pytest.mark.parametrize(
    ("value", "unit", "words"),
    [
        (1234567.8, "money", "1,234,568"),
        (-12.345, "money", "-12.3"),
        (-0.00001, "number", "0"),
        (99.96, "number", "100"),
        (0.0345, "share", "3.5%"),
        (0.09999, "share", "10%"),
        (100, "share", "10,000% or more"),
        (1, "days", "1 day"),
        (365, "recency", "a year or more, or never"),
        (1, "flag", "yes"),
        (float("nan"), "share", "not available"),
    ],
)
def test_values_in_words(value, unit, words):
    assert in_words(value, unit) == words

from collections import Counter

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, logit
from sklearn.metrics import brier_score_loss, roc_auc_score

from tests.evaluation.helpers import contender, population, warnings_of, written_too_early
from txscore_core.errors import InputError
from txscore_core.evaluation.compare import compare_models

LOANS = population(4000, np.random.default_rng(0)).scores
TRUTH, NOISE = logit(LOANS["pd"].to_numpy()), np.random.default_rng(1).normal(size=4000)
BLURRED = 0.55 * (TRUTH + 1.1 * NOISE) - 1


def compared(current, challenger, loans=LOANS):
    return compare_models(contender("a", loans, expit(current)), contender("b", loans, expit(challenger)))


@pytest.mark.parametrize(
    ("current", "challenger", "headline"),
    [
        (BLURRED, TRUTH, "Promote the challenger: it ranks risk better"),
        (TRUTH, BLURRED, "Keep the current model: the challenger ranks risk worse"),
        (TRUTH, TRUTH + 0.01 * NOISE, "Keep the current model: the challenger is not shown to be better"),
        (BLURRED, TRUTH - 1, "Do not promote the challenger yet: it ranks risk better, but its PDs are further off"),
        (TRUTH - 1, TRUTH, "Promote the challenger: it ranks risk about as well, and its PDs are closer"),
        (TRUTH + 1, TRUTH, "Promote the challenger: it ranks risk about as well, and its PDs are closer"),
        (TRUTH, TRUTH - 3 + 9 * LOANS["default"].to_numpy(), "Do not promote the challenger yet"),
    ],
)
def test_whether_to_promote(current, challenger, headline):
    found = compared(current, challenger)
    assert found.verdict.headline.startswith(headline)
    assert found.promote == headline.startswith("Promote")


def test_the_differences_and_the_migration_agree_with_other_means():
    old, new = contender("a", LOANS, expit(BLURRED)), contender("b", LOANS, expit(TRUTH))
    found = compare_models(old, new._replace(scores=new.scores.reverse()))
    labels, pds = LOANS["default"], (old.scores["pd"], new.scores["pd"])
    assert found.gain.value == pytest.approx(np.diff([roc_auc_score(labels, pd) for pd in pds])[0])
    assert found.brier_gain.value == pytest.approx(-np.diff([brier_score_loss(labels, pd) for pd in pds])[0])
    moves = Counter(zip(old.scores["grade"], new.scores["grade"], strict=True))
    assert {(each.current, each.challenger): each.loans for each in found.migration} == moves


def test_loans_that_either_model_learned_from_or_cannot_score_are_left_out():
    row = pl.int_range(4000)
    old = contender("a", LOANS.with_columns(trained_on=row % 8 == 0), expit(BLURRED))
    new = contender("b", LOANS.with_columns(trained_on=row % 8 < 2), expit(TRUTH))
    found = compare_models(old, new._replace(scores=new.scores.with_columns(pl.when(row % 8 != 2).then("pd"))))
    assert (found.loans.trained_on, found.loans.unscored, found.challenger.result.applications) == (1000, 500, 2500)
    with pytest.raises(InputError, match="4,000 that were used in training"):
        compared(BLURRED, TRUTH, LOANS.with_columns(trained_on=True))


def test_young_loans_decide_nothing():
    found = compared(BLURRED, TRUTH, written_too_early(LOANS))
    assert (found.promote, found.verdict.tone) == (False, "bad")
    assert "too young" in warnings_of(found)

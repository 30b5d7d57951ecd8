import numpy as np
import polars as pl
import pytest
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

from tests.evaluation.helpers import held_out_of, population, validation_of, warnings_of
from txscore_core.errors import InputError
from txscore_core.evaluation.incumbent import INCUMBENT, against_incumbent
from txscore_core.evaluation.paired import swap_sets

BATCH = population(4000, np.random.default_rng(0))
HELD_OUT = held_out_of(BATCH)
TRUTH = logit(HELD_OUT["pd"].to_numpy())
NOISE = np.random.default_rng(1).normal(size=(2, 4000))


def with_scores(incumbent, pd=HELD_OUT["pd"]):
    return HELD_OUT.with_columns(pl.Series(INCUMBENT, incumbent, nan_to_null=True), pd=pd)


def test_an_incumbent_that_holds_all_the_signal_leaves_us_nothing_to_add():
    rows = with_scores(600 - 30 * TRUTH, pd=expit(TRUTH + 0.5 * NOISE[0]))
    found = validation_of(rows, BATCH.inputs, incumbent="bureau")
    assert (found.verdict.headline, found.verdict.tone) == ("Transactions add nothing to bureau", "warn")
    assert "add nothing" in warnings_of(found)
    assert found.incumbent.gain.value == pytest.approx(0, abs=0.003)


def test_two_partial_views_are_better_together():
    rows = with_scores(TRUTH + 1.5 * NOISE[1], pd=expit(TRUTH + 1.5 * NOISE[0]))
    found = against_incumbent(rows, "bureau")
    folds = rows.partition_by("fold")
    assert found.auc.value == pytest.approx(np.mean([roc_auc_score(it["default"], it[INCUMBENT]) for it in folds]))
    best_possible = roc_auc_score(rows["default"], TRUTH + 0.75 * NOISE.sum(axis=0))
    assert found.combined_auc.value == pytest.approx(best_possible, abs=0.005)
    assert (found.adds, found.model_gain.excludes(0)) == (True, False)


def test_points_and_a_pd_give_the_same_comparison():
    risk = TRUTH + NOISE[1]
    as_pd, as_points = (against_incumbent(with_scores(each), "score") for each in (expit(risk), 600 - 30 * risk))
    assert (as_pd.higher_is_riskier, as_points.higher_is_riskier) == (True, False)
    assert as_pd == as_points.model_copy(update={"higher_is_riskier": True})


def test_applications_without_an_incumbent_score_are_reported_apart():
    found = against_incumbent(with_scores(np.where(np.arange(4000) % 4, TRUTH, np.nan)), "bureau")
    assert (found.applications, found.unscored.applications) == (3000, 1000)
    with pytest.raises(InputError, match=r"Too few defaulters.*'bureau'"):
        against_incumbent(with_scores(np.where(np.arange(4000) < 20, TRUTH, np.nan)), "bureau")


def test_an_incumbent_that_is_the_same_for_everyone_is_chance_and_swaps_nobody():
    found = against_incumbent(with_scores(np.full(4000, 700.0)), "bureau")
    assert (found.auc.value, found.adds, found.swaps) == (0.5, True, [])


@pytest.mark.parametrize("old", [TRUTH + NOISE[1], np.round(TRUTH + NOISE[1])], ids=["points", "bands"])
def test_swap_sets_agree_with_set_arithmetic(old):
    swaps = swap_sets(with_scores(old), INCUMBENT, "pd")
    defaulters, pd = set(np.flatnonzero(HELD_OUT["default"])), HELD_OUT["pd"].to_list()
    assert len(swaps) >= 3
    for swap in swaps:
        cutoff = sorted(old)[swap.approved - 1]
        by_old = {row for row in range(4000) if old[row] <= cutoff}
        by_new = set(sorted(range(4000), key=pd.__getitem__)[: len(by_old)])
        assert dict(swap) == pytest.approx(
            {
                "approval_rate": len(by_old) / 4000,
                "approved": len(by_old),
                "swapped": len(by_old - by_new),
                "defaults_in": len((by_new - by_old) & defaulters),
                "defaults_out": len((by_old - by_new) & defaulters),
                "old_bad_rate": len(by_old & defaulters) / len(by_old),
                "new_bad_rate": len(by_new & defaulters) / len(by_old),
            }
        )


@pytest.mark.parametrize(("blur", "least", "most"), [(0, 0, 1), (1.5, 27, 30)])
def test_a_small_book_tells_a_perfect_incumbent_from_a_partial_one(blur, least, most):
    """A few clients are far riskier than the rest, so risk is not straight in the incumbent's rank."""

    def adds(seed):
        random = np.random.default_rng(seed)
        truth = -3 + 3.5 * (random.random(1200) < 0.12) + 0.5 * random.normal(size=1200)
        rows = HELD_OUT.head(1200).with_columns(
            pl.Series(INCUMBENT, truth + blur * random.normal(size=1200)),
            default=(random.random(1200) < expit(truth)).astype(np.int8),
            pd=expit(truth + 0.7 * random.normal(size=1200)),
        )
        return against_incumbent(rows, "bureau").adds

    assert least <= sum(map(adds, range(30))) <= most


@pytest.mark.parametrize("code", [9999, 0, -1, -999])
def test_a_code_for_no_score_is_refused(code):
    points = np.rint(np.clip(600 - 30 * TRUTH, 550, 850))
    with pytest.raises(InputError, match=f"the value {code}, far from"):
        against_incumbent(with_scores(np.where(NOISE[0] > 1.5, code, points)), "bureau")


@pytest.mark.parametrize(("lowest", "highest"), [(0, 999), (0, 99), (-1, 30)])
def test_the_ends_of_a_scale_are_no_codes(lowest, highest):
    points = np.rint(np.interp(-TRUTH, np.quantile(-TRUTH, [0.01, 0.99]), [lowest, highest]))
    assert against_incumbent(with_scores(points), "bureau").auc.value > 0.7

import numpy as np
import polars as pl
import pytest

from tests.evaluation.helpers import held_out_of, population
from txscore_core.errors import InputError
from txscore_core.evaluation.profit import profit_by_cutoff
from txscore_core.settings import ProfitSettings

TERMS = ProfitSettings(loss_given_default=0.6, margin=0.12)


def loans(size=400, seed=0):
    random = np.random.default_rng(seed)
    rows = held_out_of(population(size, random)).with_columns(pl.col("pd").round(3))
    return rows.with_columns(pl.Series("book:exposure", random.uniform(500, 9000, size)))


def earned(rows, cutoff):
    approved = [loan for loan in rows.iter_rows(named=True) if loan["pd"] <= cutoff]
    return sum(loan["book:exposure"] * (-0.6 if loan["default"] else 0.12) for loan in approved)


def test_every_figure_agrees_with_adding_up_the_loans():
    rows = loans()
    found = profit_by_cutoff(rows, TERMS, 0)
    for point in found.curve:
        approved = [each for each in rows["pd", "default", "book:exposure"].rows() if each[0] <= point.pd]
        assert point.approval_rate == len(approved) / 400
        assert point.profit.value == pytest.approx(earned(rows, point.pd))
        assert point.loss == pytest.approx(sum(0.6 * lent for _, default, lent in approved if default))
        assert point.expected_loss == pytest.approx(sum(pd * 0.6 * lent for pd, _, lent in approved))
        assert point.expected_profit == pytest.approx(sum((0.12 - 0.72 * pd) * lent for pd, _, lent in approved))
    cutoffs = rows["pd"].unique().sort()
    assert found.best.pd == max(cutoffs, key=lambda cutoff: earned(rows, cutoff))
    assert found.gain.value == pytest.approx(earned(rows, found.best.pd) - earned(rows, 1))
    assert found.break_even_pd == pytest.approx(0.12 / 0.72)

    def chosen_without(fold):
        others = rows.filter(pl.col("fold") != fold)
        return max(cutoffs, key=lambda cutoff: earned(others, cutoff))

    held_out = sum(earned(rows.filter(fold=fold), chosen_without(fold)) for fold in range(5))
    assert found.held_out_profit == pytest.approx(held_out)


def test_the_best_cut_offs_interval_covers_the_true_one():
    found = [profit_by_cutoff(loans(1500, seed), TERMS, 0).best_pd for seed in range(30)]
    assert sum(not each.excludes(0.12 / 0.72) for each in found) >= 26
    assert np.median([each.high - each.low for each in found]) < 0.2


def test_columns_and_settings_give_the_same_profit_and_blanks_are_left_out():
    rows = loans().with_columns(pl.lit(0.6).alias("book:loss_given_default"), pl.lit(0.12).alias("book:margin"))
    assert profit_by_cutoff(rows, ProfitSettings(), 0) == profit_by_cutoff(loans(), TERMS, 0)
    holed = rows.with_columns(pl.when(pl.int_range(400) >= 30).then("book:margin"))
    assert profit_by_cutoff(holed, ProfitSettings(), 0).applications == 370
    assert profit_by_cutoff(loans(), ProfitSettings(), 0) is None


def test_with_no_margin_it_is_best_to_approve_nobody():
    best = profit_by_cutoff(loans(), ProfitSettings(loss_given_default=1, margin=0), 0).best
    assert (best.approval_rate, best.profit.value) == (0, 0)


def test_a_missing_term_and_a_percentage_without_its_sign_are_named():
    with pytest.raises(InputError, match=r"also set.*loss_given_default"):
        profit_by_cutoff(loans(), ProfitSettings(margin=0.1), 0)
    with pytest.raises(InputError, match=r"'apr' is out of range in 400 rows.*0.12 for 12%"):
        rows = loans().with_columns(pl.lit(12.0).alias("book:margin"))
        profit_by_cutoff(rows, ProfitSettings(loss_given_default=0.5, margin="apr"), 0)

from collections import Counter

import numpy as np
import polars as pl
import pytest

from tests.evaluation.helpers import baseline_of, held_out_of, population, validation_of, warnings_of, written_too_early
from txscore_core.evaluation.book import FALSE_SHORTFALL_RATE, latest_shortfall
from txscore_core.evaluation.drift import ScoredBatch
from txscore_core.evaluation.monitoring import monitor
from txscore_core.settings import MonitorSettings

BATCH = population(3000, np.random.default_rng(0))
HELD_OUT = held_out_of(BATCH)
NEW = population(2000, np.random.default_rng(1))


def back_test(scores):
    return monitor(baseline_of(BATCH), ScoredBatch(scores, NEW.inputs), MonitorSettings())


def test_vintages_agree_with_counting_and_carry_the_definition():
    young = NEW.scores.tail(300).with_columns(default=pl.lit(None, pl.Int8))
    held_out = HELD_OUT.with_columns(pl.lit("90 days in 12 months").alias("book:definition"))
    found = validation_of(held_out, BATCH.inputs, unmodelled=young)
    counts = Counter()
    for day, label in [*HELD_OUT["as_of", "default"].rows(), *young["as_of", "default"].rows()]:
        counts[f"{day.year} Q{(day.month + 2) // 3}", label] += 1
    assert [(each.name, each.applications, each.without_outcome, each.defaults) for each in found.vintages] == [
        (name, counts[name, 0] + counts[name, 1] + counts[name, None], counts[name, None], counts[name, 1])
        for name in sorted({name for name, _ in counts})
    ]
    last = found.vintages[-1]
    assert last.default_rate.value == pytest.approx(last.defaults / (last.applications - last.without_outcome))
    assert (found.book.definition, found.book.without_outcome) == ("90 days in 12 months", 300)
    assert (found.verdict.tone, found.book.left_out) == ("good", None)


def test_zeros_written_for_young_loans_head_the_verdict():
    found = validation_of(written_too_early(HELD_OUT), BATCH.inputs)
    assert found.verdict.headline.startswith("Do not rely on the PDs")
    assert (found.vintages[0].immature, found.vintages[-1].immature) == (False, True)


def test_young_loans_are_found_though_the_model_has_learned_that_they_never_default():
    age = (pl.col("as_of").max() - pl.col("as_of")).dt.total_days()
    learned = written_too_early(HELD_OUT).with_columns(pl.col("pd") * (age / 365).clip(0.01, 1))
    assert latest_shortfall(learned, FALSE_SHORTFALL_RATE)
    # With a definition, the outcomes have matured, and the PDs explain why the latest loans are safer.
    assert not latest_shortfall(learned.with_columns(pl.lit("90 days").alias("book:definition")), FALSE_SHORTFALL_RATE)


def test_a_small_book_is_seldom_called_immature_unless_it_is():
    books = [population(1100, np.random.default_rng(seed)).scores for seed in range(100)]
    assert sum(bool(latest_shortfall(each, FALSE_SHORTFALL_RATE)) for each in books) <= 4
    assert sum(bool(latest_shortfall(written_too_early(each), FALSE_SHORTFALL_RATE)) for each in books) >= 90


@pytest.mark.parametrize(("defaults", "warned"), [(53, True), (10, False)])
def test_applications_with_no_history_are_a_warning_when_their_default_rate_differs(defaults, warned):
    absent = NEW.scores.head(100).with_columns(default=(pl.int_range(100) < defaults).cast(pl.Int8))
    found = validation_of(HELD_OUT, BATCH.inputs, unmodelled=absent)
    assert found.book.left_out.default_rate.value == pytest.approx(defaults / 100)
    assert found.book.whole.default_rate.value == pytest.approx((defaults + HELD_OUT["default"].sum()) / 3100)
    assert (f"Their default rate is {defaults:.1f}%" in warnings_of(found)) == warned


def test_a_back_test_counts_what_it_leaves_out():
    row = pl.int_range(2000)
    scores = NEW.scores.with_columns(
        default=pl.when(row % 10 != 0).then("default"),
        trained_on=pl.when(row % 10 != 2).then(row % 10 == 1),
        pd=pl.when(row % 20 != 3).then("pd"),
    )
    found = back_test(scores)
    assert [count for _, count in found.loans] == [2000, 200, 200, 200, 100, 1300]
    assert found.backtest.result.defaults == NEW.scores.filter(row % 10 > 2, row % 20 != 3)["default"].sum()
    assert "200 that were used in training" in " ".join(found.lines())


@pytest.mark.parametrize(
    ("scores", "headline"),
    [
        (NEW.scores, "No alert"),
        (written_too_early(NEW.scores), "too young"),
        (NEW.scores.with_columns(pl.col("default") * (pl.int_range(2000) % 3 == 0)), "too young"),
        (NEW.scores.with_columns(default=pl.lit(0)), "too young"),
        (NEW.scores.with_columns(default=pl.lit(None, pl.Int8)), "no loan could be back-tested"),
        (NEW.scores.with_columns(trained_on=True), "no loan could be back-tested"),
    ],
)
def test_a_back_test_that_shows_nothing_does_not_say_no_alert(scores, headline):
    found = back_test(scores)
    assert (headline in found.headline, found.alert) == (True, headline != "No alert")

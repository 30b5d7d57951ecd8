import numpy as np
import polars as pl
import pytest

from tests.evaluation.helpers import baseline_of, population
from txscore_core.evaluation.drift import ScoredBatch
from txscore_core.evaluation.monitoring import monitor
from txscore_core.reports.monitoring import monitoring_markdown, render_monitoring
from txscore_core.settings import MonitorSettings

MARKUP = "<b>$x$</b>"


def sample(seed, **changes):
    return population(1500, np.random.default_rng(seed), extra_inputs=20, **changes)


@pytest.fixture(scope="module")
def baseline():
    return baseline_of(sample(0))


def test_an_alert_opens_the_page_and_names_its_causes(show, baseline):
    result = monitor(baseline, sample(1, income=0.6, risk=1), MonitorSettings())
    page = show(render_monitoring(result))
    assert page.locator("#verdict h2").inner_text().startswith("Alert")
    assert page.locator("#verdict li").all_inner_texts() == result.alerts
    first = page.locator("#score-and-inputs tbody tr").first.locator("td").all_inner_texts()
    assert (first[0], first[-1]) == ("Income per day", "Alert")
    assert "Alert" in page.locator("#back-test table").first.locator("tr").last.inner_text()
    assert "Income per day" in monitoring_markdown(result)


def test_a_quiet_batch_lists_every_input_and_says_that_outcomes_were_not_tested(show, baseline):
    batch = sample(2)
    result = monitor(baseline, ScoredBatch(batch.scores.drop("default"), batch.inputs), MonitorSettings())
    page = show(render_monitoring(result))
    assert page.locator("#verdict h2").inner_text().startswith("No alert")
    assert "No outcomes were tested" in page.inner_text("#verdict")
    page.click("summary")
    assert page.locator("#score-and-inputs tbody tr:visible").count() == batch.inputs.width


def test_a_batch_with_no_pd_gets_a_report(show, baseline):
    batch = sample(3)
    result = monitor(baseline, ScoredBatch(batch.scores.with_columns(pd=None), batch.inputs), MonitorSettings())
    assert "No application could be scored" in show(render_monitoring(result)).inner_text("#verdict")
    assert "No application could be scored" in monitoring_markdown(result)


def test_users_text_stays_text(show):
    training, batch = (
        ScoredBatch(sample(4).scores, pl.DataFrame({f"use:{MARKUP}": [level] * 1500})) for level in (MARKUP, "new")
    )
    result = monitor(baseline_of(training), batch, MonitorSettings())
    page = show(render_monitoring(result))
    assert page.locator("b").count() == 0
    assert f"{MARKUP}: 100% → 0%" in page.inner_text("#score-and-inputs")
    assert MARKUP not in monitoring_markdown(result)


def test_every_column_shows_on_a_phone_and_a_folded_table_prints_with_its_title(show, off_the_page, baseline):
    html = render_monitoring(monitor(baseline, sample(1, risk=1), MonitorSettings()))
    assert off_the_page(html) == []
    page = show(html)
    assert page.locator("summary").is_visible()
    assert page.locator("details tbody tr").last.bounding_box()["height"] > 0


def test_the_chart_is_of_the_highest_psi_in_the_table(show, baseline):
    batch = population(60, np.random.default_rng(5), extra_inputs=20)
    result = monitor(baseline, batch, MonitorSettings())
    assert len({each.limit for each in result.inputs}) > 1
    page = show(render_monitoring(result))
    shown = page.locator("#score-and-inputs td[data-label=PSI]").all_text_contents()
    assert shown == sorted(shown, reverse=True)
    assert f"PSI {shown[0]}," in page.locator("#score-and-inputs figcaption").nth(1).inner_text()


def test_a_fallen_auc_has_a_floor_and_is_not_told_to_back_test(show, baseline):
    batch = sample(6)
    scrambled = batch.scores.with_columns(pl.col("default").shuffle(0))
    page = show(render_monitoring(monitor(baseline, ScoredBatch(scrambled, batch.inputs), MonitorSettings())))
    *ceilings, _maturity, floor = page.locator("#checks td[data-label=Limit]").all_inner_texts()
    assert floor.startswith("at least")
    assert all(limit.startswith("at most") for limit in ceilings)
    assert page.locator("#verdict h2").inner_text() == "Alert: the model fails its back-test"
    assert "train a new one" in page.inner_text("#verdict p")
    assert f"dated {scrambled['as_of'].min()} to {scrambled['as_of'].max()}" in page.inner_text("header")

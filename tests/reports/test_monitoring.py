import numpy as np
import polars as pl
import pytest

from tests.evaluation.helpers import baseline_of, population
from txscore_core.evaluation.drift import Batch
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
    assert "Alert" in page.locator("#back-test tbody tr").last.inner_text()
    assert "Income per day" in monitoring_markdown(result)


def test_a_quiet_batch_lists_every_input_and_says_that_outcomes_were_not_tested(show, baseline):
    batch = sample(2)
    result = monitor(baseline, Batch(batch.scores.drop("default"), batch.inputs), MonitorSettings())
    page = show(render_monitoring(result))
    assert page.locator("#verdict h2").inner_text().startswith("No alert")
    assert "No outcomes were tested" in page.inner_text("#verdict")
    page.click("summary")
    assert page.locator("#score-and-inputs tbody tr:visible").count() == batch.inputs.width


def test_a_batch_with_no_pd_gets_a_report(show, baseline):
    batch = sample(3)
    result = monitor(baseline, Batch(batch.scores.with_columns(pd=None), batch.inputs), MonitorSettings())
    assert "No application could be scored" in show(render_monitoring(result)).inner_text("#verdict")
    assert "No application could be scored" in monitoring_markdown(result)


def test_users_text_stays_text(show):
    training, batch = (
        Batch(sample(4).scores, pl.DataFrame({f"use:{MARKUP}": [level] * 1500})) for level in (MARKUP, "new")
    )
    result = monitor(baseline_of(training), batch, MonitorSettings())
    page = show(render_monitoring(result))
    assert page.locator("b").count() == 0
    assert f"{MARKUP}: 100% → 0%" in page.inner_text("#score-and-inputs")
    assert MARKUP not in monitoring_markdown(result)

import numpy as np
import polars as pl
import pytest
from markdown_it import MarkdownIt

from tests.evaluation.helpers import MODEL, held_out_of, population, validation_of
from txscore_core.errors import worded
from txscore_core.evaluation.facts import Driver, FilterFacts
from txscore_core.reports.pipeline import report_validation
from txscore_core.reports.validation import render_validation, validation_markdown
from txscore_core.store import MemoryArtifact, MemoryStore

BATCH = population(2000, np.random.default_rng(0))
HELD_OUT = held_out_of(BATCH)
MARKUP = "<b>$x$</b> & *y*"


@pytest.fixture(scope="module")
def validation():
    sex = pl.Series("audit:sex", ["f", "m"] * 1000)
    return validation_of(HELD_OUT.with_columns(sex), BATCH.inputs)


@pytest.fixture(scope="module")
def html(validation):
    return render_validation(validation)


def test_the_first_screen_gives_the_verdict_its_caveats_and_the_auc(show, validation, html):
    page = show(html)
    verdict = page.locator("main > :first-child").inner_text()
    assert verdict.startswith(validation.verdict.headline)
    assert "Only accepted loans were observed" in verdict
    tile = page.locator(".tile").first
    assert (
        tile.inner_text().split()
        == f"AUC {validation.auc:.3f} {validation.auc_low:.3f} to {validation.auc_high:.3f}".split()
    )
    assert tile.bounding_box()["y"] < 700


def test_every_link_leads_to_a_section_and_every_chart_shows(show, html):
    page = show(html)
    links = page.locator("nav a").all()
    assert len(links) >= 8
    for link in links:
        assert page.locator(f"{link.get_attribute('href')} > h2").inner_text() == link.inner_text()
    assert page.locator("img").count() == 5


def test_the_grade_table_shows_the_record(show, validation, html):
    rows = show(html).locator("table", has_text="Jeffreys p").locator("tbody tr").all()
    shown = [row.locator("td").all_inner_texts() for row in rows]
    assert [(cells[0], cells[2], cells[3]) for cells in shown] == [
        (grade.name, f"{grade.applications:,}", f"{grade.defaults:,}") for grade in validation.grades
    ]


def test_it_fits_a_phone_and_a_sheet_of_a4(off_the_page, html):
    assert off_the_page(html) == []


def test_the_same_record_gives_the_same_bytes(validation, html):
    assert render_validation(validation) == html


def test_users_text_stays_text(show):
    held_out = HELD_OUT.with_columns(pl.lit(MARKUP).alias(f"audit:{MARKUP}"))
    driver = Driver(name="leak", wording=MARKUP, family=MARKUP, importance=1)
    validation = validation_of(
        held_out,
        BATCH.inputs.with_columns(leak=held_out["default"]),
        model=MODEL.model_copy(update={"drivers": [driver]}),
    )
    page = show(render_validation(validation))
    assert page.locator("b").count() == 0
    for section in ("verdict", "what-drives-the-score", "group-audit"):
        assert MARKUP in page.locator(f"#{section}").inner_text()
    page = show(MarkdownIt("commonmark").enable("table").render(validation_markdown(validation)))
    assert (page.locator("b, em").count(), page.locator("img").count()) == (0, 2)
    assert MARKUP in page.locator("ul").inner_text()


def test_a_tiny_model_that_learned_nothing_still_gets_a_report(show):
    held_out = HELD_OUT.head(10).with_columns(
        pl.lit(None, pl.Float64).alias(name) for name in ("pd_unfiltered", "pd_filtered", "pd_random")
    )
    held_out = held_out.with_columns(
        default=pl.Series([0, 1] * 5), fold=pl.int_range(10) // 2, pd=0.5, grade=pl.lit("D")
    )
    unfiltered = FilterFacts(mode="never", used=False, folds_used=0)
    model = MODEL.model_copy(update={"drivers": [], "filter": unfiltered})
    validation = validation_of(held_out, BATCH.inputs.head(10), model=model, screened=None, out_of_time=None)
    text = show(render_validation(validation)).inner_text("main")
    for words in ("not shown to beat chance", "No input moves the score", "--filter never", "Not tested"):
        assert words in text


def test_the_dashboard_is_given_no_value_of_a_used_or_audited_column():
    rows = HELD_OUT.with_columns(pl.when(pl.col("pd") > 0.15).then(pl.lit("widowed")).alias("audit:status"))
    driver = Driver(name="use:home=evicted", wording="Home is “evicted”", family="Home", importance=1)
    inputs = BATCH.inputs.with_columns(rows["default"].alias(driver.name))
    found = validation_of(rows, inputs, model=MODEL.model_copy(update={"drivers": [driver]}))
    report = report_validation(MemoryStore(), MemoryArtifact({"metrics.json": found}))
    recorded = report.text("headlines.md") + worded(report.text("summary.txt"), withhold=True)
    for level in ("widowed", "evicted"):
        assert (level in worded(report.text("summary.txt")), level in recorded) == (True, False)

"""Whole studies on portfolios whose answer is known, through to their reports."""

import numpy as np
import polars as pl
import pytest

from tests.studies.helpers import noise_portfolio, portfolio_of, run_study
from txscore_core.errors import InputError
from txscore_core.reports.pipeline import report_study
from txscore_core.settings import Settings
from txscore_core.studies.paper_findings import filter_headline
from txscore_core.studies.portfolio import Portfolio
from txscore_core.studies.records import PaperFindings, ThesisFindings
from txscore_core.synthetic import SyntheticPortfolio

HOSTILE = "<script>document.title=1</script>"
SMALL_PAPER = {
    "split": "holdout",
    "classifiers": ["logistic_regression"],
    "regularizers": ["stabilized"],
    "windows": [(0.5, 0.6)],
    "sweep": [],
}


@pytest.fixture(scope="module")
def paper(store):
    """120 defaulters stand in a tight cluster, and 80 far away; the last column says nothing."""
    random = np.random.default_rng(0)
    cluster, far = random.normal(1.5, 0.15, (120, 3)), random.normal(-3, 2, (80, 3))
    values = np.c_[np.r_[cluster, far, random.normal(size=(800, 3))], random.normal(0, 1, 1000)]
    ids = [f"{HOSTILE}{'far' if 120 <= row < 200 else 'near'}{row}" for row in range(1000)]
    vectors = pl.DataFrame(values, ["a", "b", HOSTILE, "idle"]).with_columns(
        client_id=pl.Series(ids), default=(np.arange(1000) < 200).astype(np.int8)
    )
    classifiers = ["logistic_regression", "k_neighbors"]
    study = {"folds": 2, "classifiers": classifiers, "regularizers": ["stabilized"], "windows": [(0.5, 0.6)]}
    return run_study(store, "autoencoder", Portfolio.of_vectors(vectors), Settings(study=study))


@pytest.fixture(scope="module")
def thesis(store):
    """Defaulters spend four times as much on groceries, and three clients have no transactions."""
    study = {"folds": 2, "subsets": 2, "classifiers": ["logistic_regression", "naive_bayes"]}
    ledger, applications = SyntheticPortfolio(600, 100).frames()
    defaulted = pl.col("client_id").is_in(applications.filter(default=1)["client_id"].implode())
    ledger = ledger.with_columns(pl.col("amount") * (1 + 3 * (defaulted & (pl.col("category") == "groceries"))))
    absent = applications["client_id"].head(3).implode()
    portfolio = portfolio_of(ledger.filter(~pl.col("client_id").is_in(absent)), applications)
    return run_study(store, "classifiers", portfolio, Settings(study=study))


def test_the_paper_finds_the_outliers_and_that_dropping_them_hurts(paper):
    findings = paper.record("findings.json", PaperFindings)
    assert findings.verdict.headline == "Filtering defaulters did not help: it lowered the AUC"
    assert findings.chosen.fitted == {"k_neighbors": 2}
    assert list(findings.importances)[-1] == "idle"
    assert [result.configuration.width for result in findings.sweep] == [2, 3]
    outliers = paper.frame("outliers.parquet")
    assert len(outliers) == 200
    assert (outliers["client_id"].str.contains("far") == (outliers["removed"] == 1)).mean() > 0.9


def test_an_effect_is_the_mean_difference_between_matching_configurations(thesis):
    findings = thesis.record("findings.json", ThesisFindings)
    results = thesis.frame("results.parquet").filter(pl.col("subset").is_null())
    means = dict(results.group_by("features").agg(pl.col("auc").mean()).rows())
    effect = next(each for each in findings.effects if each.level == "FCRC")
    assert effect.gain.interval.value == pytest.approx(means["FCRC"] - means["AG"])
    assert findings.ranked[0].auc.value == results["auc"].max()
    assert findings.verdict.headline.startswith("The transactions predict default")
    assert (findings.verdict.tone, findings.portfolio.defaulters < 100) == ("warn", True)
    assert f"only {findings.portfolio.defaulters} defaults" in findings.verdict.caveats[0].text


@pytest.mark.parametrize(
    ("study", "fixture", "images", "text"),
    [
        ("autoencoder", "paper", 4, f"{HOSTILE}far"),
        ("classifiers", "thesis", 2, "3 applications are left out"),
    ],
)
def test_the_report_opens_offline_with_its_verdict(study, fixture, images, text, request, store, show, off_the_page):
    report = report_study(store, study, request.getfixturevalue(fixture))
    page = show(report.text("report.html"))
    assert report.text("summary.txt").startswith(page.locator("h2").first.inner_text())
    assert "optimistic" in page.inner_text("#verdict")
    assert text in page.inner_text("main")
    assert (page.locator("script").count(), page.locator("img").count()) == (0, images)
    assert "| ROC AUC (95%) |" in report.text("headlines.md")
    assert off_the_page(report.text("report.html")) == []


def test_too_few_defaulters_and_unmatched_ids_are_named():
    with pytest.raises(InputError, match="Too few defaulters: a study needs at least 20, and there are 10"):
        noise_portfolio(100).contents()
    ledger, applications = SyntheticPortfolio(50, 20).frames()
    with pytest.raises(InputError, match=r"50 applications have no transaction.*same client ids"):
        portfolio_of(ledger.with_columns(client_id="x" + pl.col("client_id")), applications).contents()


def test_card_spending_with_no_income_and_no_categories_still_has_results(store):
    ledger, applications = SyntheticPortfolio(300, 20).frames()
    spending = ledger.filter(pl.col("amount") < 0).with_columns(category=pl.lit(None, pl.String))
    study = {"split": "holdout", "resampling": ["none"], "classifiers": ["naive_bayes"]}
    found = run_study(store, "classifiers", portfolio_of(spending, applications), Settings(study=study))
    results = found.frame("results.parquet").filter(selection=False)
    assert results.filter(features="FCR")["auc"].item() == 0.5
    assert results.filter(features="AG")["inputs"].item() == 2


@pytest.mark.parametrize("copy", [pl.col("default"), 7 - 2 * pl.col("default")])
def test_a_vector_column_that_repeats_the_label_is_refused(copy):
    vectors = noise_portfolio(200, 2).table.rows.with_columns(constant=1, defaulter=copy)
    with pytest.raises(InputError, match="'defaulter' repeats the label"):
        Portfolio.of_vectors(vectors)


def test_a_column_that_gives_the_label_away_is_named_however_small_its_values(store):
    rows = noise_portfolio(200, 3).table.rows.sort("default").with_columns(line=pl.int_range(200) * 1e-12)
    rows = rows.rename({"column_0": "^a$"})
    found = run_study(store, "autoencoder", Portfolio.of_vectors(rows), Settings(study=SMALL_PAPER))
    findings = found.record("findings.json", PaperFindings)
    assert findings.verdict.tone == "bad"
    assert "given away by “line” (AUC 1.000)." in findings.verdict.caveats[0].text
    assert next(iter(findings.importances)) == "line"


def test_the_conclusion_warns_of_applications_without_a_date(store, thesis):
    ledger, applications = SyntheticPortfolio(300, 20).frames()
    undated = portfolio_of(ledger, applications.with_columns(as_of=pl.lit(None, pl.Date)))
    study = {"split": "holdout", "resampling": ["none"], "classifiers": ["naive_bayes"]}
    found = run_study(store, "classifiers", undated, Settings(study=study))
    assert "past the loan decision" in found.record("findings.json", ThesisFindings).verdict.caveats[0].text
    assert "past the loan decision" not in thesis.text("findings.json")


def test_a_fold_with_too_few_defaulters_for_the_filter_names_the_studys_settings(store):
    settings = Settings(study=SMALL_PAPER | {"split": "folds", "folds": 2})
    with pytest.raises(InputError, match=r"rows have 10.*study.*folds"):
        run_study(store, "autoencoder", noise_portfolio(200, 2), settings)


@pytest.mark.parametrize(
    ("over_everyone", "over_random", "helped", "ending"),
    [
        ("better", "better", 0, "helped"),
        ("worse", "worse", 1, "helped in 1 of 18 set-ups, but not on average"),
        ("better", "worse", 0, "did worse than removing as many at random"),
        ("better", "not distinguishable", 0, "not distinguishable from removing as many at random"),
        ("not distinguishable", "better", 0, "not distinguishable from keeping them all"),
    ],
)
def test_filtering_must_beat_both_controls(over_everyone, over_random, helped, ending):
    assert filter_headline(over_everyone, over_random, helped, 18)[0].endswith(ending)

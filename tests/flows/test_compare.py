"""From a loan book with young loans in it to a back-test and a comparison."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest

import txscore_flows
from txscore_core.errors import InputError
from txscore_core.evaluation.validation_record import Validation
from txscore_core.settings import Settings
from txscore_core.synthetic import SyntheticPortfolio

RELEASED = Path(__file__).parents[1] / "model" / "released" / "format-1"
LOANS, ROW = 900, pl.int_range(pl.len())


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    """Every tenth loan has no outcome yet."""
    folder = tmp_path_factory.mktemp("book")
    SyntheticPortfolio(LOANS, 40, seed=5).write(folder, "parquet", per_client=False)
    targets = pl.read_parquet(folder / "targets.parquet").with_columns(pl.when(ROW % 10 > 0).then("default"))
    targets.with_columns(default_definition=pl.lit("90 days late")).write_csv(folder / "all.csv")
    return folder


@pytest.fixture(scope="module")
def trained(book):
    """Two models, from the first 300 loans and the first 400."""
    profit = {"exposure": "loan_amount", "loss_given_default": 0.5, "margin": 0.1}
    settings = Settings(filter={"mode": "never"}, model={"folds": 2}, profit=profit)

    def train(loans):
        pl.read_csv(book / "all.csv").head(loans).write_csv(targets := book / f"{loans}.csv")
        out = book / f"model-{loans}"
        return txscore_flows.train(
            book / "transactions", targets, out, incumbent="bureau_score", settings=settings, record=False
        )

    return train(300), train(400)


def test_training_counts_blank_outcomes_and_reports_on_the_book(trained, show, off_the_page):
    first, _ = trained
    found = json.loads((first.out / "metrics.json").read_text())
    assert "Left out 30 with no outcome yet." in first.lines
    assert found["applications"] == found["profit"]["applications"] == 270
    assert sum(each["applications"] for each in found["vintages"]) == 300
    assert {"auc", "gain", "swaps"} <= found["incumbent"].keys()
    assert not any("bureau" in each["name"] for each in found["model"]["drivers"])
    page = show(html := (first.out / "report.html").read_text())
    assert "90 days late" in page.inner_text("#the-loan-book")
    assert "lower value means more risk" in page.inner_text("#against-the-incumbent")
    assert "300.csv" in page.inner_text(".stamp")
    assert off_the_page(html) == []


def test_compare_leaves_out_what_either_model_was_trained_on(txscore, book, trained, tmp_path, show, off_the_page):
    models = [part for each in trained for part in ("--model", each.out)]
    printed = txscore("compare", book / "transactions", *models, "--targets", book / "all.csv", "--out", tmp_path / "c")
    assert "Tested on 450 of 900 loans. Left out: 360 that were used in training, 90 with no outcome yet." in printed
    found = json.loads((tmp_path / "c" / "compare.json").read_text())
    page = show(html := (tmp_path / "c" / "report.html").read_text())
    assert page.inner_text("#verdict h2") == found["verdict"]["headline"]
    assert sum(each["loans"] for each in found["migration"]) == 450
    assert off_the_page(html) == []


def test_compare_needs_two_models(api, book, tmp_path):
    with pytest.raises(InputError, match="Give two folders"):
        txscore_flows.compare(book / "transactions", RELEASED, book / "all.csv", tmp_path / "c")


def back_test(book, model, targets, out):
    outcome = txscore_flows.monitor(book / "transactions", model, out, targets=book / targets, record=False)
    return outcome, json.loads((out / "monitor.json").read_text())["loans"]


def test_a_back_test_on_the_training_loans_alerts_even_without_the_list_for_people(book, trained, tmp_path):
    shutil.copytree(trained[0].out, tmp_path / "model", ignore=shutil.ignore_patterns("held_out.csv"))
    outcome, loans = back_test(book, tmp_path / "model", "300.csv", tmp_path / "m")
    assert (outcome.attention, loans["trained_on"], loans["tested"]) == ("Alert", 270, 0)


def test_a_released_model_knows_its_loans_by_their_list_or_else_by_its_period(book, tmp_path):
    model, loans = shutil.copytree(RELEASED, tmp_path / "model"), pl.read_csv(book / "all.csv").drop_nulls("default")
    period = Validation.model_validate_json((model / "metrics.json").read_bytes())
    days = loans["loan_date"].str.to_date()
    within = days.is_between(period.first_as_of, period.last_as_of).sum()
    assert back_test(book, model, "all.csv", tmp_path / "a")[1]["maybe_trained_on"] == within > 0
    loans.select(client_id="CaseId", as_of="loan_date").head(123).write_csv(model / "held_out.csv")
    assert back_test(book, model, "all.csv", tmp_path / "b")[1]["trained_on"] == 123

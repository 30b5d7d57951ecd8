import polars as pl
import pytest

from txscore_core.errors import InputError
from txscore_core.ingest import read_applications, read_ledger
from txscore_core.outcomes.targets import label_book
from txscore_core.schema import LEDGER
from txscore_core.synthetic import SyntheticPortfolio


def test_the_seed_decides_everything():
    first, again, other = (SyntheticPortfolio(30, 50, seed=seed).frames()[0] for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_size_default_rate_and_dates():
    ledger, applications = SyntheticPortfolio(12_000, 100).frames()
    assert ledger.schema == LEDGER
    assert ledger.height == pytest.approx(1_200_000, rel=0.02)
    assert applications["client_id"].n_unique() == 12_000
    assert applications["default"].mean() == pytest.approx(0.09, abs=0.01)
    assert ledger.join(applications, on="client_id").select((pl.col("date") < pl.col("as_of")).all()).item()


def test_pay_comes_on_one_day_of_the_month():
    ledger, _ = SyntheticPortfolio(50, 200).frames()
    pay = ledger.filter(category="income").group_by("client_id").agg(days=pl.col("date").dt.day().n_unique())
    assert pay["days"].to_list() == [1] * 50


@pytest.mark.parametrize("kind", ["mcc", "description"])
def test_balances_follow_the_amounts(kind):
    ledger, _ = SyntheticPortfolio(20, 80, kind).frames()
    assert ledger.select((pl.col("balance").diff().over("client_id") - pl.col("amount")).abs().max()).item() < 1e-6


@pytest.mark.parametrize(
    ("kind", "file_format", "per_client"),
    [("category", "xlsx", True), ("mcc", "csv", True), ("mcc", "parquet", False)],
)
def test_the_files_read_back_with_no_settings(tmp_path, kind, file_format, per_client):
    portfolio = SyntheticPortfolio(12, 40, kind)
    portfolio.write(tmp_path, file_format, per_client=per_client)
    ledger, applications = portfolio.frames()
    found = read_ledger(tmp_path / "transactions")
    assert found.drop("checked").sort(pl.all()).equals(ledger.drop("checked").sort(pl.all()))
    assert read_applications(tmp_path / f"targets.{file_format}", labelled=True).equals(applications)


def test_an_impossible_size_is_refused():
    with pytest.raises(InputError, match="rows per client"):
        SyntheticPortfolio(1_000_000, 100_000_000)


def test_the_loan_book_gives_the_same_labels_as_the_targets_where_it_gives_any(tmp_path):
    SyntheticPortfolio(600, 10).write(tmp_path, per_client=False)
    labelled = label_book(tmp_path / "loan_book.csv").table
    both = labelled.join(read_applications(tmp_path / "targets.csv", labelled=True), on=["client_id", "as_of"])
    assert len(both) == 600 and 50 < both["default"].null_count() < 150
    assert (both["default"] == both["default_right"]).all()
    assert both.select(pl.corr("bureau_score", "default_right")).item() < -0.1

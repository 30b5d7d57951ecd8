import polars as pl
import pytest

from tests.ingest.ledger.statements import account, between, first_break, ledger_of, with_balances

ROWS = account(1)
JANUARY, FEBRUARY, LATER = between(ROWS, 0, 31), between(ROWS, 31, 60), between(ROWS, 60, 120)
SILENT_DAYS = (LATER["date"][0] - JANUARY["date"][-1]).days - 1
FORMS = {
    "balances": lambda rows: rows,
    "no balances": lambda rows: rows.drop("balance"),
    "an account number": lambda rows: rows.with_columns(account=pl.lit("12345678")),
}


def gaps(ledger):
    return ledger.drop_nulls("unobserved_days").select("date", "unobserved_days").rows()


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_missing_month_is_unobserved_and_no_break(tmp_path, form):
    ledger = ledger_of(tmp_path / "7", form(JANUARY), form(LATER))
    assert (gaps(ledger), first_break(ledger)) == ([(LATER["date"][0], SILENT_DAYS)], None)
    if "balance" in form(ROWS):
        assert sorted(ledger["balance"]) == sorted([*JANUARY["balance"], *LATER["balance"]])
    assert not gaps(ledger_of(tmp_path / "8", form(JANUARY), form(FEBRUARY), form(LATER)))


@pytest.mark.parametrize("balance", [0, 512.25])
def test_a_balance_that_carries_on_shows_that_the_month_was_quiet(tmp_path, balance):
    january = with_balances(JANUARY, balance - JANUARY["amount"].sum())
    assert not gaps(ledger_of(tmp_path / "7", january, with_balances(LATER, balance)))


def test_a_month_cut_out_of_one_file_is_a_break(tmp_path):
    ledger = ledger_of(tmp_path / "7", pl.concat([JANUARY, LATER]))
    assert (gaps(ledger), first_break(ledger)[0]) == ([], LATER["date"][0])


def test_a_client_with_one_row_a_month_misses_none(tmp_path):
    pay = ROWS.filter(pl.col("amount") > 0).drop("balance")
    assert not gaps(ledger_of(tmp_path / "7", *pay.iter_slices(1)))
    assert len(gaps(ledger_of(tmp_path / "8", pay[0], pay[1], pay[3]))) == 1

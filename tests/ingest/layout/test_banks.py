import pytest

from tests.ingest.helpers import refusal
from tests.ingest.layout.banks import BANKS, write_statement
from txscore_core.ingest import read_ledger

# Nothing in these files settles them.
OPEN = {"fr_lcl": "may be a balance", "fr_banque_postale": "could each be the amount"}
WITH_BALANCES = [bank for bank, (_, lines) in BANKS.items() if any(f"{{{n}" in lines for n in ("bal", "debt", "day_e"))]


@pytest.mark.parametrize("bank", [bank for bank in BANKS if bank not in OPEN])
def test_a_statement_reads_with_no_settings(tmp_path, bank):
    path, expected = write_statement(tmp_path, bank)
    ledger = read_ledger(path)
    assert sorted(ledger["date", "amount"].rows()) == sorted(row[:2] for row in expected)
    assert any("MAPLE HOUSE" in text for text in ledger["description"])
    assert ledger["unreconciled"].count() == 0
    if bank in WITH_BALANCES:
        assert expected[-1] in ledger["date", "amount", "balance"].rows()


@pytest.mark.parametrize("bank", OPEN)
def test_what_stays_open_is_refused(tmp_path, bank):
    assert OPEN[bank] in refusal(write_statement(tmp_path, bank)[0])


@pytest.mark.parametrize(
    "bank", ["ca_td", "ca_td_visa", "cz_fio", "de_volksbank", "jp_sony", "nameless_fee", "nameless_flags", "nl_asn"]
)
def test_a_deleted_row_changes_nothing_else_and_shows(tmp_path, bank):
    path, expected = write_statement(tmp_path, bank, keep=lambda text: text != "VOLT")
    ledger = read_ledger(path)
    assert sorted(ledger["date", "amount"].rows()) == sorted(row[:2] for row in expected)
    assert ledger["unreconciled"].count() > 0


def test_many_layouts_in_one_folder_read_as_they_do_alone(tmp_path):
    banks = [
        "uk_hsbc",
        "ca_cibc",
        "ca_td",
        "ca_td_visa",
        "nameless_fee",
        "nameless_flags",
        "nameless_pair_credit_first",
    ]
    expected = {bank: write_statement(tmp_path / f"{number}", bank) for number, bank in enumerate(banks)}
    for number, (path, _) in enumerate(expected.values()):
        path.rename(tmp_path / f"10{number}.csv")
    ledger = read_ledger(tmp_path)
    for number, (_, rows) in enumerate(expected.values()):
        assert sorted(ledger.filter(client_id=f"10{number}")["date", "amount"].rows()) == sorted(
            row[:2] for row in rows
        )

import polars as pl
import pytest

from tests.ingest.helpers import read, refusal, stored, write
from txscore_core.ingest.files import find_files

ROW = "date,amount\n2024-01-31,1\n"
DOWNLOADS = """
stmt.csv, statement (3).csv, Chase4412_Activity_20250401.CSV, CSVData.csv, Download.CSV, monzo.csv, data.csv,
account-statement_2025-05-01_2025-05-31_en-gb_6d52ac.csv, OpTransactionHistory01-04-2025.xls, activity.csv,
NL12INGB0001234567_01-01-2025_31-03-2025.csv, Umsätze_DE02120300000000202051_2025.04.01.csv,
Kontoauszug.pdf, Relevé de compte.csv, Discover-Last12Months-20250401.csv, 2025-04-01_transaction_download.csv
"""
# These need the folder to lie below the one given, since they could be ids.
DOUBTFUL_DOWNLOADS = """
Checking1.csv, 20250401-1234567-umsatz.CSV, Statement_Jo_Lark_savings_Q1_pdf.csv, Lakeside_FCU_Export.csv,
12345678_20250401.csv, statement_1.csv, Barclays 2.csv, Lista operacji.csv, 2025-04-01 Northgate.csv,
transactions_20250401.csv, CA20250413_101112.csv, TXT250413101112.TAB, NU_123456_01MAR2025_31MAR2025.csv,
LARKJ12345678-20250413.csv, midata1234.csv, pcbanking.csv
"""


def listed(names):
    return [name.strip() for name in names.split(",")]


def clients(folder, *names, given=""):
    for name in names:
        write(folder / name, ROW)
    listing = find_files(folder / given)
    found = dict(zip(listing.files, listing.owners, strict=True))
    return [found[str(folder / name)].client for name in names]


NAMED_FOR_THE_CLIENT = {
    "123": """
        123.csv, transactions_123.xls, 123 (1).csv, 123_jan.csv, 123 March 2024.csv, 123_2024-01.csv, 123_20240131.csv,
        123_transactions.csv, statement_123_savings_2024_Q1.csv, 123_barclays.csv, client_123/transactions.csv,
        123/2024-01.csv, 123/jan.csv, 123/current account.csv, 123/2024-01/export.csv, 123/2025/stmt.csv, 123/a.csv,
        123/hsbc/stmt.csv, north/123/stmt.csv, 2024-01/123.csv, north/123.csv, 001/123.csv,
        client_id=123/data_0.parquet, year=2024/CaseId=123/month=1/part-00000.snappy.parquet""",
    "11": "north/11/stmt.csv, 11/2025/03/stmt.csv",
    "jones": "FY2024/jones.csv, batch_2/jones.csv",
    "007": "Statement 007 (1).CSV",
    "2025": "2025.csv, 2025/stmt.csv",
    "a/b": "client_id=a%2Fb/data_0.parquet",
    "smith": "smith.csv, north/smith.csv, north/transactions_smith.csv, smith_savings.csv, run001/smith.csv",
    **{name: f"{name}.csv, north/{name}.csv" for name in ["CASE_007", "LN-2024-01", "anna_may", "MAR01", "Q1"]},
    **{
        name: f"{name}.csv, north/{name}.csv" for name in ["C-12_b", "exporter", "123_202401", "LN-20240117", "jo_wise"]
    },
    **{name: f"{name}.csv, train/{name}.csv" for name in ["account_123", "data_5", "chase"]},
}


@pytest.mark.parametrize(("client", "names"), NAMED_FOR_THE_CLIENT.items(), ids=NAMED_FOR_THE_CLIENT)
def test_the_client_in_a_path(tmp_path, client, names):
    found = {name: clients(tmp_path / str(n) / "applicants of mine", name)[0] for n, name in enumerate(listed(names))}
    assert found == dict.fromkeys(found, client)


@pytest.mark.parametrize("borrower", ["jo_lark", "10234"])
def test_a_borrowers_folder_gives_the_id_of_the_banks_own_files(tmp_path, borrower):
    for n, name in enumerate(listed(DOWNLOADS) + listed(DOUBTFUL_DOWNLOADS)):
        assert clients(tmp_path / str(n), f"{borrower}/{name}") == [borrower], name
    names = [f"{borrower}/{name}" for name in listed(DOWNLOADS) if name != "monzo.csv"]
    assert dict(zip(names, clients(tmp_path, *names, given=borrower), strict=True)) == dict.fromkeys(names, borrower)


@pytest.mark.parametrize("folder", ["APP-1020", "case_007"])
def test_a_folder_that_calls_itself_a_clients_owns_every_file(tmp_path, folder):
    assert set(clients(tmp_path, f"{folder}/E1234567.csv", f"{folder}/00012345678.csv")) == {folder}


def test_clients_files_with_a_time_after_the_id_are_not_merged(tmp_path):
    assert len(set(clients(tmp_path, *(f"new_york/C{n}_20250413_101112.csv" for n in (123, 124))))) == 2


def test_a_name_that_says_nothing_goes_with_the_borrowers_other_files(tmp_path):
    assert clients(tmp_path, "jo/stmt.csv", "jo/holiday.csv") == ["jo", "jo"]
    names = ["north/smith.csv", "north/jones.csv", "north/export.csv"]
    assert clients(tmp_path, *names) == ["smith", "jones", "north"]


def test_a_linked_folder_goes_by_the_name_of_its_link(tmp_path):
    write(tmp_path / "mount" / "x91" / "stmt.csv", ROW)
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "jo").symlink_to(tmp_path / "mount" / "x91")
    assert read(tmp_path / "in")["client_id"].to_list() == ["jo"]


def test_partitions_give_the_id_and_their_parts_are_one_export(tmp_path):
    for client in "45":
        (folder := tmp_path / f"client_id={client}").mkdir()
        for part in "01":
            pl.read_csv(ROW.encode()).write_parquet(folder / f"part-0000{part}.parquet")
    write(tmp_path / "_SUCCESS", "")
    assert sorted(read(tmp_path)["client_id"]) == ["4", "4", "5", "5"]


def test_an_id_pattern_reads_the_path(tmp_path):
    write(tmp_path / "id12" / "jan.csv", ROW)
    assert read(tmp_path, id_pattern=r"/id(\d+)/")["client_id"].to_list() == ["12"]
    assert "id_pattern" in refusal(tmp_path, id_pattern=r"/no(\d+)/")


@pytest.mark.parametrize(("folders", "name"), [(["123", "124"], "1"), (["jo", "pat"], "holiday")])
def test_namesakes_in_two_borrowers_folders_are_never_merged_by_guess(tmp_path, folders, name):
    clients(tmp_path, "9.csv", *(f"{folder}/{name}.csv" for folder in folders))
    ledger = stored(tmp_path)
    assert (ledger.unreadable, ledger.summary.clients) == ((name,), 1)
    assert "id_pattern" in refusal(tmp_path)
    (tmp_path / "9.csv").unlink()
    assert sorted(read(tmp_path, id_pattern="/([^/]+)/[^/]+$")["client_id"]) == folders


@pytest.mark.parametrize("folders", [["2023", "2024"], ["north", "south"], ["barclays", "hsbc"]])
def test_one_clients_files_may_lie_in_folders_by_period_or_bank(tmp_path, folders):
    clients(tmp_path, *(f"{folder}/1.csv" for folder in folders))
    assert set(read(tmp_path)["client_id"]) == {"1"}

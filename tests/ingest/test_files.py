import pytest

from tests.ingest.helpers import read, refusal, stored, write, write_workbook
from txscore_core.ingest import read_ledger

ROW = "date,amount\n2024-01-31,1\n"


def test_a_folder_as_users_keep_it(tmp_path):
    write(tmp_path / "année [2024]" / "a b" / "1.csv", ROW)
    write(tmp_path / "2.TSV", "amount\tdate\n1\t2024-01-31\n")
    for name in ["~$3.xlsx", ".4.csv", ".git/5.csv", "README.txt", "letter.pdf"]:
        write(tmp_path / name, "junk")
    write_workbook(tmp_path / "targets.xls", [["CaseId", "default"], [1, 0]])
    (tmp_path / "loop").symlink_to(tmp_path)
    summary = stored(tmp_path).summary
    assert (summary.files, summary.clients, summary.problems) == (2, 2, [])
    assert summary.passed_over == ["README.txt", "letter.pdf", "targets.xls"]


def test_a_file_counts_once_and_may_be_excluded(tmp_path):
    path = write(tmp_path / "1.csv", ROW)
    write(tmp_path / "model" / "2.csv", ROW)
    assert read_ledger([tmp_path, path], exclude=[tmp_path / "model"]).height == 1


def test_a_statement_with_an_unknown_date_column_is_never_passed_over(tmp_path):
    write(tmp_path / "1.csv", ROW)
    write(tmp_path / "ids.csv", "client_id\n1\n")
    write(tmp_path / "2.csv", "client_id,when,amount,label\n2,January,1,x\n")
    assert refusal(tmp_path).startswith(f"{tmp_path / '2.csv'}: found no date column")


def test_nothing_to_read(tmp_path):
    assert "found no transaction files" in refusal(tmp_path)
    assert "no such file" in refusal(tmp_path / "absent")
    assert "lists applications" in refusal(write(tmp_path / "targets.csv", "CaseId,default\n1,0\n"))


@pytest.mark.parametrize(
    ("name", "client"),
    [
        ("transactions_AB-12_x.xls", "AB-12_x"),
        ("smith.csv", "smith"),
        ("9/2024-01.xlsx", "9"),
        ("1_feb.csv", "1"),
        ("1_old.csv", "1"),
        ("1/old.csv", "1"),
        ("all_clients.csv", None),
    ],
)
def test_a_file_that_does_not_open_costs_only_its_own_client(tmp_path, name, client):
    for good in "12":
        write(tmp_path / f"{good}.csv", f"client,date,amount\n{good},2024-01-31,1\n")
    write(tmp_path / name, "")
    ledger = stored(tmp_path)
    assert ledger.unreadable == ((client,) if client else ())
    assert ledger.summary.problems[0].clients_known == bool(client)


def test_earlier_models_and_studies_among_the_statements_are_ignored(tmp_path):
    for name in ["m/report.html", "m/checksums.json", "m/trees.txt", "s/report.html", "s/results.csv"]:
        write(tmp_path / name, "junk")
    write(tmp_path / "bank" / "report.html", "junk")
    write(tmp_path / "bank" / "1.csv", ROW)
    assert read(tmp_path).height == 1

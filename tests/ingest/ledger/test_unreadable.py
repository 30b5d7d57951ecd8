"""One client's fault costs that client alone, and nobody is scored on part of their files."""

import errno
import io
import os

import pytest

from tests.ingest.helpers import read, refusal, rows_of, stored, write
from txscore_core.errors import worded
from txscore_core.ingest import read_ledger
from txscore_core.ingest.layout import transactions

ROW = "date,amount\n2024-01-31,1\n"


@pytest.fixture
def folder(tmp_path):
    for client in "123":
        write(tmp_path / f"{client}.csv", ROW)
    return tmp_path


def assert_only_client_3_is_unreadable(folder, words):
    ledger = stored(folder)
    ledger.check(skip_bad_files=True)
    assert (ledger.unreadable, rows_of(ledger)["client_id"].to_list()) == (("3",), ["1", "2"])
    assert words in worded(str(ledger.problems_of("3")[0]))
    assert not ledger.problems_of("1")
    assert words in refusal(folder)


FAULTS = {
    "a link to nothing": (lambda path: path.symlink_to(path.with_name("gone")), "No such file"),
    "a link to itself": (lambda path: path.symlink_to(path), "symbolic links"),
    "a pipe": (os.mkfifo, "Not a regular file"),
    "a link to a pipe": (lambda path: os.mkfifo(path.with_name(".p")) or path.symlink_to(".p"), "Not a regular file"),
    "a link to a device": (lambda path: path.symlink_to(os.devnull), "Not a regular file"),
    "a huge amount": (lambda path: write(path, f"{ROW}2024-02-01,900000000000000\n"), "below a trillion"),
    "20,001 categories": (
        lambda path: write(path, "date,amount,category\n" + "".join(f"2024-01-31,-1,c{n}\n" for n in range(20_001))),
        "20,000 distinct categories",
    ),
}


@pytest.mark.parametrize(("make", "words"), FAULTS.values(), ids=FAULTS)
def test_a_fault_costs_only_its_client(folder, make, words):
    make(folder / "3_savings.csv")
    assert_only_client_3_is_unreadable(folder, words)


@pytest.mark.parametrize("code", [errno.EACCES, errno.EIO])
@pytest.mark.parametrize(("module", "name"), [(io, "FileIO"), (os, "scandir")])
def test_a_file_or_folder_that_the_system_refuses(folder, monkeypatch, module, name, code):
    """Permissions do not bind root, so the refusal is played."""
    path, real = write(folder / "3" / "stmt.csv", ROW), getattr(module, name)

    def refusing(target, *arguments):
        if target in (str(path), str(path.parent)):
            raise OSError(code, os.strerror(code))
        return real(target, *arguments)

    monkeypatch.setattr(module, name, refusing)
    assert_only_client_3_is_unreadable(folder, "cannot be opened")
    monkeypatch.undo()
    assert not stored(folder).unreadable


def test_a_broken_link_named_among_the_files(folder):
    (folder / "4.csv").symlink_to(folder / "gone")
    assert "4.csv: it cannot be opened" in refusal(sorted(folder.iterdir()))


def test_a_failure_in_parsing_costs_only_its_file(folder, monkeypatch):
    real = transactions.parse_mccs
    monkeypatch.setattr(transactions, "parse_mccs", lambda cells: 1 / 0 if "7995" in cells else real(cells))
    for client, mcc in {"1": 5411, "2": 5411, "3": 7995}.items():
        write(folder / f"{client}.csv", f"date,amount,mcc\n2024-01-31,-1,{mcc}\n")
    assert_only_client_3_is_unreadable(folder, "reading it failed")


def test_the_categories_of_other_clients_do_not_count_towards_the_limit(tmp_path):
    lines = "".join(f"{n % 2},2024-01-31,-1,c{n}\n" for n in range(20_002))
    assert len(read(write(tmp_path / "all.csv", "client,date,amount,category\n" + lines))) == 20_002


@pytest.mark.parametrize(
    "name",
    ["3.pdf", "3_savings.qif", "3.html", "3.jpg", "3.docx", "3/IMG_2041.png", "3/old.pdf", "3/stmt", "3 copy.7z"],
)
def test_any_file_that_may_be_a_clients_statement_counts(folder, name):
    write(folder / name, "\0junk")
    assert_only_client_3_is_unreadable(folder, name)


@pytest.mark.parametrize(("name", "client"), [("4.pdf", "4"), ("4.jpg", "4"), ("jo/stmt.qif", "jo"), ("4", "4")])
def test_a_client_with_only_such_a_file_is_still_known(folder, name, client):
    write(folder / name, "\0junk")
    assert stored(folder).unreadable == (client,)


def test_other_documents_are_passed_over_and_named(folder):
    names = ["3/passport.jpg", "3_payslip.pdf", "Thumbs.db", "Screenshot.png", "notes.txt", "team.docx", "a.toml"]
    for name in names:
        write(folder / name, "\0junk")
    assert len(read_ledger(folder)) == 3
    assert stored(folder).summary.passed_over == sorted(name.rpartition("/")[2] for name in names)


def test_a_bad_row_in_a_file_of_many_clients_is_its_own_clients_problem(tmp_path):
    write(tmp_path / "all.csv", "client,date,amount\n1,2024-01-31,1\n2,2024-01-31,x\n3,2024-01-31,y\n")
    assert [problem.value for problem in stored(tmp_path).problems_of("3")] == ["y"]

from datetime import date

import polars as pl
import pytest

from tests.ingest.helpers import read, refusal, stored, write
from txscore_core.errors import InputError
from txscore_core.ingest.own_outputs import LEDGER_COLUMNS
from txscore_core.outputs import Output
from txscore_core.tables import TABLE_SUFFIXES, write_table

NAMES = ["a.txt", "b.txt"]
STATEMENT = "date,amount\n2024-01-31,1\n"
NEEDS_SETTINGS = "x;y\nyesterday;some\n"
WHO = pl.DataFrame({"client_id": ["1", "1"], "as_of": [date(2024, 3, 1), date(2024, 4, 1)]})
OURS = {
    "scores": WHO.with_columns(status=pl.lit("ok"), pd=0.25, points=500, grade=pl.lit("C")),
    "features": WHO.with_columns(balance=5.5, amount=1.25, monthly_income=2.0, monthly_disposable=1.0),
    "targets": WHO.with_columns(default=0, amount=900.0),
    "ledger": WHO.select("client_id", date="as_of", amount=7.0).with_columns(
        pl.lit(None, pl.String).alias(name) for name in LEDGER_COLUMNS[3:]
    ),
}


def test_a_folder_is_replaced_only_when_asked(tmp_path):
    out = tmp_path / "new" / "model"
    Output(out, NAMES).write_folder({"a.txt": "first", "b.txt": "first"})
    with pytest.raises(InputError, match="overwrite"):
        Output(out, NAMES).write_folder({"a.txt": "second"})
    assert (out / "a.txt").read_text() == "first"
    Output(out, NAMES, overwrite=True).write_folder({"a.txt": "second"})
    assert {path.name: path.read_text() for path in out.iterdir()} == {"a.txt": "second"}
    assert list(out.parent.iterdir()) == [out]


def test_an_empty_folder_may_be_the_output(tmp_path):
    Output(tmp_path, NAMES).write_folder({"a.txt": "first"})
    assert (tmp_path / "a.txt").read_text() == "first"


def test_overwrite_never_deletes_a_file_of_the_users(tmp_path):
    (tmp_path / "thesis.docx").touch()
    with pytest.raises(InputError, match=r"thesis\.docx"):
        Output(tmp_path, NAMES, overwrite=True).check()


def test_an_input_is_never_the_output(tmp_path):
    (targets := tmp_path / "targets.csv").touch()
    with pytest.raises(InputError, match="an input of this run"):
        Output(targets, overwrite=True).check([None, targets])


@pytest.mark.parametrize(
    ("name", "names", "cause"),
    [
        ("scores.txt", None, "must end in"),
        ("file/model", NAMES, "not a folder"),
        ("file", NAMES, "is a file"),
    ],
)
def test_an_impossible_output_is_refused_before_the_work(tmp_path, name, names, cause):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=cause):
        Output(tmp_path / name, names).check()


def test_a_failed_write_keeps_the_earlier_output(tmp_path):
    out = tmp_path / "scores.csv"
    Output(out).write_table(pl.DataFrame({"a": [1]}))
    with pytest.raises(pl.exceptions.InvalidOperationError):
        Output(out, overwrite=True).write_table(pl.LazyFrame({"a": ["x"]}).cast(pl.Int8))
    assert list(tmp_path.iterdir()) == [out]
    assert out.read_text() == "a\n1\n"


def test_a_file_managers_litter_does_not_count(tmp_path):
    (tmp_path / ".DS_Store").touch()
    Output(tmp_path, NAMES).write_folder({"a.txt": "first"})
    (tmp_path / "Thumbs.db").touch()
    Output(tmp_path, NAMES, overwrite=True).write_folder({"a.txt": "second"})
    assert (tmp_path / "a.txt").read_text() == "second"


def test_the_current_folder_is_never_replaced(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="current folder"):
        Output(tmp_path, NAMES).check()


@pytest.mark.parametrize("text", [STATEMENT, NEEDS_SETTINGS, ""])
@pytest.mark.parametrize("route", ["in/1.csv", "alias/1.csv", "link.csv", "linked.csv", "far/3.csv"])
def test_a_statement_in_an_input_folder_is_never_replaced_by_any_route(tmp_path, text, route):
    for name in ["in/1.csv", "linked.csv", "far/3.csv"]:
        write(tmp_path / name, text)
    for link, name in {"alias": "in", "link.csv": "in/1.csv", "in/2.csv": "linked.csv", "in/more": "far"}.items():
        (tmp_path / link).symlink_to(tmp_path / name)
    with pytest.raises(InputError, match="an input"):
        Output(tmp_path / route, overwrite=True).check([tmp_path / "in"])


def test_a_folder_of_statements_with_our_names_is_never_replaced(tmp_path):
    write(tmp_path / "7" / "a.txt", STATEMENT)
    with pytest.raises(InputError, match="an input"):
        Output(tmp_path / "7", NAMES, overwrite=True).check([tmp_path])


@pytest.mark.parametrize(
    "text", [STATEMENT, "CaseId,loan date,bad\n1,2024-01-31,0\n", "client_id,as_of,default\n1,2024-01-31,0\n"]
)
def test_what_another_run_could_read_is_never_replaced(tmp_path, text):
    with pytest.raises(InputError, match="could be an input"):
        Output(write(tmp_path / "a.csv", text), overwrite=True).write_table(OURS["scores"])
    assert (tmp_path / "a.csv").read_text() == text


@pytest.mark.parametrize("name", ["model/held_out.csv", "model/model.json", "txscore.toml"])
def test_a_models_files_and_the_settings_are_never_replaced(tmp_path, name):
    for existing in ["model/checksums.json", "model/model.json", name]:
        write(tmp_path / existing, "kept")
    (tmp_path / "scores.csv").symlink_to(tmp_path / name)
    with pytest.raises(InputError, match=r"belongs to a model|must end in"):
        Output(tmp_path / "scores.csv", overwrite=True).check()


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
@pytest.mark.parametrize("kind", OURS)
def test_our_table_among_the_statements_is_passed_over_and_may_be_replaced(tmp_path, kind, suffix):
    write(tmp_path / "1.csv", STATEMENT)
    write_table(OURS[kind], out := tmp_path / f"2{suffix}")
    summary = stored(tmp_path).summary
    assert (summary.files, summary.rows_read, summary.problems) == (1, 1, [])
    assert [out.name in name for name in summary.passed_over] == [True]
    before, output = out.read_bytes(), Output(out, overwrite=True)
    output.check([tmp_path])
    output.write_table(OURS[kind].head(1))
    assert out.read_bytes() != before


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
def test_a_ledger_of_ours_is_read_where_there_is_no_statement(tmp_path, suffix):
    write_table(OURS["ledger"], tmp_path / f"ledger{suffix}")
    write_table(OURS["scores"], tmp_path / f"scores{suffix}")
    assert stored(tmp_path).summary.rows_used == stored(tmp_path / f"ledger{suffix}").summary.rows_used == 2
    with pytest.raises(InputError, match="could be an input"):
        Output(tmp_path / f"ledger{suffix}", overwrite=True).write_table(OURS["scores"])


def test_a_ledger_is_refused_where_it_was_asked_for_beside_a_folder_of_statements(tmp_path):
    statement = write(tmp_path / "in" / "1.csv", STATEMENT)
    write_table(OURS["ledger"], ledger := tmp_path / "ledger.csv")
    assert read([ledger, statement]).height == 1
    assert "Give it alone" in refusal([ledger, statement.parent])


def test_six_plain_columns_are_a_statement_among_the_inputs_and_an_earlier_ledger_elsewhere(tmp_path):
    write(tmp_path / "in" / "1.csv", STATEMENT)
    write_table(OURS["ledger"][:, :6].with_columns(client_id=pl.lit("2")), plain := tmp_path / "in" / "all.csv")
    assert read(plain.parent).height == 3
    with pytest.raises(InputError, match="an input of this run"):
        Output(plain, overwrite=True).check([plain.parent])
    Output(plain, overwrite=True).check([tmp_path / "elsewhere"])
    Output(plain, overwrite=True).write_table(OURS["ledger"])


def test_a_loan_book_is_never_replaced_by_its_targets(tmp_path):
    book = write(tmp_path / "book.csv", "client_id,origination_date,default_date,amount\n1,2024-01-31,,900.00\n")
    with pytest.raises(InputError, match="could be an input"):
        Output(book, overwrite=True).check()


def test_a_page_is_one_file_with_its_own_endings(tmp_path):
    Output(tmp_path / "a.html", suffixes=[".html"]).write_file("é")
    assert (tmp_path / "a.html").read_bytes() == b"\xc3\xa9"

from datetime import date

import pytest

from tests.ingest.helpers import write, write_workbook
from txscore_core.errors import InputError
from txscore_core.outcomes.applications import read_applications, read_vectors
from txscore_core.schema import APPLICATIONS
from txscore_core.settings import InputSettings


def test_the_thesis_targets(tmp_path):
    path = write_workbook(tmp_path / "targets.xls", [["CaseId", "default"], [2, 0], [10, True]])
    applications = read_applications(path, labelled=True)
    assert applications.rows() == [(0, "10", None, 1), (1, "2", None, 0)]
    assert read_applications(path, labelled=False).schema == APPLICATIONS


def test_a_messy_file_with_several_loans_and_extra_columns(tmp_path):
    text = (
        "Loans\n\nCustomer ID;Loan date;Default;Limit;Region;Sex;status\n007;04/05/2024;Yes;1.234;North ;F;B\n\n"
        "007;13/01/2023;no;2,5;north;F;A\n007;13/01/2023;no;2,5;north;F;A\n7;13/01/2023;0;;;1;A\nTotal;;1;1236,5\n"
    )
    found = read_applications(write(tmp_path / "t.csv", text), labelled=True, use=["limit", "Region"], audit=["sex"])
    assert found.columns[3:] == ["default", "use:limit", "use:Region", "audit:sex"]
    assert found.rows() == [
        (0, "007", date(2023, 1, 13), 0, 2.5, "north", "f"),
        (1, "007", date(2024, 5, 4), 1, 1234, "north", "f"),
        (2, "7", date(2023, 1, 13), 0, None, None, "1"),
    ]


def test_the_model_fixes_the_kinds(tmp_path):
    path = write(tmp_path / "t.csv", "id,region,limit\n1,12,\n")
    assert read_applications(path, labelled=False, use={"region": "text", "limit": "number"}).row(0)[3:] == (
        "12",
        None,
    )


def test_columns_in_another_language(tmp_path):
    settings = InputSettings(columns={"client_id": "Kunde"}, targets={"default": "Ausfall"})
    path = write(tmp_path / "t.csv", "Ausfall;Kunde\n1;a\n")
    assert read_applications(path, settings, labelled=True).rows() == [(0, "a", None, 1)]


@pytest.mark.parametrize(
    ("text", "use", "cause"),
    [
        ("client_id,outcome\n1,0\n", [], "found no default column among 'client_id', 'outcome'"),
        ("client_id,default\n", [], "no rows"),
        ("client_id,default\n1,0\n2,1\n1,1\n", [], "rows 2 and 4 give client '1' conflicting labels"),
        ("client_id,default\n1,2\n", [], "row 2, column 'default': '2' is not a label"),
        ("client_id,default\n1,x\n,1\n", [], "2 problems"),
        ("client_id,default,as_of\n1,0,2024-01-05\n2,1,2064-01-05\n", [], "row 3: the loan has an outcome"),
        ("client_id,default,as_of\n1,0,\n", [], "an empty cell is not a date"),
        ("client_id,default,as_of\n1,0,04/05/2024\n", [], "date_format"),
        ("client_id,default\n1,0\n", ["age"], "no column 'age'"),
        ("client_id,default\n1,0\n", ["Default"], "is the label"),
        (
            "client_id,default,age\n1,0,3\n2,0,4\n3,1,old\n",
            ["age"],
            "row 4, column 'age': 'old' is not a number",
        ),
    ],
)
def test_mistakes_name_their_cause(tmp_path, text, use, cause):
    with pytest.raises(InputError, match=cause):
        read_applications(write(tmp_path / "t.csv", text), labelled=True, use=use)


def test_vectors(tmp_path):
    vectors = read_vectors(write(tmp_path / "v.csv", "food;default;fuel\n1,5;1;\n1.000;0;3\n"))
    assert vectors.to_dict(as_series=False) == {"default": [1, 0], "food": [1.5, 1000], "fuel": [0, 3]}
    with pytest.raises(InputError, match="'x' is not a number"):
        read_vectors(write(tmp_path / "v.csv", "id,default,food\na,1,x\n"))


def test_an_audited_column_cannot_be_an_input(tmp_path):
    with pytest.raises(InputError, match="is audited"):
        read_applications(write(tmp_path / "t.csv", "id,sex\n1,f\n"), labelled=False, use=["sex"], audit=["Sex"])


@pytest.mark.parametrize("name", ["Disbursement date", "Observation date", "Cut-off date", "funded_date", "applied_at"])
def test_more_names_for_the_day_that_ends_the_history(tmp_path, name):
    path = write(tmp_path / "targets.csv", f"id,{name},default\n1,2024-01-31,0\n")
    assert read_applications(path, labelled=True)["as_of"].to_list() == [date(2024, 1, 31)]


def test_a_blank_label_is_no_outcome_yet(tmp_path):
    path = write(tmp_path / "t.csv", "id,default\n1,1\n2,\n3, \n4,NA\n5,0\n")
    assert read_applications(path, labelled=True)["default"].to_list() == [1, None, None, None, 0]


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize("day", ["2024-01-31", "31/01/2024 10:15", "20240131", "31 Jan 2024"])
@pytest.mark.parametrize("beside", ["region", "snapshot_date"])
def test_dates_that_cannot_be_placed_stop_the_run_until_the_settings_place_them(tmp_path, labelled, day, beside):
    other = "north" if beside == "region" else "2025-06-30"
    path = write(tmp_path / "t.csv", f"id,Auszahlung,default,{beside}\n1,{day},0,{other}\n2,{day},1,{other}\n")
    with pytest.raises(InputError, match="'Auszahlung' holds dates"):
        read_applications(path, labelled=labelled)
    for chosen, expected in ("Auszahlung", date(2024, 1, 31)), ("", None):
        found = read_applications(path, InputSettings(targets={"as_of": chosen}), labelled=labelled)
        assert found["as_of"].to_list() == [expected] * 2


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("closing_date", "2024-01-31"),
        ("first_payment", "2024-01-31"),
        ("booked", "Jan-2024"),
        ("loan_month", "202401"),
        ("grant_date", "45306"),
        ("created_at", "1705276800"),
    ],
)
def test_the_only_dates_stop_the_run_however_they_are_named_or_written(tmp_path, name, cell):
    with pytest.raises(InputError, match=f"'{name}' holds dates"):
        read_applications(write(tmp_path / "t.csv", f"id,{name}\n1,{cell}\n"), labelled=False)


def test_the_day_of_the_export_does_not_pass_for_the_decision(tmp_path):
    path = write(tmp_path / "t.csv", "id,As of date,funded_date,default\n1,2025-06-30,2024-01-31,1\n")
    with pytest.raises(InputError, match="more than 90 days after 'funded_date'"):
        read_applications(path, labelled=True)
    for found in (
        read_applications(path, labelled=False),  # A loan on the book may be scored as of today.
        read_applications(path, InputSettings(targets={"as_of": "As of date"}), labelled=True),
    ):
        assert found["as_of"].to_list() == [date(2025, 6, 30)]


def test_a_misspelt_date_setting_is_named(tmp_path):
    with pytest.raises(InputError, match="no column 'strat'"):
        path = write(tmp_path / "t.csv", "id,start\n1,2024-01-31\n")
        read_applications(path, InputSettings(targets={"as_of": "strat"}), labelled=False)


def test_amounts_birthdays_and_outcome_dates_are_not_taken_for_the_decision(tmp_path):
    text = "id,default,amount,Date of birth,default_date\n1,1,45000,1990-02-13,2024-01-31\n2,0,38000,1985-07-21,\n"
    assert read_applications(write(tmp_path / "t.csv", text), labelled=True)["as_of"].null_count() == 2


def test_the_earliest_stage_of_a_loan_ends_the_history(tmp_path):
    path = write(tmp_path / "t.csv", "id,funded_date,applied_at,reviewed\n1,2024-02-09,2024-01-31,2024-03-01\n")
    assert read_applications(path, labelled=False)["as_of"].to_list() == [date(2024, 1, 31)]


def test_figures_of_the_book_are_read_beside_the_inputs(tmp_path):
    path = write(tmp_path / "t.csv", "id,default,LGD,score,default_definition\n1,0,45%,710,late\n2,1,0.6,,late\n")
    found = read_applications(path, labelled=True, numbers={"incumbent": "score"})
    assert found.select("book:loss_given_default", "book:incumbent", "book:definition").rows() == [
        (0.45, 710, "late"),
        (0.6, None, "late"),
    ]

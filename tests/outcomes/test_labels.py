import random
from datetime import date, timedelta

import polars as pl
import pytest
from dateutil.relativedelta import relativedelta

from tests.ingest.helpers import write, write_workbook
from txscore_core.errors import InputError
from txscore_core.outcomes.applications import read_applications
from txscore_core.outcomes.targets import label_book
from txscore_core.settings import InputSettings
from txscore_core.tables import write_table

AS_AT = date(2024, 6, 30)
HEADER = "client_id,origination_date,default_date\n"
MONTHLY = "client_id,origination_date,month,days_past_due\n"


def loans(count=300):
    """Each loan's client, its start, and the month on book in which it reaches 90 days past due, if it does."""
    draw = random.Random(0)
    starts = [date(2022, 1, 1) + timedelta(draw.randrange(900)) for _ in range(count)]
    return [(f"{n:04}", start, draw.choice([None, None, draw.randint(3, 20)])) for n, start in enumerate(starts)]


def expected(months):
    def label(start, failing):
        return None if start + relativedelta(months=months) > AS_AT else int(bool(failing) and failing <= months)

    return {client: label(start, failing) for client, start, failing in loans()}


def labels(path, **options):
    return dict(label_book(path, **options).table["client_id", "default"].rows())


@pytest.mark.parametrize("months", [6, 12])
@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_a_row_per_loan(tmp_path, months, suffix):
    days = [(client, start, failing and start + relativedelta(months=failing)) for client, start, failing in loans()]
    rows = [(client, start, day if day and day <= AS_AT else None) for client, start, day in days]
    book = pl.DataFrame(rows, ["Customer ID", "Funded date", "Default date"], orient="row")
    write_table(book, path := tmp_path / f"book{suffix}")
    assert labels(path, as_at=AS_AT, months=months) == expected(months)


@pytest.mark.parametrize(
    "form", ["%Y-%m", "%Y%m", "%m/%Y", "%b-%y", "%B %Y", "%Y-%m-%d", "%Y-%m-01", "%m/%y", "%Y-%b", "%b%Y", "on book"]
)
def test_a_row_per_loan_and_month_in_any_order(tmp_path, form):
    rows = []
    for client, start, failing in loans():
        for age in range(30):
            if (month := start + relativedelta(months=age, day=31)) <= AS_AT:
                late = 90 - 30 * (failing - age) if failing and failing - 3 < age <= failing else 0  # It then cures.
                rows.append(f"{client},{start},{age if form == 'on book' else month.strftime(form)},{late}\n")
    random.Random(0).shuffle(rows)
    path = write(tmp_path / "book.csv", "client_id,origination_date,month,days_past_due\n" + "".join(rows))
    assert labels(path, as_at=AS_AT) == expected(12)
    if form == "%Y-%m":
        assert labels(path) == expected(12)
        assert labels(path, as_at=date(2026, 1, 1)) == expected(12)  # The later months were never reported.
        assert labels(path, months=11, days_past_due=60).items() >= {
            (client, label) for client, label in expected(12).items() if label is not None
        }


def test_the_window_holds_its_last_day_and_a_young_failure_has_no_label(tmp_path):
    rows = "a,2023-01-15,2024-01-15\nb,2023-01-15,2024-01-16\nc,2023-06-30,\nd,2023-07-01,2023-12-01\ne,2024-06-30,\n"
    targets = label_book(write(tmp_path / "book.csv", HEADER + rows))
    assert targets.table["default"].to_list() == [1, 0, 0, None, None]
    assert "within 12 months of origination, as at 2024-06-30" in targets.lines()[0]
    assert "3 have an outcome, of which 1 defaulted (33.3%). 2 are too young" in targets.lines()[1]


def test_the_targets_can_be_read_for_training_with_two_loans_on_one_day(tmp_path):
    rows = "a,2022-01-15,2022-09-15,-5\na,2022-01-15,,7\na,2022-03-01,,9\nb,2024-01-15,,1\n"
    targets = label_book(write(tmp_path / "book.csv", HEADER.replace("\n", ",x\n") + rows))
    write_table(targets.table, tmp_path / "targets.csv")
    found = read_applications(tmp_path / "targets.csv", labelled=True, use=["x"])
    assert found["default", "use:x"].rows() == [(1, -5), (1, 7), (0, 9), (None, 1)]
    assert found["book:definition"][0] == str(targets.definition)


def test_only_what_was_known_at_origination_is_kept(tmp_path):
    names = "client_id origination_date default_date loan_id loan_amount marital_status prior_defaults lgd"
    later = "status current_balance reviewed bucket fees_due_x"
    rows = [[*names.split(), *later.split()]]
    for n in range(60):
        failed = n % 3 == 0
        known = [n, date(2022, 1, 1 + n % 20), date(2022, 9, 1) if failed else None, f"0{n}", 100 * n, "ab"[n % 2]]
        rows.append([*known, n % 2, "45%", "open", n, date(2023, 1, 1), "xy"[failed], n + 1 if failed else 0])
    path = write_workbook(tmp_path / "book.xlsx", rows)
    targets = label_book(path, as_at=AS_AT)
    assert targets.table.columns[3:-1] == names.split()[3:]
    assert targets.table.filter(client_id="7").row(0)[3:-1] == ("07", 700, "b", 1, "45%")
    assert targets.left_out == later.split()
    assert "status" in label_book(path, InputSettings(book={"keep": ["Status"]}), as_at=AS_AT).table.columns


def test_a_column_that_changes_during_a_loan_is_left_out_and_vanished_arrears_are_counted(tmp_path):
    rows = [f"a,2022-01-10,2022-{month:02},{30 * (month - 2)},{900 - month},900\n" for month in (2, 3, 4)]
    text = "client_id,origination_date,month,dpd,owed,lent\n" + "".join(rows) + "b,2023-05-10,2023-05,0,5,5\n"
    targets = label_book(write(tmp_path / "book.csv", text))
    assert (targets.table["lent"].to_list(), targets.left_out, targets.ended_in_arrears) == ([900, 5], ["owed"], 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("client_id,origination_date\n1,2022-01-31\n", "no default_date column"),
        ("client_id,origination_date,days_past_due\n1,2022-01-31,0\n", "but no month"),
        ("client_id,origination_date,report_date,dpd\n1,2022-01-31,2024-06-30,700\n", "but only one month"),
        (MONTHLY + "1,2020-01-31,2024-05,0\n1,2020-01-31,2024-06,0\n", "no matured loan's first months"),
        ("bad," + HEADER + "0,1,2022-01-31,\n1,2,2022-01-31,\n", "row 3: 'bad' says that the loan defaulted"),
        ("Status," + HEADER + "Written off,1,2022-01-31,\n", "'Status' says that the loan defaulted"),
        (HEADER + "1,2022-01-31,2021-12-31\n", "row 2: the default date 2021-12-31 is before"),
        (HEADER + "1,2022-01-31,yes\n", "'yes' is not a date"),
        (HEADER + "1,,\n", "an empty cell is not a date"),
        (HEADER + "1,04/05/2022,\n", "date_format"),
        (HEADER + "1,2024-01-31,\n2,2024-03-31,\n", "none has an outcome"),
        (HEADER + "1,2022-01-31,\n2,2064-03-31,\n", "row 3: the origination date 2064-03-31 lies long after"),
    ],
)
def test_mistakes_name_their_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        label_book(write(tmp_path / "book.csv", text))


def test_loans_made_before_the_reports_begin_have_no_outcome(tmp_path):
    starts = {"old": "2021-01-15", "partly": "2022-06-15", "new": "2022-12-15"}
    months = [date(2023, 1, 1) + relativedelta(months=n) for n in range(15)]
    rows = [f"{name},{start},{month:%Y-%m},\n" for name, start in starts.items() for month in months]
    targets = label_book(write(tmp_path / "book.csv", MONTHLY + "".join(rows)))
    assert targets.table["client_id", "default"].rows() == [("old", None), ("partly", None), ("new", 0)]
    assert "0 are too young" in targets.lines()[1]
    assert targets.lines()[2].startswith("2 loans have no outcome because")


def test_a_year_column_makes_months_calendar_months_and_arrears_may_come_in_bands(tmp_path):
    bands = {("a", 2023, 11): "90+", ("b", 2023, 11): "60-89", ("b", 2024, 2): "90 - 119 days"}
    rows = [
        f"{name},2023-01-15,{year},{month},{bands.get((name, year, month), 'Current')}\n"
        for name in "ab"
        for year in (2023, 2024)
        for month in range(1, 13)
    ]
    path = write(tmp_path / "book.csv", "client_id,origination_date,year,month,dpd\n" + "".join(rows))
    assert labels(path) == {"a": 1, "b": 0}


def test_a_write_off_is_a_default_and_a_placeholder_is_none(tmp_path):
    rows = "a,Jan-2022,9999-12-31,2022-09-01\nb,Jan-2022,1900-01-01,0\nc,Feb-2022,2022-05-01,2023-09-01\n"
    path = write(tmp_path / "book.csv", HEADER.replace("\n", ",write_off_date\n") + rows)
    assert labels(path, as_at=AS_AT) == {"a": 1, "b": 0, "c": 1}


def test_a_list_of_loans_on_one_day_goes_by_its_default_dates_as_at_that_day(tmp_path):
    rows = "a,2022-01-15,,2024-06-30,0\nb,2022-01-15,2022-06-01,2024-06-30,800\n"
    targets = label_book(write(tmp_path / "book.csv", HEADER.replace("\n", ",as_at,dpd\n") + rows))
    assert targets.table["default"].to_list() == [0, 1]
    assert (targets.definition.days_past_due, targets.definition.as_at) == (None, AS_AT)


def test_a_day_that_has_not_come_matures_no_loan(tmp_path):
    path = write(tmp_path / "book.csv", HEADER + f"a,2022-01-15,\nb,{date.today() - timedelta(30)},\n")
    assert labels(path, as_at=date.today() + timedelta(900)) == {"a": 0, "b": None}

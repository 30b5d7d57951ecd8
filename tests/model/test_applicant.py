"""One applicant's figures and page, from a statement whose answers can be worked out by hand."""

import json
from datetime import date
from itertools import accumulate
from pathlib import Path

import polars as pl
import pytest

import txscore_flows
from tests.model.helpers import trained
from txscore_core.errors import InputError
from txscore_core.models import ScoringModel
from txscore_core.outputs import Output
from txscore_core.reports.applicant import render_applicant
from txscore_core.settings import PolicySettings, Settings

MONTHLY = [
    (1, "HALDEN & ROWE SALARY", 2400),
    (2, "OAKFIELD LETTINGS RENT", -900),
    (3, "ST MARYS CHURCH TITHE", -120),
    (4, "DWP PIP DISABILITY BENEFIT", 200),
    (9, "CITY ONCOLOGY CLINIC", -60),
]
ONCE = [
    (date(2024, 3, 15), "BET365 <script>alert(1)</script>", -50),
    (date(2024, 5, 20), "LOWELL DEBT COLLECTION", -75),
    (date(2024, 7, 12), "BET365", -999),  # After the application.
]
ROWS = sorted([(date(2024, month, day), text, amount) for month in range(1, 8) for day, text, amount in MONTHLY] + ONCE)
RULE = {"input": "instalment", "above": "monthly_disposable", "reason": "Unaffordable"}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    Output(folder := tmp_path_factory.mktemp("saved") / "model", names=()).write_folder(trained().contents())
    return folder


@pytest.fixture
def files(tmp_path):
    statement = pl.DataFrame(ROWS, ["date", "description", "amount"], orient="row")
    statement.with_columns(balance=pl.col("amount").cum_sum() + 100).write_csv(tmp_path / "007.csv")
    (tmp_path / "applications.csv").write_text("client_id,as_of,Instalment\n007,2024-03-01,1\n007,2024-07-01,2500\n")
    return tmp_path / "007.csv", tmp_path / "applications.csv"


def explained(files, model, name="out.json", client="007"):
    settings, out = Settings(policy={"approve_below": 1, "rules": [RULE]}), files[0].with_name(name)
    return txscore_flows.explain(files[0], model, out, client, files[1], settings=settings, record=False)


def test_the_figures_are_those_of_the_latest_applications_past(files, model):
    found = json.loads(explained(files, model).out.read_text())
    assert (found["client_id"], found["as_of"], found["instalment"]) == ("007", "2024-07-01", 2500)
    assert found["monthly_income"] == pytest.approx(2600, rel=0.02)
    assert found["monthly_left_after_instalment"] == pytest.approx(found["monthly_disposable"] - 2500)
    for parts, whole in ("income_sources", "monthly_income"), ("commitments", "monthly_commitments"):
        assert sum(each["monthly"] for each in found[parts]) == pytest.approx(found[whole], abs=0.05)
    assert "HALDEN" in found["income_sources"][0]["name"] and "OAKFIELD" in found["commitments"][0]["name"]
    assert [month["left"] for month in found["months"]] == [1520, 1520, 1470, 1520, 1445, 1520]
    past = [row for row in ROWS if row[0] < date(2024, 7, 1)]
    assert [day["balance"] for day in found["balances"]] == list(accumulate((row[2] for row in past), initial=100))[1:]
    assert [(each["date"], each["event"], each["amount"]) for each in found["risk_events"]] == [
        ("2024-05-20", "Payment to a debt collector", 75),
        ("2024-03-15", "Gambling", 50),
    ]
    assert found["statements"]["reconciled"] is True


def test_the_command_the_scores_and_python_agree(files, model):
    found = json.loads(explained(files, model).out.read_text())
    deciding = trained().with_policy(PolicySettings(approve_below=1, rules=[RULE]))
    ledger, applications = deciding.read_ledger(files[0]), deciding.read_applications(files[1])
    assert deciding.explain(ledger, applications, client_id="007") == found
    score = json.loads(deciding.score(ledger, applications).tail(1).write_ndjson())
    assert dict(list(found.items())[: len(score)]) == score
    assert (score["decision"], score["reason_wording_1"], score["reason_2"]) == ("decline", "Unaffordable", None)
    assert deciding.model_id == trained().model_id


def test_the_page_names_nothing_sensitive_and_fits_a_phone_and_a_printer(files, model, off_the_page):
    page = explained(files, model, "out.html").out.read_text()
    for text in page, explained(files, model).out.read_text():
        assert not [
            word for word in ("CHURCH", "MARYS", "ONCOLOGY", "PIP", "DISAB", "SENSITIVE") if word in text.upper()
        ]
    assert "Decline" in page and "Unaffordable" in page and "2024-05-20" in page and "<script" not in page
    assert off_the_page(page) == []


@pytest.mark.parametrize(
    ("edit", "attention", "said"),
    [
        (lambda lines: [line for line in lines if "OAKFIELD" not in line or "-03-" not in line], "Unreconciled", "row"),
        (lambda lines: [*lines, "2024-07-30,SHOP,twelve,5"], "Unreadable", "twelve"),
        (lambda lines: [lines[0], *lines[-6:]], "No data", "No transaction"),
    ],
)
def test_an_applicant_without_a_sound_score_gets_a_page_that_says_why(files, model, edit, attention, said):
    files[0].write_text("\n".join(edit(files[0].read_text().splitlines())))
    outcome = explained(files, model, "out.html")
    verdict = outcome.out.read_text().partition('id="verdict"')[2].partition("</section>")[0]
    assert outcome.attention == attention and "Refer · No score" in verdict and said in verdict


def test_a_payment_that_went_wrong_does_not_name_a_sensitive_payee():
    wrong = ["RETURNED DD CITY ONCOLOGY CLINIC", "RETURNED DD OAKFIELD LETTINGS RENT"]
    rows = sorted([*ROWS, (date(2024, 6, 10), wrong[0], 60), (date(2024, 6, 11), wrong[1], 900)])
    ledger = pl.DataFrame(rows, ["date", "description", "amount"], orient="row").with_columns(client_id=pl.lit("a"))
    found = trained().explain(ledger, client_id="a")
    returned = [each["payee"] for each in found["risk_events"] if each["event"] == "Returned item"]
    assert returned == [found["commitments"][0]["name"], None]


def test_the_page_of_a_model_that_reads_no_descriptions_still_shows_what_they_say(files):
    old = ScoringModel.load(Path(__file__).parent / "released" / "format-1")
    ledger, applications = old.read_ledger(files[0]), old.read_applications(files[1])
    found, today = (model.explain(ledger, applications, client_id="007") for model in (old, trained()))
    assert found["pd"] == old.score(ledger, applications)["pd"][-1]
    for name in "monthly_commitments", "commitments", "risk_events":
        assert found[name] and found[name] == today[name]


def test_a_month_in_which_the_statements_stop_is_not_whole_and_the_page_says_that_they_stop():
    days = pl.date_range(date(2024, 1, 1), date(2024, 3, 12), eager=True)
    ledger = pl.DataFrame({"client_id": "a", "date": days, "amount": -10.0})
    found = trained().explain(ledger, pl.DataFrame({"client_id": ["a"], "as_of": date(2024, 5, 1)}), client_id="a")
    assert [(month["month"], month["left"]) for month in found["months"]] == [("2024-01", -310), ("2024-02", -290)]
    assert "50 days before the application" in render_applicant(found)


def test_a_bare_frame_has_a_page_that_claims_no_check():
    ledger = pl.DataFrame({"client_id": "a", "date": [date(2024, 1, 5), date(2024, 1, 9)], "amount": [50.0, -20.0]})
    found = trained().explain(ledger, client_id="a")
    assert (found["statements"]["reconciled"], found["balances"], found["months"]) == (None, [], [])
    assert "Unchecked" in render_applicant(found)


def test_a_mistyped_instalment_that_a_rule_needs_is_pointed_out(files, model):
    files[1].write_text("client_id,as_of,Monthly payment\n007,2024-07-01,2500\n8,2024-07-01,tbc\n")
    with pytest.raises(InputError, match="row 3, column 'Monthly payment'"):
        explained(files, model)


def test_mistakes_are_named(files, model):
    with pytest.raises(InputError, match="No application is from the client '7'"):
        explained(files, model, client="7")
    with pytest.raises(InputError, match="must end in"):
        explained(files, model, "out.csv")
    misspelt = trained().with_policy(PolicySettings(approve_below=1, rules=[RULE | {"input": "montly_income"}]))
    for applications in None, files[1]:
        with pytest.raises(InputError, match="'montly_income'"):
            misspelt.score_files(files[0], applications)

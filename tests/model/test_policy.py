import polars as pl
import pytest
from pydantic import ValidationError

from txscore_core.model.policy import decide
from txscore_core.settings import PolicySettings

RULES = [
    {"input": "instalment", "above": "income", "times": 0.3, "reason": "Costly", "decision": "refer"},
    {"input": "income", "at_most": 0, "reason": "No income", "code": "R1"},
]
POLICY = PolicySettings(approve_below=0.05, decline_from=0.1, rules=RULES)


def decided(status="ok", pd=0.01, income=2_000.0, instalment=100.0, policy=POLICY):
    reasons = {f"reason_{part}{rank}": None for rank in "1234" for part in ("", "code_", "wording_")}
    row = {
        "status": status,
        "pd": pd,
        **reasons,
        "reason_1": "9%",
        "reason_wording_1": "Gambling",
        "reason_code_1": "gambling",
    }
    scores = pl.DataFrame([row], schema_overrides={"pd": pl.Float64, **dict.fromkeys(reasons, pl.String)})
    found = decide(scores, pl.DataFrame({"income": [income], "instalment": [instalment]}), policy).row(0, named=True)
    codes, words = ([found[f"{prefix}{rank}"] for rank in "1234"] for prefix in ("reason_code_", "reason_wording_"))
    assert [code is None for code in codes] == [word is None for word in words]
    return found["decision"], *filter(None, codes)


@pytest.mark.parametrize(
    ("applicant", "expected"),
    [
        ({"pd": 0.0499}, ("approve", "gambling")),
        ({"pd": 0.05}, ("refer", "gambling")),
        ({"pd": 0.1}, ("decline", "gambling")),
        ({"instalment": 600.0}, ("approve", "gambling")),
        ({"instalment": 600.01}, ("refer", "policy_instalment", "gambling")),
        ({"instalment": 600.01, "pd": 0.2}, ("decline", "gambling")),
        ({"income": 0.0}, ("decline", "R1")),
        ({"income": 0.0, "pd": 0.2}, ("decline", "R1", "gambling")),
        ({"instalment": None}, ("refer", "policy_unchecked", "gambling")),
        ({"instalment": float("nan"), "pd": 0.2}, ("decline", "gambling")),
        ({"status": "thin"}, ("refer", "gambling")),
        ({"status": "thin", "pd": 0.9, "income": 0.0}, ("refer", "gambling")),
        *(
            ({"status": status, "pd": None, "income": None}, ("refer", "gambling"))
            for status in ("no_data", "unreconciled")
        ),
    ],
)
def test_decisions_and_their_reasons(applicant, expected):
    assert decided(**applicant) == expected


@pytest.mark.parametrize("cut_off", ["approve_below", "decline_from"])
def test_one_cut_off_leaves_no_band(cut_off):
    policy = PolicySettings(**{cut_off: 0.1})
    assert [decided(pd=pd, policy=policy)[0] for pd in (0.099, 0.1)] == ["approve", "decline"]


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        ({"approve_below": 0.2, "decline_from": 0.1}, "must not exceed"),
        ({"approve_below": 5}, "less than or equal to 1"),
        ({"rules": RULES}, "need a cut-off"),
        ({"approve_below": 0.1, "rules": [{"input": "income", "reason": "Low"}]}, "needs a limit"),
    ],
)
def test_a_policy_that_cannot_be_meant_is_refused(policy, cause):
    with pytest.raises(ValidationError, match=cause):
        PolicySettings(**policy)


def test_a_rule_that_could_never_apply_is_refused():
    rule = {"input": "age", "reason": "Outside the ages that we lend to"}
    with pytest.raises(ValueError, match="a rule for each end"):
        PolicySettings(approve_below=1, rules=[rule | {"below": 18, "above": 75}])
    assert PolicySettings(approve_below=1, rules=[rule | {"at_least": 18, "at_most": 18}]).inputs == ["age"]

import polars as pl
import pytest

from txscore_core.evaluation.fairness import audit
from txscore_core.evaluation.validation_record import Cutoff

CUTOFF = Cutoff(pd=0.2, approval_rate=0.5, bad_rate=0.1, defaults_declined=0.5, repaid_declined=0.5)


def groups_of(values, pd=0.1, default=0):
    rows = pl.DataFrame({"audit:x": values}, schema={"audit:x": pl.String}).with_columns(
        client_id=pl.int_range(pl.len()).cast(pl.String), fold=0, pd=pd, default=default
    )
    return {group.name: group for group in audit(rows, "audit:x", CUTOFF).groups}


def test_groups_worked_by_hand():
    groups = groups_of(
        ["f"] * 40 + ["m"] * 40 + [None] * 2,
        pd=pl.Series([0.1] * 32 + [0.3] * 8 + [0.2] * 16 + [0.3] * 24 + [0.1] * 2),
        default=pl.Series([0] * 36 + [1] * 4 + [0] * 42),
    )
    assert {name: group.approval_rate.value for name, group in groups.items()} == {
        "f": 0.8,
        "m": 0.4,
        "(blank)": 1,
    }
    assert [group.approval_ratio for group in groups.values()] == [1, 0.5, None]
    assert groups["f"].repaid_approval_rate == pytest.approx(32 / 36)
    assert groups["f"].auc.value == pytest.approx(34 / 36)
    assert groups["m"].auc is None


def test_many_numbers_become_bands():
    groups = groups_of([*map(str, range(5, 105)), None])
    assert list(groups) == ["5 to 24", "25 to 44", "45 to 64", "65 to 84", "85 to 104", "(blank)"]


def test_rare_values_are_pooled():
    groups = groups_of(["zoo"] * 5 + [f"town {number}" for number in range(100)])
    assert len(groups) == 13
    assert (groups["zoo"].applications, groups["(all others)"].applications) == (5, 89)


def test_an_empty_column_is_one_group():
    assert list(groups_of([None] * 3)) == ["(blank)"]

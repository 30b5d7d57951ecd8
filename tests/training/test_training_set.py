from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from tests.model.helpers import portfolio, training_set
from txscore_core.errors import InputError, worded
from txscore_core.training.summary import OUT_OF_TIME, Split

LEDGER, APPLICATIONS = portfolio()
NUMBER, CLIENT = pl.col("application"), pl.col("client_id")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"default": 0}, "one class only: every `default` is 0"),
        ({"default": 1}, "one class only: every `default` is 1"),
        (
            {"default": (NUMBER < 5).cast(pl.Int8)},
            "Too few defaulters: 3 folds need at least 6, and there are 5",
        ),
        ({"default": (NUMBER >= 2).cast(pl.Int8)}, "Too few non-defaulters"),
        ({"default": NUMBER % 3}, "0 or 1"),
        ({"client_id": "00" + CLIENT}, "No client id in the targets matches .*'001'"),
        (
            {"client_id": pl.when(NUMBER < 20).then(CLIENT).otherwise("x" + CLIENT)},
            "480 have ids that match no file",
        ),
        ({"as_of": date(1990, 1, 1)}, "dated before its `as_of`"),
    ],
)
def test_data_that_cannot_train_a_model_is_refused_with_the_cause(change, message):
    with pytest.raises(InputError, match=message):
        training_set(LEDGER, APPLICATIONS.with_columns(**change))


def test_every_application_is_accounted_for():
    ledger = LEDGER.filter(~CLIENT.is_in(["1", "2", "3"]))
    applications = APPLICATIONS.with_columns(as_of=pl.when(CLIENT == "4").then(date(1990, 1, 1)).otherwise("as_of"))
    training = training_set(ledger, applications, ["3"])
    assert training.summary.lines()[0].startswith("Modelled 496 of 500 applications")
    assert [*map(worded, training.summary.lines()[1:])] == [
        "Left out 2 whose client is in no file (such as 1, 2).",
        "Left out 1 with no transaction before their date.",
        "Left out 1 whose files could not be read.",
    ]


def test_no_split_has_a_client_on_both_sides_and_the_folds_test_everyone_once():
    ledger, once = portfolio(900)
    twice = pl.concat([once, once.with_columns(pl.col("as_of") - timedelta(9))]).drop("application")
    training = training_set(ledger, twice)
    assert list(map(str, training.summary.test_splits)) == ["fold-1", "fold-2", "fold-3", "out-of-time"]
    rows = training.table.rows
    for split in training.summary.test_splits:
        train, test = rows[training.training_rows(split)["row"]], rows[training.test_rows(split)]
        assert not set(train["client_id"]) & set(test["client_id"])
        assert split != OUT_OF_TIME or train["as_of"].max() < test["as_of"].min()
    tested = np.concatenate([training.test_rows(Split("fold", n)) for n in range(3)])
    assert sorted(tested) == list(range(1_800))


def test_inferred_dates_allow_no_out_of_time_test():
    ledger, applications = portfolio(900)
    summary = training_set(ledger, applications.drop("as_of")).summary
    assert summary.as_of_inferred
    assert OUT_OF_TIME not in summary.test_splits

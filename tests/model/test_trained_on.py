from datetime import date

import polars as pl

from txscore_core.model.trained_on import training_loans, was_trained_on
from txscore_core.store import as_bytes

TRAINING = pl.DataFrame({"client_id": ["ann-smith", "007"], "as_of": [date(2024, 3, 1)] * 2})
LOANS = pl.DataFrame(
    [
        ("ann-smith", date(2024, 3, 1), False),
        ("ann-smith", date(2024, 3, 6), False),  # The day of the payout.
        ("ann-smith", date(2024, 9, 1), False),  # Her next loan.
        ("7", date(2024, 3, 1), False),
        ("007", date(2025, 1, 1), True),
        ("bob", None, True),
    ],
    ["client_id", "as_of", "as_of_inferred"],
    orient="row",
)


def test_a_loan_is_known_by_its_client_and_its_date_where_both_sides_have_one():
    dated, undated = (training_loans(TRAINING, "model", dated=dated) for dated in (True, False))
    assert was_trained_on(LOANS, dated, "model").to_list() == [True, True, False, False, True, False]
    assert was_trained_on(LOANS, undated, "model").to_list() == [True, True, True, False, True, False]


def test_the_file_names_nobody_and_matches_no_other_models():
    ours, theirs = (training_loans(TRAINING, model, dated=True) for model in ("ours", "theirs"))
    assert b"ann-smith" not in as_bytes(ours)
    assert ours.join(theirs, "client").is_empty()

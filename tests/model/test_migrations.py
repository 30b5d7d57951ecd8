"""Model folders that a release saved, from synthetic data. Add one for each released format; never save one again."""

from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from txscore_core.errors import InputError
from txscore_core.ingest import read_ledger
from txscore_core.models import ScoringModel
from txscore_core.store import write_contents

RELEASED = Path(__file__).parent / "released"


@pytest.mark.parametrize("name", ["format-1"])
def test_a_released_model_keeps_its_scores_and_its_id_also_when_saved_again(name, tmp_path):
    write_contents(tmp_path, ScoringModel.load(RELEASED / name).contents())
    for folder in (RELEASED / name, tmp_path):
        scores = ScoringModel.load(folder).score_files(RELEASED / "transactions.csv")
        expected = pl.read_csv(RELEASED / f"{name}.csv").drop(pl.selectors.starts_with("reason"))
        assert_frame_equal(
            scores[expected.columns],
            expected.with_columns(pl.col("as_of").str.to_date()).cast(scores[expected.columns].schema),
            rel_tol=1e-12,
        )
        assert scores["reason_code_1"].is_not_null().any()


def test_a_format_1_model_books_unknown_statuses_and_leaves_fees_out_as_its_release_did(tmp_path):
    (path := tmp_path / "101.csv").write_text(
        "date,amount,fee,status\n"
        "2025-03-03,900.00,0.00,completed\n"
        "2025-03-04,-300.00,6.00,in review\n"
        "2025-03-05,-40.00,0.00,pending\n"
        "2025-03-06,-12.50,1.00,completed\n"
    )
    assert ScoringModel.load(RELEASED / "format-1").read_ledger(path)["amount"].to_list() == [900, -300, -12.5]
    with pytest.raises(InputError, match="unknown status"):
        read_ledger(path)

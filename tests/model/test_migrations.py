"""Model folders that a release saved, from synthetic data. Add one for each released format; never save one again."""

from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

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

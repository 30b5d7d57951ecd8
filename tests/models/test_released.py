"""Model folders that a release saved, from synthetic data. Add one for each new format; never save one again."""

from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from txscore_core.model.folder import FORMAT_VERSION
from txscore_core.models import ScoringModel

RELEASED = Path(__file__).parent / "released"


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_released_model_still_gives_its_scores(version):
    scores = ScoringModel.load(RELEASED / f"format-{version}").score_files(RELEASED / "transactions.csv")
    expected = pl.read_csv(RELEASED / f"format-{version}.csv", schema=scores.schema)
    assert_frame_equal(scores, expected, rel_tol=1e-6)

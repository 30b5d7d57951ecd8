import random

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from txscore_core.ingest.values.amounts import parse_numbers


@pytest.mark.parametrize(
    "odd", ["7", "=1.e5", "1,5E3", "2e\u22122", "\uff11\uff12,50", "1\0002,50", "0,12345678901234567", "2\u00b2"]
)
def test_a_long_column_reads_as_its_cells_do_in_short_ones(odd):
    """With any `odd` cell but the first, the column cannot be read by its shapes."""
    draw = random.Random(0)

    def written():
        body = "".join(draw.choices("0000123456789" * 2 + "..,,' ", k=draw.randint(1, 9)))
        grouped = f"{draw.uniform(0, 10 ** draw.randint(0, 13)):,.{draw.choice([0, 1, 2])}f}"
        body = draw.choice([body, grouped, grouped.translate(str.maketrans(",.", ".,")), "n/a", "0,00"])
        return draw.choice(
            ["{}", "-{}", "({})", "\u00a3{}", "{} \u20ac", "{} DR", "{}-", "={}", "\u2212{} kr."]
        ).format(body)

    cells = pl.Series([*(written() for _ in range(4_000)), odd])
    short = pl.concat(
        (parse_numbers(part) for part in cells.to_frame().iter_slices(500) for part in part), how="diagonal"
    )
    assert_frame_equal(parse_numbers(cells), short, check_exact=True)
    assert short["other"].count() > 50


def test_amounts_of_one_shape_keep_their_exact_values():
    texts = [f"{cents // 100},{cents % 100}" for cents in range(11_111, 19_999) if "0" not in str(cents)]
    assert parse_numbers(pl.Series(texts))["value"].to_list() == [float(text.replace(",", ".")) for text in texts]

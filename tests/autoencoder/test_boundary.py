import pytest

from txscore_core.autoencoder.boundary import Window


@pytest.mark.parametrize(
    ("count", "shares", "margin", "expected"),
    [
        (1000, (0.2, 0.8), 0.05, (200, 800, 50)),
        (100, (0.07, 0.29), 0, (7, 29, 1)),  # 0.07 * 100 and 0.29 * 100 are not whole in floating point
        (100, (0.5, 0.98), 0.05, (50, 98, 2)),
        (11, (0.5, 0.5), 0.05, (6, 6, 1)),
        (3, (0, 1), 0.25, (2, 2, 1)),
    ],
)
def test_the_window_leaves_a_margin_on_both_sides(count, shares, margin, expected):
    assert Window.of(count, *shares, margin) == (count, *expected, count)

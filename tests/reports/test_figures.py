import base64
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from xml.etree import ElementTree

import matplotlib
import pytest

from txscore_core.evaluation.records import Interval, Outcomes
from txscore_core.reports import figures
from txscore_core.reports.default_rates import calibration_chart


def texts_in(chart):
    svg = ElementTree.fromstring(base64.b64decode(chart.uri.partition(",")[2]))
    return [element.text for element in svg.iterfind(".//{*}text")]


@pytest.mark.filterwarnings("ignore:Glyph")
def test_users_text_stays_text():
    names = ["$x$", r"$\oops{$", "<b>&amp;", "bell\x07", "給与"]
    chart = figures.draw(lambda axes: axes.barh([figures.label(name) for name in names], 1), "")
    assert {"$x$", r"$\oops{$", "<b>&amp;", "bell ", "給与"} <= set(texts_in(chart))


def test_long_labels_are_cut():
    assert figures.label("abcdefgh", 5) == "abcd\N{HORIZONTAL ELLIPSIS}"


def test_log_scales_have_plain_labels():
    chart = figures.draw(lambda axes: axes.semilogy([0.01, 100]), "")
    assert {"0.01", "100"} <= set(texts_in(chart))


def test_threads_draw_the_same_charts_and_leave_the_global_style_alone():
    def chart(number):
        return figures.draw(lambda axes: axes.plot([0, number % 2]), "", raster=number % 2 == 1).uri

    expected = [chart(0), chart(1)] * 2
    with matplotlib.rc_context({"lines.linestyle": ":"}), ThreadPoolExecutor(4) as pool:
        assert list(pool.map(chart, range(4))) == expected
        assert matplotlib.rcParams["text.parse_math"]


@pytest.mark.parametrize("top", [0.02, 0.05, 0.2, 0.55, 1])
def test_the_calibration_charts_ticks_keep_apart(top):
    rate = Interval(value=top / 2, low=0, high=top)
    band = Outcomes(name="A", applications=9, defaults=1, mean_pd=top / 2, default_rate=rate, p_value=1)
    figure = calibration_chart([band], "").figure
    figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in figure.axes[0].get_xticklabels()]
    assert len(boxes) >= 4
    assert min(right.x0 - left.x1 for left, right in pairwise(boxes)) > 4

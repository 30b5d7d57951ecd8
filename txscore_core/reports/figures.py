"""Charts in the house style, as `data:` URIs that a page or a Prefect artifact can hold."""

import base64
import io
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib.style
from cycler import cycler
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import LogFormatter, MaxNLocator, NullFormatter

from txscore_core.reports.tables import markdown_text

BLUE, ORANGE, GREEN, RED, GREY = "#1f5fa8", "#d9822b", "#2a8562", "#b9382f", "#8a94a3"
_INK, _RULE = "#3d4857", "#e4e8ee"
_STYLE = {
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.labelcolor": _INK,
    "axes.prop_cycle": cycler(color=[BLUE, ORANGE, GREEN, RED, "#7a5aa6", GREY]),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titley": 1.0,  # Otherwise every tick is measured again, to see whether the title is clear of them.
    "font.sans-serif": ["Arial", "Liberation Sans", "Helvetica", "DejaVu Sans"],
    "font.size": 9,
    "grid.color": _RULE,
    "legend.frameon": False,
    "lines.linewidth": 1.8,
    "svg.fonttype": "none",
    "svg.hashsalt": "txscore",  # Otherwise ids are random, and no two reports are the same.
    "text.color": _INK,
    "text.parse_math": False,
    "xtick.color": _INK,
    "ytick.color": _INK,
}
# Matplotlib reads its style from one global table, so figures are drawn one at a time.
_DRAWING = threading.Lock()

# The browser sets a chart's text in its own fonts, so a script that Matplotlib's lack is no fault.
warnings.filterwarnings("ignore", r"Glyph \d+ .* missing from font", module=__name__)


@dataclass(frozen=True)
class Chart:
    figure: Figure
    caption: str
    raster: bool

    @property
    def uri(self) -> str:
        return self._png(dpi=160) if self.raster else self._encode("svg+xml", format="svg", metadata={"Date": None})

    @property
    def wide(self) -> bool:
        """Whether its text would be too small to read at a phone's width."""
        return self.figure.get_figwidth() > 6

    def markdown(self) -> str:
        """As PNG, since Markdown viewers often refuse SVG."""
        return f"![{markdown_text(self.caption)}]({self._png(dpi=100)})"

    def _png(self, dpi: int) -> str:
        return self._encode("png", format="png", dpi=dpi)

    def _encode(self, media_type: str, **options: Any) -> str:
        image = io.BytesIO()
        with _house_style():
            self.figure.savefig(image, **options)
        return f"data:image/{media_type};base64,{base64.b64encode(image.getvalue()).decode()}"


def draw(
    paint: Callable[..., object],
    caption: str,
    size: tuple[float, float] = (4.6, 3.3),
    grid: tuple[int, int] = (1, 1),
    *,
    raster: bool = False,
) -> Chart:
    """Call `paint` with each of the grid's axes. `size` is in inches; `raster` suits thousands of points."""
    with _house_style():
        figure = Figure(figsize=size, layout=(layout := ConstrainedLayoutEngine()))
        paint(*figure.subplots(*grid, squeeze=False).flat)
        for axes in figure.axes:
            _label_log_scale_plainly(axes.xaxis)
            _label_log_scale_plainly(axes.yaxis)
        layout.execute(figure)
        figure.set_layout_engine(None)  # With one, saving would draw the figure twice.
    return Chart(figure, caption, raster)


def label_as_shares(*axes: Axis) -> None:
    for axis in axes:
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(lambda share, _: f"{100 * share:zg}%")


def label(text: str, width: int = 32) -> str:
    """Users' text, fit for a chart: short, and without the control characters that SVG forbids."""
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return printable if len(printable) <= width else printable[: width - 1] + "\N{HORIZONTAL ELLIPSIS}"


@contextmanager
def _house_style() -> Iterator[None]:
    with _DRAWING, matplotlib.style.context(["default", _STYLE]):
        yield


def _label_log_scale_plainly(axis: Axis) -> None:
    """The usual labels are written as maths, which is off so that users' text stays text."""
    if isinstance(axis.get_major_formatter(), LogFormatter):
        axis.set_major_formatter("{x:g}")
    if isinstance(axis.get_minor_formatter(), LogFormatter):
        axis.set_minor_formatter(NullFormatter())

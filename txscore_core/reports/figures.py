"""Charts in the house style, as `data:` URIs that a page or a Prefect artifact can hold."""

import base64
import io
import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import matplotlib.style
from cycler import cycler
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter, NullFormatter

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
    caption: str
    uri: str

    def markdown(self) -> str:
        return f"![{markdown_text(self.caption)}]({self.uri})"


def draw(
    paint: Callable[..., object],
    caption: str,
    size: tuple[float, float] = (4.6, 3.3),
    grid: tuple[int, int] = (1, 1),
    *,
    raster: bool = False,
) -> Chart:
    """Call `paint` with each of the grid's axes. `size` is in inches; `raster` suits thousands of points."""
    image = io.BytesIO()
    with _DRAWING, matplotlib.style.context(["default", _STYLE]):
        figure = Figure(figsize=size, layout="constrained")
        paint(*figure.subplots(*grid, squeeze=False).flat)
        for axes in figure.axes:
            _label_log_scale_plainly(axes.xaxis)
            _label_log_scale_plainly(axes.yaxis)
        if raster:
            figure.savefig(image, format="png", dpi=160)
        else:
            figure.savefig(image, format="svg", metadata={"Date": None})
    kind = "png" if raster else "svg+xml"
    return Chart(caption, f"data:image/{kind};base64,{base64.b64encode(image.getvalue()).decode()}")


def label(text: str, width: int = 32) -> str:
    """Users' text, fit for a chart: short, and without the control characters that SVG forbids."""
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return printable if len(printable) <= width else printable[: width - 1] + "\N{HORIZONTAL ELLIPSIS}"


def _label_log_scale_plainly(axis: Axis) -> None:
    """The usual labels are written as maths, which is off so that users' text stays text."""
    if isinstance(axis.get_major_formatter(), LogFormatter):
        axis.set_major_formatter("{x:g}")
    if isinstance(axis.get_minor_formatter(), LogFormatter):
        axis.set_minor_formatter(NullFormatter())

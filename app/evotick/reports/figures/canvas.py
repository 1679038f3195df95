"""What all figures share."""

import io

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

INK, PALE = "#39434f", "#e8ecf2"


def new_axes(xlabel: str = "", ylabel: str = "", size: tuple[float, float] = (5.4, 4.6)) -> Axes:
    axes = Figure(figsize=size).add_axes((0.14, 0.12, 0.83, 0.85), xlabel=xlabel, ylabel=ylabel)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def literal(text: str) -> str:
    """A user's text, which matplotlib must neither read as mathematics nor hide from a legend."""
    return "\u200b" + text.replace("$", r"\$")


def svg_of(axes: Axes) -> str:
    figure, text = axes.figure, io.StringIO()
    assert isinstance(figure, Figure)
    with mpl.rc_context({"svg.hashsalt": "evotick", "svg.fonttype": "none"}):
        FigureCanvasSVG(figure).print_svg(text, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))  # type: ignore[no-untyped-call]
    return text.getvalue()[text.getvalue().index("<svg") :]

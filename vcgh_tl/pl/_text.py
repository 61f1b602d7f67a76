"""Text that stays literal and legible."""

from collections.abc import Sequence
from typing import Any

from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.textpath import text_to_path
from matplotlib.ticker import Formatter

_GAP = 2.5  # points between neighbouring labels on one line


def literal(name: object) -> str:
    """A name in a form that matplotlib does not read as mathematics."""
    return str(name).replace("$", r"\$") if rcParams["text.parse_math"] else str(name)


def signed(value: float, digits: int = 2) -> str:
    """A number with a true minus sign, and none before zero."""
    return Formatter.fix_minus(f"{value:z.{digits}f}")


def legend(ax: Axes, handles: Sequence[Artist], labels: Sequence[object], **options: Any) -> Legend:
    """A legend without a frame, whose labels are literal."""
    defaults: dict[str, Any] = {"frameon": False, "fontsize": "small", "title_fontsize": "small", "alignment": "left"}
    # Labels are set afterwards because matplotlib drops those that begin with an underscore.
    made = ax.legend(handles, ["label"] * len(handles), **defaults | options)
    for text, label in zip(made.get_texts(), labels, strict=True):
        text.set_text(literal(label))
    return made


class SpacedLabels(Formatter):
    """Labels for fixed ticks. One that would touch another moves to a second line (on x), or else is left out.

    The choice is made at each drawing, so it holds after the figure is resized, laid out or zoomed.
    """

    def __init__(self, labels: Sequence[object]) -> None:
        self.labels = [str(label) for label in labels]

    def __call__(self, x: float, pos: int | None = None) -> str:
        return "" if pos is None else literal(self.labels[pos])

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        """The text for each of the ticks."""
        axis: Any = self.axis
        horizontal = axis.axis_name == "x"
        font = axis.get_major_ticks(1)[0].label1.get_fontproperties()
        low, high = axis.get_view_interval()
        points = (axis.axes.bbox.width if horizontal else axis.axes.bbox.height) * 72 / axis.axes.figure.dpi
        scale = points / abs(high - low)
        texts, ends = [""] * len(values), [-float("inf")] * (2 if horizontal else 1)
        for i, (value, label) in enumerate(zip(values, self.labels, strict=False)):
            size = font.get_size_in_points()
            if horizontal:
                size = text_to_path.get_text_width_height_descent(label, font, ismath=False)[0] + _GAP
            for line, end in enumerate(ends):
                if value * scale - size / 2 >= end:
                    texts[i], ends[line] = "\n" * line + literal(label), value * scale + size / 2
                    break
        return texts


def counted(n: int, noun: str) -> str:
    """A count with its noun, in the plural unless it is 1."""
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def legend_beside(ax: Axes, handles: Sequence[Artist], labels: Sequence[object], **options: Any) -> Legend:
    """A legend to the right of `ax`, level with its top."""
    place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "borderaxespad": 0, "borderpad": 0.6}
    return legend(ax, handles, labels, handlelength=1.4, handletextpad=0.5, columnspacing=1, **place | options)

"""Names beside points, where there is room for them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from matplotlib.textpath import text_to_path

from .._core.kernels import Array
from . import _colours, _text

_SIDES = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)])


class PointLabels(Artist):
    """Gives each name in turn the side of its point that hides least. One that would touch another is left out.

    The choice is made at each drawing, so it holds after the figure is resized, laid out or zoomed.
    """

    def __init__(self, ax: Axes, points: Array, radius: float, named: Array, names: Sequence[object]) -> None:
        super().__init__()
        self._ax, self._points, self._radius, self._named = ax, points, radius, named
        style: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": "x-small", "fontstyle": "italic"}
        style |= {"color": _colours.INK, "zorder": 4, "in_layout": False}
        style["path_effects"] = [withStroke(linewidth=2, foreground="white")]
        self._texts = [
            ax.annotate(_text.literal(name), points[i], (0, 0), textcoords="offset points", **style)
            for i, name in zip(named, names, strict=True)
        ]
        self._halves = []
        for text, name in zip(self._texts, names, strict=True):
            font = text.get_fontproperties()
            width = text_to_path.get_text_width_height_descent(str(name), font, ismath=False)[0]
            self._halves.append(np.array([width / 2 + 1.5, 0.55 * font.get_size_in_points()]))
        self.set(zorder=0, in_layout=False)  # drawn before its texts
        ax.add_artist(self)

    def draw(self, renderer: Any) -> None:
        """Place the names."""
        scale = 72 / self._ax.figure.dpi
        points, (low, high) = self._ax.transData.transform(self._points) * scale, self._ax.bbox.get_points() * scale
        centres, halves = np.empty((2, 0, 2))
        for i, text, half in zip(self._named, self._texts, self._halves, strict=True):
            offsets = _SIDES * (half + self._radius / np.linalg.norm(_SIDES, axis=1, keepdims=True))
            places = points[i] + offsets
            free = ((places - half >= low) & (places + half <= high)).all(axis=1)
            free &= ~(np.abs(places[:, None] - centres) < half + halves).all(axis=2).any(axis=1)
            text.set_visible(free.any())
            if free.any():
                hidden = (np.abs(places[:, None] - points) < half + 0.7 * self._radius).all(axis=2).sum(axis=1)
                outward = _SIDES @ (points[i] - points.mean(axis=0)) / np.linalg.norm(_SIDES, axis=1)
                best = np.lexsort((-outward, hidden, ~free))[0]  # edges are fewest on the outer side
                text.xyann = tuple(offsets[best])
                centres, halves = np.vstack([centres, places[best]]), np.vstack([halves, half])

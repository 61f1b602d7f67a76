"""Plots as images inside the page."""

import base64
import io
import struct
from collections.abc import Callable
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from .. import _state
from ..pl._genome_axis import GenomeAxis
from ..pl._karyotype import Karyotype

_DPI = 160
SHOWN_DPI = 108  # fewer than are drawn, so that dense screens have pixels to spare


class Picture(NamedTuple):
    """A PNG as a data URL, with its size on the page."""

    url: str
    width: int
    height: int
    name: str
    caption: str


def draw(
    results: _state.Results,
    plot: Callable[..., Any],
    size: tuple[float, float],
    name: str,
    caption: str,
    **options: Any,
) -> Picture:
    """Run a function of `pl` on a Figure of our own, so that the user's pyplot state is never touched."""
    figure, file = Figure(figsize=size, layout="constrained"), io.BytesIO()
    plot(results.adata, key=results.key, ax=figure.add_subplot(), **options)
    figure.savefig(file, format="png", dpi=_DPI, bbox_inches="tight", metadata={"Software": None})
    png = file.getvalue()
    width, height = (round(pixels * SHOWN_DPI / _DPI) for pixels in struct.unpack(">II", png[16:24]))
    return Picture("data:image/png;base64," + base64.b64encode(png).decode(), width, height, name, caption)


def karyotype_size(results: _state.Results) -> tuple[float, float]:
    """The inches that all scanned chromosomes need side by side."""
    return Karyotype(GenomeAxis.of(results.genes, results.genome, None), results.genome).size

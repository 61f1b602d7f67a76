"""A picture of rows x genome, with its colour scale."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, Normalize, TwoSlopeNorm
from matplotlib.ticker import Formatter

from .._core.kernels import Array
from .._core.segment.scan import NOTABLE_LOD
from . import _colours
from ._canvas import inches_from
from ._genome_axis import GenomeAxis
from ._raster import FocalImage

TITLES = {
    "log2": "Copy number (log$_2$ ratio)",
    "state": "Copy number",
    "level": "Copy-number level",
    "lod": "LOD (loss negative)",
    "ratio": "Smoothed log$_2$ ratio",
}
_STEPS = {
    "state": {-1: "loss", 0: "neutral", 1: "gain"},
    "level": {-2: "\N{MINUS SIGN}2", -1: "\N{MINUS SIGN}1", 0: "0", 1: "+1", 2: "+2"},
}


def palette_of(cmap: str | Colormap | None) -> Colormap:
    """The colour map, with grey for what is missing."""
    return (_colours.DIVERGING if cmap is None else colormaps.get_cmap(cmap)).with_extremes(bad=_colours.MISSING)


def draw_image(
    ax: Axes, axis: GenomeAxis, pixels: Array, n_rows: int, palette: Colormap, norm: Normalize
) -> FocalImage:
    """Fill `ax` with `pixels`, so that row `i` of `n_rows` is centred on `y = i`."""
    image = FocalImage(ax, cmap=palette, norm=norm, interpolation="nearest")
    image.set(data=pixels, clip_path=ax.patch, rasterized=True)
    image.origin = "upper"
    image.set_extent((*axis.limits, n_rows - 0.5, -0.5))
    ax.add_image(image)
    axis.draw_borders(ax, "#666666", zorder=2)
    axis.label(ax)
    ax.set_ylim(n_rows - 0.5, -0.5)
    return image


def norm_of(kind: str, pixels: Array, vmin: float | None, vmax: float | None) -> Normalize:
    """The ends of the colour scale."""
    limit = 2.0 if kind == "level" else 1.0
    if kind == "lod":
        scores = np.abs(pixels[np.abs(pixels) >= NOTABLE_LOD])
        limit = 5 * float(np.ceil(np.median(scores) / 5)) if len(scores) else 5.0
    low = vmin if vmin is not None else -(abs(vmax or 0) or limit)
    high = vmax if vmax is not None else -low if low < 0 else limit
    if not low < high:
        raise ValueError(f"vmin must be below vmax, but they are {low:g} and {high:g}.")
    return TwoSlopeNorm(0, low, high) if low < 0 < high and low != -high else Normalize(low, high)


def draw_scale(ax: Axes, image: FocalImage, kind: str, *, discrete: bool, lift: float = 0) -> None:
    """A colour bar above the right corner, clear of names and legends, and higher by `lift` inches."""
    bar_ax = ax.inset_axes((-1.75, 0.08 + lift, 1.6, 0.1), transform=inches_from(ax, 1, 1))
    bar_ax.grid(False)
    names = _STEPS.get(kind, {})
    steps: dict[str, Any] = {}
    if discrete and names:
        steps = {"boundaries": np.arange(min(names) - 0.5, max(names) + 1), "values": list(names)}
    bar = ax.figure.colorbar(image, cax=bar_ax, location="top", extend="neither" if names else "both", **steps)
    if names:
        bar.set_ticks(list(names), labels=list(names.values()))
    else:
        low, high = image.get_clim()
        ticks = [low, 0, high] if low < 0 < high else [low, high]
        bar.set_ticks(ticks, labels=[Formatter.fix_minus(f"{tick:g}") for tick in ticks])
    bar_ax.tick_params(labelsize="small", length=2, pad=1)
    bar_ax.minorticks_off()
    bar_ax.set_ylabel(TITLES[kind], rotation=0, ha="right", va="center", fontsize="small", labelpad=12)

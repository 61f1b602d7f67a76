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
    "lod": "LOD (loss negative)",
    "ratio": "Smoothed log$_2$ ratio",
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
    image.set_extent((0, axis.edges[-1], n_rows - 0.5, -0.5))
    ax.add_image(image)
    axis.draw_borders(ax, "#666666", zorder=2)
    axis.label(ax)
    ax.set_ylim(n_rows - 0.5, -0.5)
    return image


def norm_of(kind: str, pixels: Array, vmin: float | None, vmax: float | None) -> Normalize:
    """The ends of the colour scale."""
    limit = 1.0
    if kind == "lod":
        scores = np.abs(pixels[np.abs(pixels) >= NOTABLE_LOD])
        limit = 5 * float(np.ceil(np.median(scores) / 5)) if len(scores) else 5.0
    low = vmin if vmin is not None else -(abs(vmax or 0) or limit)
    high = vmax if vmax is not None else -low if low < 0 else limit
    if not low < high:
        raise ValueError(f"vmin must be below vmax, but they are {low:g} and {high:g}.")
    return TwoSlopeNorm(0, low, high) if low < 0 < high and low != -high else Normalize(low, high)


def draw_scale(ax: Axes, image: FocalImage, kind: str, *, discrete: bool) -> None:
    """A colour bar above the right corner, where neither names nor a legend can run into it."""
    bar_ax = ax.inset_axes((-1.75, 0.08, 1.6, 0.1), transform=inches_from(ax, 1, 1))
    bar_ax.grid(False)
    steps: dict[str, Any] = {"boundaries": [-1.5, -0.5, 0.5, 1.5], "values": [-1, 0, 1]} if discrete else {}
    bar = ax.figure.colorbar(
        image, cax=bar_ax, location="top", extend="neither" if kind == "state" else "both", **steps
    )
    if kind == "state":
        bar.set_ticks([-1, 0, 1], labels=["loss", "neutral", "gain"])
    else:
        low, high = image.get_clim()
        ticks = [low, 0, high] if low < 0 < high else [low, high]
        bar.set_ticks(ticks, labels=[Formatter.fix_minus(f"{tick:g}") for tick in ticks])
    bar_ax.tick_params(labelsize="small", length=2, pad=1)
    bar_ax.minorticks_off()
    bar_ax.set_ylabel(TITLES[kind], rotation=0, ha="right", va="center", fontsize="small", labelpad=12)

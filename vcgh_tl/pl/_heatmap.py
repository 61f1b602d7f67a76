"""Samples x genome."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, Normalize, TwoSlopeNorm, to_rgba_array
from matplotlib.patches import Patch
from matplotlib.ticker import FixedLocator, Formatter
from matplotlib.transforms import blended_transform_factory

from .. import _rows, _slots
from .._core.kernels import Array
from .._core.scan import NOTABLE_LOD
from .._options import check_choice
from ..get._groups import group_rows
from ..get._tracks import positions_of
from . import _colours, _text
from ._canvas import axes_or_new, inches_from
from ._cluster import cluster_order
from ._genome_axis import Chromosomes, GenomeAxis
from ._raster import MOST_ROWS, FocalImage, rasterise
from ._tracks import Track, track_of

_TITLES = {"log2": "Copy number (log$_2$ ratio)", "state": "Copy number", "lod": "LOD (loss negative)"}
_MOST_NAMES = 50
_MOST_CATEGORIES = 100
_LEGEND_ROWS = 20


def heatmap(
    adata: AnnData,
    *,
    kind: Literal["log2", "state", "lod"] = "log2",
    order: Literal["cluster", "given"] | Sequence[str] | None = "cluster",
    groupby: str | None = None,
    chromosomes: Chromosomes = None,
    vmin: float | None = None,
    vmax: float | None = None,
    cmap: str | Colormap | None = None,
    key: str = "vcgh",
    ax: Axes | None = None,
) -> Axes:
    """Draw gains and losses as a heat map of samples x genome.

    Where loci share a pixel it shows the strongest, so focal events stay visible. Past 1,000 rows, neighbouring rows
    are averaged. Rows that are not callable are grey. Up to 50 rows are named.

    Parameters
    ----------
    adata
        Scanned data. It may have been subset or reordered since; every scanned locus is still drawn.
    kind
        `"log2"`: the copy-number ratio. `"state"`: the regions of :func:`~vcgh_tl.tl.call_regions`. `"lod"`: the
        larger of the two LOD scores, that of loss as a negative number.
    order
        `"cluster"` puts similar rows together, by what is drawn. `"given"` or None keeps the order of `obs`. A list of
        names draws only those rows, in that order.
    groupby
        A column of `obs`. Its categories are drawn one after another, each in `order`, beside a strip in the colours
        of `uns[f"{groupby}_colors"]` if scanpy has stored any.
    chromosomes
        One name or several. By default all that were scanned.
    vmin, vmax
        The ends of the colour scale, which keeps 0 at its centre if it lies between them. One alone is mirrored. By
        default -1 and 1, or for LOD scores what suits the data.
    cmap
        A colour map. By default blue for loss and red for gain.
    key
        The name of the analysis.
    ax
        The Axes to draw on. By default those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        With x in base pairs along the chromosomes, laid end to end, and row `i` centred on `y = i`.

    Examples
    --------
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.endometrial()
    >>> vc.tl.lod_scan(adata)
    >>> ax = vc.pl.heatmap(adata, groupby="tissue")
    """
    check_choice("kind", kind, _TITLES)
    results = _slots.Results(adata, key)
    track = track_of(results, kind)
    axis = GenomeAxis.of(track.loci, results.genome, chromosomes)
    groups = group_rows(results)
    groups = np.where(results["groups"]["callable"].to_numpy()[groups], groups, -1)
    rows = _row_order(results, order, track, axis, groups)
    if groupby is not None:
        labels, colours = _colours.categories(adata, groupby)
        if len(colours) > _MOST_CATEGORIES:
            raise ValueError(
                f"obs[{groupby!r}] has {len(colours):,} values, and a legend has room for {_MOST_CATEGORIES}. Bin them "
                "(`pandas.qcut`), or sort the rows by them and pass order='given'."
            )
        codes = np.where(labels.codes < 0, len(colours), labels.codes)  # rows with no label come last
        rows = rows[np.argsort(codes[rows], kind="stable")]
    pixels = rasterise(track, axis, groups[rows])
    norm = _norm(kind, pixels, vmin, vmax)
    palette = _colours.DIVERGING if cmap is None else colormaps.get_cmap(cmap)

    named = len(rows) <= _MOST_NAMES
    ax = axes_or_new(ax, (10, max(2.2, 1.5 + 0.14 * len(rows)) if named else 6))
    image = FocalImage(ax, cmap=palette.with_extremes(bad=_colours.MISSING), norm=norm, interpolation="nearest")
    image.set(data=pixels, clip_path=ax.patch, rasterized=True)
    image.origin = "upper"
    image.set_extent((0, axis.edges[-1], len(rows) - 0.5, -0.5))
    ax.add_image(image)
    axis.draw_borders(ax, "#666666", zorder=2)
    axis.label(ax)
    ax.set_ylim(len(rows) - 0.5, -0.5)
    if named:
        ax.yaxis.set_major_locator(FixedLocator(range(len(rows))))
        ax.yaxis.set_major_formatter(_text.SpacedLabels(list(adata.obs_names[rows])))
        ax.tick_params(axis="y", length=0, labelsize="small")
    else:
        ax.set_yticks([])
        are_cells = results.has("log_ratio") and results.settings("log_ratio").get("mode_used") == "cells"
        ax.set_ylabel(f"{len(rows):,} {'cells' if are_cells else 'samples'}")
    _draw_scale(ax, image, kind, discrete=kind == "state" and len(rows) <= MOST_ROWS)
    if groupby is not None:
        _draw_strip(ax, groupby, codes[rows], [*labels.categories, "no label"], [*colours, _colours.MISSING])
    return ax


def _row_order(results: _slots.Results, order: Any, track: Track, axis: GenomeAxis, groups: Array) -> Array:
    if isinstance(order, str) and order not in ("cluster", "given"):
        raise ValueError(f"order must be 'cluster', 'given' or a list of names, not {order!r}.")
    rows = positions_of(results.adata.obs_names, None if isinstance(order, str) else order, "samples")
    if not len(rows):
        raise ValueError("There are no rows to draw.")
    if not isinstance(order, str) or order == "given":
        return rows
    present = np.unique(groups[groups >= 0])
    present = present[_rows.hash_order(results["groups"].index[present], 0)]
    ranks = pd.Index(cluster_order(track, present, np.flatnonzero(axis.codes(track.loci) >= 0))).get_indexer(groups)
    return np.argsort(np.where(ranks < 0, len(present), ranks), kind="stable")


def _norm(kind: str, pixels: Array, vmin: float | None, vmax: float | None) -> Normalize:
    limit = 1.0
    if kind == "lod":
        scores = np.abs(pixels[np.abs(pixels) >= NOTABLE_LOD])
        limit = 5 * float(np.ceil(np.median(scores) / 5)) if len(scores) else 5.0
    low = vmin if vmin is not None else -(abs(vmax or 0) or limit)
    high = vmax if vmax is not None else -low if low < 0 else limit
    if not low < high:
        raise ValueError(f"vmin must be below vmax, but they are {low:g} and {high:g}.")
    return TwoSlopeNorm(0, low, high) if low < 0 < high and low != -high else Normalize(low, high)


def _draw_scale(ax: Axes, image: FocalImage, kind: str, *, discrete: bool) -> None:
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
    bar_ax.set_ylabel(_TITLES[kind], rotation=0, ha="right", va="center", fontsize="small", labelpad=12)


def _draw_strip(ax: Axes, title: str, codes: Array, names: Sequence[object], colours: Sequence[str]) -> None:
    """The category of each row, from sorted `codes`, with its legend."""
    shown, starts = np.unique(codes, return_index=True)
    edges = np.r_[starts, len(codes)] - 0.5
    transform = blended_transform_factory(inches_from(ax, 1, 0), ax.transAxes)
    strip = ax.inset_axes((0.05, 0, 0.14, 1), transform=transform)
    strip.set_axis_off()
    strip.pcolormesh([0, 1], edges, to_rgba_array(colours)[shown, None])
    strip.set_ylim(ax.get_ylim())
    ax.callbacks.connect("ylim_changed", lambda changed: strip.set_ylim(changed.get_ylim()))
    ax.hlines(edges[1:-1], 0, 1, colors=_colours.INK, linewidths=0.6, transform=ax.get_yaxis_transform())
    _text.legend(
        ax,
        [Patch(color=colours[code]) for code in shown],
        [names[code] for code in shown],
        title=_text.literal(title),
        loc="upper left",
        bbox_to_anchor=(0.27, 0),
        bbox_transform=inches_from(ax, 1, 1),
        ncols=-(-len(shown) // _LEGEND_ROWS),
        handlelength=0.9,
        handletextpad=0.5,
        borderpad=0,
        borderaxespad=0,
    )

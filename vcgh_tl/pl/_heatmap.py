"""Samples x genome."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, to_rgba_array
from matplotlib.patches import Patch
from matplotlib.ticker import FixedLocator
from matplotlib.transforms import blended_transform_factory

from .. import _state
from .._core.kernels import Array
from .._options import check_choice, positions_of
from .._state import group_rows
from . import _colours, _samples, _text
from ._canvas import axes_or_new, inches_from
from ._cells import cell_picture
from ._cluster import cluster_order
from ._genome_axis import Chromosomes, GenomeAxis
from ._image import TITLES, draw_image, draw_scale, norm_of, palette_of
from ._raster import MOST_ROWS, rasterise
from ._spread_labels import SpreadLabels
from ._tracks import Track, track_of
from ._zoom import genes_to_name, zoomed_axis

_MOST_NAMES = 50
_MOST_CATEGORIES = 100
_LEGEND_ROWS = 20


def heatmap(
    adata: AnnData,
    *,
    kind: Literal["log2", "state", "level", "lod", "ratio"] | None = None,
    order: Literal["cluster", "given"] | Sequence[str] | None = "cluster",
    groupby: str | None = None,
    chromosomes: Chromosomes = None,
    region: str | None = None,
    vmin: float | None = None,
    vmax: float | None = None,
    cmap: str | Colormap | None = None,
    key: str = "vcgh",
    ax: Axes | None = None,
) -> Axes:
    """Draw gains and losses as a heat map of samples, or cells, x genome.

    Where loci share a pixel it shows the strongest, so focal events stay visible. Past 1,000 rows, neighbouring rows
    are averaged. Rows that are not callable are grey. Up to 50 rows are named.

    Parameters
    ----------
    adata
        Scanned data. It may have been subset or reordered since; every scanned locus is still drawn.
    kind
        `"log2"`: the copy-number ratio. `"state"`: the regions of :func:`~vcgh_tl.tl.call_regions`. `"level"`: the
        same, with +2 for amplifications and -2 for deep deletions. `"lod"`: the larger of the two LOD scores, that of
        loss as a negative number. `"ratio"`, for cells only: each cell's own log2 ratios, lightly smoothed along each
        chromosome. A cell has its own LOD scores too, but shares the other kinds with its group.
        By default `"ratio"` for cells, else `"log2"`.
    order
        `"cluster"` puts similar rows together, by what is drawn; cells stay with their group. `"given"` or None keeps
        the order of `obs`. A list of names draws only those rows, in that order.
    groupby
        A column of `obs`. Its categories are drawn one after another, each in `order`, beside a strip in the colours
        of `uns[f"{groupby}_colors"]` if scanpy has stored any.
    chromosomes
        One name or several. By default all that were scanned.
    region
        Zoom in, and name the known drivers there: on an arm (`"17q"`), bands (`"17q12"`, `"17q12-q21"`), a range
        (`"chr17:39,000,000-40,500,000"`), a chromosome, or a gene (`"ERBB2"`) with at least 2 Mb on each side.
    vmin, vmax
        The ends of the colour scale, which keeps 0 at its centre if it lies between them. One alone is mirrored. By
        default -1 and 1, -2 and 2 for levels, or for LOD scores what suits the data.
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
    >>> cells = vc.datasets.oligodendroglioma()
    >>> vc.tl.lod_scan(cells)
    >>> ax = vc.pl.heatmap(cells, groupby="cell_type")
    """
    results = _state.Results(adata, key)
    if kind is None:
        kind = "ratio" if results.is_cells else "log2"
    results.require(_state.LOD_SCAN)
    check_choice("kind", kind, [name for name in TITLES if name != "ratio" or results.is_cells])
    by_cell = results.is_cells and kind in ("ratio", "lod")
    track = track_of(results, "log2" if by_cell else kind)
    axis, place = zoomed_axis(results, track.loci, chromosomes, region)
    groups = group_rows(results)
    groups = np.where(results.groups["callable"].to_numpy()[groups], groups, -1)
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
    if by_cell:
        pixels = cell_picture(results, kind, axis, np.where(groups[rows] < 0, -1, rows))
    else:
        pixels = rasterise(track, axis, groups[rows])
    norm, palette = norm_of(kind, pixels, vmin, vmax), palette_of(cmap)

    named = len(rows) <= _MOST_NAMES
    ax = axes_or_new(ax, (10, max(2.2, 1.5 + 0.14 * len(rows)) if named else 6))
    image = draw_image(ax, axis, pixels, len(rows), palette, norm)
    if named:
        ax.yaxis.set_major_locator(FixedLocator(range(len(rows))))
        ax.yaxis.set_major_formatter(_text.SpacedLabels(list(adata.obs_names[rows])))
        ax.tick_params(axis="y", length=0, labelsize="small")
    else:
        ax.set_yticks([])
        ax.set_ylabel(_text.counted(len(rows), _samples.row_noun(results)))
    genes = genes_to_name(results, axis, place) if place else pd.DataFrame()
    if len(genes):
        points = np.c_[genes["x"], np.full(len(genes), -0.5)]
        SpreadLabels(ax, points, list(genes["symbol"]), -0.5, 1, upright=False, fontsize="small", fontstyle="italic")
    draw_scale(ax, image, kind, discrete=len(rows) <= MOST_ROWS, lift=0.27 if len(genes) else 0)
    if groupby is not None:
        _draw_strip(ax, groupby, codes[rows], [*labels.categories, "no label"], [*colours, _colours.MISSING])
    return ax


def _row_order(results: _state.Results, order: Any, track: Track, axis: GenomeAxis, groups: Array) -> Array:
    if isinstance(order, str) and order not in ("cluster", "given"):
        raise ValueError(f"order must be 'cluster', 'given' or a list of names, not {order!r}.")
    rows = positions_of(results.adata.obs_names, None if isinstance(order, str) else order, "samples")
    if not len(rows):
        raise ValueError("There are no rows to draw.")
    if not isinstance(order, str) or order == "given":
        return rows
    present = np.unique(groups[groups >= 0])
    present = present[np.argsort(pd.util.hash_array(results.groups.index[present].to_numpy(object)), kind="stable")]
    ranks = pd.Index(cluster_order(track, present, axis.shown(track.loci))).get_indexer(groups)
    return np.argsort(np.where(ranks < 0, len(present), ranks), kind="stable")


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
    tall = np.diff(edges) > len(codes) / 100  # lines would hide a thinner category
    ax.hlines(
        edges[1:-1][tall[:-1] & tall[1:]], 0, 1, colors=_colours.INK, linewidths=0.6, transform=ax.get_yaxis_transform()
    )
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

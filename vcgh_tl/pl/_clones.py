"""Clones x genome."""

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.colors import Colormap
from matplotlib.ticker import FixedLocator

from .. import _state, get
from .._core.kernels import Array
from .._state import group_rows
from . import _colours, _samples, _text
from ._canvas import axes_or_new, inches_from, nothing_to_draw
from ._genome_axis import Chromosomes, GenomeAxis
from ._image import draw_image, draw_scale, norm_of, palette_of
from ._raster import rasterise
from ._tracks import Track, mean_weights, track_of

_MARKS = {"gain": ("^", "Own gain"), "loss": ("v", "Own loss")}
_LANE = 0.34  # of a row, for its marks


def clones(
    adata: AnnData,
    *,
    chromosomes: Chromosomes = None,
    vmin: float | None = None,
    vmax: float | None = None,
    cmap: str | Colormap | None = None,
    key: str = "vcgh",
    ax: Axes | None = None,
) -> Axes:
    """Draw each clone's copy number along the genome, with its number of cells and what sets it apart.

    A line under a row marks a gain (an upward triangle) or loss that the clone's closest relative lacks, as
    listed by :func:`~vcgh_tl.get.clones` with `kind="differences"`. If there are no clones, the plot says so.

    Parameters
    ----------
    adata
        Data on which :func:`~vcgh_tl.tl.find_clones` has run. It may have been subset or reordered since; clones that
        it no longer has cells of are left out.
    chromosomes
        One name or several. By default all that were scanned.
    vmin, vmax, cmap
        The colour scale, as for :func:`heatmap`.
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
    >>> adata = vc.datasets.oligodendroglioma()
    >>> vc.tl.find_clones(adata)
    >>> ax = vc.pl.clones(adata)
    """
    results = _state.Results(adata, key)
    labels, noun = pd.Categorical(results.clone).remove_unused_categories(), _samples.row_noun(results)
    axis = GenomeAxis.of(results.genes, results.genome, chromosomes)
    if not (n := len(labels.categories)):
        return nothing_to_draw(ax, f"No clones among {_text.counted(adata.n_obs, noun)}")
    members = labels.codes >= 0
    codes = labels.codes[members]
    pixels = rasterise(_mean_track(results, codes, group_rows(results)[members]), axis, np.arange(n))
    norm, palette = norm_of("log2", pixels, vmin, vmax), palette_of(cmap)
    differences = get.clones(adata, kind="differences", key=key)
    differences = differences.assign(row=labels.categories.get_indexer(differences["clone"]))
    differences = differences[axis.codes(differences) >= 0]

    ax = axes_or_new(ax, (10, min(1.3 + 0.42 * n, 14)))
    draw_scale(ax, draw_image(ax, axis, pixels, n, palette, norm), "log2", discrete=False)
    names = [
        f"{name} ({_text.counted(size, noun)})"
        for name, size in zip(labels.categories, np.bincount(codes), strict=True)
    ]
    ax.yaxis.set_major_locator(FixedLocator(list(np.arange(n) - (_LANE / 2 if len(differences) else 0))))
    ax.yaxis.set_major_formatter(_text.SpacedLabels(names))
    ax.tick_params(axis="y", length=0, labelsize="small")
    ax.hlines(np.arange(1, n) - 0.5, 0, axis.edges[-1], colors=_colours.INK, linewidths=0.6, zorder=2.2)
    if len(differences):
        _draw_differences(ax, axis, differences, n)
    return ax


def _mean_track(results: _state.Results, codes: Array, groups: Array) -> Track:
    """Each clone's log2 ratios, from the clone and the group of each member."""
    track = track_of(results, "log2")
    distinct, owner = np.unique(groups, return_inverse=True)
    weights = mean_weights(codes, owner, (int(codes.max()) + 1, len(distinct)))
    return Track(track.loci, lambda chosen, columns: weights[chosen] @ track.read(distinct, columns))


def _draw_differences(ax: Axes, axis: GenomeAxis, differences: pd.DataFrame, n: int) -> None:
    for row in range(n):
        ax.axhspan(row + 0.5 - _LANE, row + 0.5, color="#f0f0f0", linewidth=0, zorder=2.1)
    entries = {}
    for state, (marker, label) in _MARKS.items():
        if len(own := differences[differences["state"] == state]):
            y, colour = own["row"].to_numpy() + 0.5 - _LANE / 2, _colours.STATES[state]
            limits = axis.place(own, "Start"), axis.place(own, "End")
            ax.hlines(y, *limits, colors=colour, linewidths=1.2, zorder=3, label=state)
            entries[label] = ax.plot(axis.place(own), y, marker, color=colour, markersize=4.5, zorder=3)[0]
    place = {"loc": "lower left", "bbox_to_anchor": (0, 0.04), "bbox_transform": inches_from(ax, 0, 1)}
    spacing = {"borderaxespad": 0, "borderpad": 0, "handlelength": 1, "handletextpad": 0.4, "columnspacing": 1}
    _text.legend(ax, list(entries.values()), list(entries), ncols=2, **place | spacing)

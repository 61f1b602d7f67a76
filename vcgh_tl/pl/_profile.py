"""One sample along the genome."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator

from .. import _state, get
from .._core.kernels import Array
from .._core.segment.scan import NOTABLE_LOD
from .._options import positions_of
from .._state import group_rows
from . import _colours, _text
from ._canvas import axes_or_new, panel_below
from ._driver_labels import name_drivers
from ._genome_axis import Chromosomes, GenomeAxis
from ._tracks import track_of
from ._zoom import zoomed_axis

_LINEAR_REACH = 2  # log2


def profile(
    adata: AnnData,
    sample: str | None = None,
    *,
    chromosomes: Chromosomes = None,
    region: str | None = None,
    key: str = "vcgh",
    ax: Axes | None = None,
) -> Axes:
    """Draw one sample's gene ratios, copy number, regions and LOD scores along the genome.

    The upper panel has a point for each gene and a line for the estimated copy number. The lower has the LOD of gain
    upwards and of loss downwards, and is the only one after a scan of your own `calls=`. Regions are shaded, +2 and -2
    more darkly, if :func:`~vcgh_tl.tl.call_regions` has run. For a cell the points are loci; they and the LOD are its
    own, while the line and the regions are its group's.

    Known oncogenes that are amplified, and suppressors that are deeply deleted, are named. Where the copy number passes
    a log2 ratio of 2, the y axis is compressed away from 0 (an asinh scale), so that whole arms can still be read.

    Parameters
    ----------
    adata
        Scanned data. It may have been subset or reordered since.
    sample
        The name of the row. It can be left out if there is only one.
    chromosomes
        One name or several. By default all that were scanned.
    region
        Zoom in, and name the known drivers there: on an arm (`"17q"`), bands (`"17q12"`, `"17q12-q21"`), a range
        (`"chr17:39,000,000-40,500,000"`), a chromosome, or a gene (`"ERBB2"`) with at least 2 Mb on each side.
    key
        The name of the analysis.
    ax
        The Axes whose room the panels share. By default those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The upper panel, with x in base pairs along the chromosomes, laid end to end. The most extreme genes lie
        outside its y limits, unless `region` is given. The lower panel is the last of `ax.figure.axes`.

    Examples
    --------
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.endometrial()
    >>> vc.tl.call_regions(adata)
    >>> ax = vc.pl.profile(adata, adata.obs["vcgh_fraction_altered"].idxmax(), chromosomes=["chr1", "chr8"])
    >>> ax = vc.pl.profile(adata, adata.obs_names[0], region="ERBB2")
    """
    results = _state.Results(adata, key)
    axis, place = zoomed_axis(results, results.loci, chromosomes, region)
    rows = positions_of(adata.obs_names, sample, "samples")
    if len(rows) != 1:
        raise ValueError(
            f"A profile shows one row, but {len(rows):,} match sample={sample!r}. Name one, such as "
            f"{list(adata.obs_names[:3])}; if names repeat, run `adata.obs_names_make_unique()`."
        )
    name, group = adata.obs_names[rows[0]], group_rows(results)[rows]
    is_callable = bool(results.groups["callable"].iloc[group[0]])

    ax = lod_ax = axes_or_new(ax, (10, 4.2 if results.holds(_state.Results.log2) else 2.6))
    if results.holds(_state.Results.log2):
        lod_ax = panel_below(ax, 0.3)
        _draw_ratios(ax, results, axis, rows[0], group)
        name_drivers(ax, results, axis, place, group)
        ax.tick_params(axis="x", bottom=False, labelbottom=False)
    _draw_lod(lod_ax, results, axis, name)
    regions = get.regions(adata, samples=name, key=key) if results.has(_state.CALL_REGIONS) else None
    for panel in dict.fromkeys([ax, lod_ax]):
        axis.draw_borders(panel)
        panel.axhline(0, color="#777777", linewidth=0.5, zorder=1.5)
        panel.spines[["top", "right"]].set_visible(False)
        panel.tick_params(axis="y", labelsize="small")
    if regions is not None:
        _draw_regions(ax, axis, _reaching_halfway(regions, results.genes, axis) if axis.view else regions)
    axis.label(lod_ax)
    ax.figure.align_ylabels([ax, lod_ax])
    if results.is_cells and is_callable:
        name = f"{name} ({results.groups.index[group[0]]})"
    _draw_heading(ax, name, is_callable)
    return ax


def _draw_heading(ax: Axes, name: str, is_callable: bool) -> None:
    if not is_callable:
        ax.set_title(f"{_text.literal(name)} (not callable)", loc="left")
        return
    title = ax.set_title(_text.literal(name), loc="left")
    place: dict[str, Any] = {"loc": "lower right", "bbox_to_anchor": (1, 1), "ncols": 4, "borderaxespad": 0}
    place |= {"columnspacing": 1, "handlelength": 1.1, "handletextpad": 0.4, "markerscale": 2}
    key = _text.legend(ax, *ax.get_legend_handles_labels(), **place)
    key.set_in_layout(False)
    if title.get_window_extent().width + key.get_window_extent().width > 0.9 * ax.bbox.width:
        ax.set_title(title.get_text(), loc="left", pad=20)  # above the legend, since there is no room beside it


def _draw_ratios(ax: Axes, results: _state.Results, axis: GenomeAxis, row: int, group: Array) -> None:
    track = track_of(results, "log2")
    values = track.read(group, np.arange(len(track.loci)))[0]
    x, levels = axis.steps(track.loci, values)
    reach = np.nan_to_num(values[axis.shown(track.loci)])
    compressed = axis.view is None and np.abs(reach).max() > _LINEAR_REACH
    is_cell = results.is_cells
    # A cell that is not callable has zeros in place of ratios.
    if results.callable.iloc[row] if is_cell else results.holds(_state.Results.ratio):
        positions = axis.place(results.loci if is_cell else results.adata.var)
        ratios = (results.cell_ratio if is_cell else results.ratio)[row]
        known = np.isfinite(positions) & np.isfinite(ratios)
        seen = known & (positions >= axis.limits[0]) & (positions <= axis.limits[1])
        size = float(np.clip(10_000 / max(seen.sum(), 1), 2, 16 if axis.view else 9))
        style = {
            "color": "#8c8c8c",
            "alpha": 0.9 if is_cell else 0.5,
            "linewidths": 0,
            "rasterized": True,
            "label": "Locus" if is_cell else "Gene",
        }
        ax.scatter(positions[known], ratios[known], size, **style)  # type: ignore[arg-type]
        if seen.any():
            reach = np.r_[reach, np.quantile(ratios[seen], [0, 1] if axis.view else [0.005, 0.995])]
    label = "Group's copy number" if is_cell else "Copy number"
    ax.plot(x, levels, color=_colours.INK, linewidth=1.1, solid_capstyle="butt", label=label)
    if compressed:
        ax.set_yscale("asinh", linear_width=1)
        ax.yaxis.set_major_locator(FixedLocator([-8, -4, -2, -1, 0, 1, 2, 4, 8]))
        ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: _text.signed(value, 0)))
        ax.yaxis.set_minor_locator(NullLocator())
    ax.set_ylim(1.1 * reach.min(initial=-1), 1.1 * reach.max(initial=1))
    ax.set_ylabel("log$_2$ ratio")


def _draw_lod(ax: Axes, results: _state.Results, axis: GenomeAxis, name: str) -> None:
    reach = 1.5 * NOTABLE_LOD  # so that a quiet genome looks quiet
    for kind, sign in (("gain", 1), ("loss", -1)):
        scores = get.lod(results.adata, kind=kind, samples=name, by="locus", key=results.key)  # type: ignore[arg-type]
        x, y = axis.steps(results.loci, scores.to_numpy()[0])
        # The outline keeps peaks that are narrower than a pixel.
        ax.fill_between(x, sign * y, color=_colours.STATES[kind], linewidth=0.4, label=f"LOD of {kind}")
        reach = max(reach, float(np.nan_to_num(scores.to_numpy()[0, axis.shown(results.loci)]).max()))
    ax.set_ylim(-1.1 * reach, 1.1 * reach)
    ax.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10], symmetric=True))
    ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{abs(value):g}"))
    ax.set_ylabel("LOD")
    for kind, height in (("gain", 0.75), ("loss", 0.25)):
        style = {"color": _colours.STATES[kind], "fontsize": "small", "rotation": 90, "va": "center"}
        ax.annotate(kind, (1, height), (3, 0), "axes fraction", "offset points", **style)  # type: ignore[arg-type]


def _reaching_halfway(regions: pd.DataFrame, genes: pd.DataFrame, axis: GenomeAxis) -> pd.DataFrame:
    """Regions that end where the line steps. From close up, the gap to the next gene would look neutral."""
    centres, regions = axis.place(genes), regions[axis.codes(regions) >= 0]
    centres = centres[np.isfinite(centres)]
    halfway = np.r_[np.nan, (centres[:-1] + centres[1:]) / 2, np.nan]
    return regions.assign(
        Start=np.fmin(regions["Start"], halfway[np.searchsorted(centres, regions["Start"])]),
        End=np.fmax(regions["End"], halfway[np.searchsorted(centres, regions["End"], "right")]),
    )


def _draw_regions(ax: Axes, axis: GenomeAxis, regions: pd.DataFrame) -> None:
    for state, colour in _colours.STATES.items():
        chosen = regions[(regions["state"] == state).to_numpy() & (axis.codes(regions) >= 0)]
        if len(chosen):
            start, end = axis.place(chosen, "Start"), axis.place(chosen, "End")
            deep = chosen["level"].abs() == 2 if "level" in chosen else np.zeros(len(chosen), bool)
            ax.broken_barh(
                list(zip(start, end - start, strict=True)),
                (0, 1),
                transform=ax.get_xaxis_transform(),
                facecolor=[to_rgba(colour, 0.35 if is_deep else 0.18) for is_deep in deep],
                edgecolor=to_rgba(colour, 0.3),
                linewidth=0.5,
                zorder=0.7,
                label=f"Called {state}",
            )

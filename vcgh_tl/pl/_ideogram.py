"""LOD scores on either side of banded chromosomes."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.legend_handler import HandlerTuple
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from .. import _state
from .._core.kernels import Array
from .._core.segment.scan import NOTABLE_LOD
from .._options import Names
from .._state import group_names
from . import _colours, _samples, _text
from ._canvas import axes_or_new, nothing_to_draw, say
from ._genome_axis import Chromosomes, GenomeAxis
from ._karyotype import LEFT, RIGHT, Karyotype, round_up
from ._tracks import group_lods

_MOST_LINES = 18
_SHARES = {5: 0.2, 10: 0.42, 25: 0.7, 50: 1.0}  # percent of the samples, and the depth of its colour
_SIDES = {"loss": LEFT, "gain": RIGHT}
# Thin lines need darker colours than areas do. Here the side tells gain from loss, so red and blue are free.
_PALETTE = ["#0072b2", "#e69f00", "#009e73", "#d7301f", "#7b4ea3", "#56b4e9", "#e377c2", "#222222"]


def ideogram(
    adata: AnnData,
    chromosome: Chromosomes = None,
    *,
    samples: Names = None,
    max_lod: float | None = None,
    key: str = "vcgh",
    ax: Axes | None = None,
) -> Axes:
    """Draw the LOD of loss left of a banded chromosome and that of gain right, as in Figure 2 of Geng et al. (2007).

    Up to 18 samples have a line and a colour each. For more, shades show the LOD that 5%, 10%, 25% and 50% of them
    reach. Pooled rows are drawn once, under the name of their group. A group of cells shows their mean LOD.

    Parameters
    ----------
    adata
        Scanned data. It may have been subset or reordered since.
    chromosome
        One name, drawn with the names of its bands, or several, on a square-root scale. By default all that were
        scanned.
    samples
        The names of the rows, or pooled groups, to draw. By default those that are not references, or all if every row
        is one. Those that are not callable are left out.
    max_lod
        The end of the scale, at which higher scores are cut off. By default it takes in all that is drawn.
    key
        The name of the analysis.
    ax
        The Axes to draw on. By default those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        For one chromosome, with y in base pairs and the chromosome at `x = 0`.

    Examples
    --------
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.endometrial()
    >>> vc.tl.lod_scan(adata)
    >>> ax = vc.pl.ideogram(adata, "chr1", samples=adata.obs_names[:8])
    """
    if max_lod is not None and not 0 < max_lod < np.inf:
        raise ValueError(f"max_lod must be a positive number, not {max_lod!r}.")
    results = _state.Results(adata, key)
    loci, table = results.loci, results.groups
    page = Karyotype(GenomeAxis.of(loci, results.genome, chromosome), results.genome)
    groups = _samples.chosen_groups(results, samples)
    if samples is None and not (is_reference := table["reference"].to_numpy()[groups]).all():
        groups = groups[~is_reference]
    if not len(groups := groups[table["callable"].to_numpy()[groups]]):
        return nothing_to_draw(ax, "None of these samples is callable")
    codes, as_lines = page.axis.codes(loci), len(groups) <= _MOST_LINES
    curves, highest = {}, 0.0
    for state in _SIDES:
        read = group_lods(results, state)
        for code in range(len(page.lengths)):
            scores = np.nan_to_num(read(groups, np.flatnonzero(codes == code)))
            curves[state, code] = scores if as_lines else _reached(scores)
            highest = max(highest, float(scores.max()))
    limit = max_lod or round_up(max(1.5 * NOTABLE_LOD, *(float(scores.max()) for scores in curves.values())))

    ax = axes_or_new(ax, page.size)
    page.draw(ax, ("loss", "gain"))
    # Scores grow with the length of an event, so on a linear scale one long event would flatten all other chromosomes.
    power = 1 if page.single else 0.5
    title = "Mean LOD of a cell" if results.is_cells else "LOD"
    page.draw_scale(ax, limit, title if page.single else f"{title} (square-root scale)")
    colours = _PALETTE if len(groups) <= len(_PALETTE) else _colours.distinct(_MOST_LINES)
    for (state, code), scores in curves.items():
        own, side = loci[codes == code], _SIDES[state]
        corners = [_corners(page, code, side, own, np.minimum(row / limit, 1) ** power) for row in scores]
        if as_lines:
            width = 1.1 if page.single else 0.6
            ax.add_collection(LineCollection(corners, colors=colours[: len(groups)], linewidths=width, label=state))
            # Over the lines at zero, of which only the last would show.
            ax.plot(*corners[0][[0, -1]].T, color="#999999", linewidth=width + 0.1, zorder=2.5)
        else:
            for points, depth in zip(corners, _SHARES.values(), strict=True):
                ax.fill(*points.T, color=_tint(state, depth), linewidth=0.3, label=state)
    if as_lines:
        lines: list[Artist] = [Line2D([], [], color=colour, linewidth=2) for colour in colours[: len(groups)]]
        _text.legend_beside(ax, lines, list(group_names(results)[groups]))
    else:
        _draw_shares(ax, _samples.subject(results, len(groups)))
    if not highest:
        say(ax, "No gain or loss: every LOD is 0")
    return ax


def _reached(scores: Array) -> Array:
    """For each of `_SHARES`, the highest score that so many rows reach."""
    return np.sort(scores, axis=0)[[-len(scores) * percent // 100 for percent in _SHARES]]


def _corners(page: Karyotype, code: int, side: int, loci: pd.DataFrame, shares: Array) -> Array:
    """A stepped line that begins and ends at zero."""
    along, values = (part[:-1] for part in page.axis.steps(loci, shares))
    along, values = np.r_[along[0], along, along[-1]] - page.axis.edges[code], np.r_[0, values, 0]
    turns = np.r_[True, (values[1:-1] != values[:-2]) | (values[1:-1] != values[2:]), True]  # keeps vector files small
    return np.c_[page.x(code, side, values[turns]), page.y(code, along[turns])]


def _tint(state: str, depth: float) -> Any:
    return tuple(1 - depth * (1 - part) for part in to_rgb(_colours.STATES[state]))


def _draw_shares(ax: Axes, subject: str) -> None:
    pairs: list[Any] = [tuple(Patch(color=_tint(state, depth)) for state in _SIDES) for depth in _SHARES.values()]
    labels = [f"{percent}%" for percent in _SHARES]
    handlers = {tuple: HandlerTuple(ndivide=None, pad=0)}
    _text.legend_beside(ax, pairs, labels, title=f"Share of {subject}\nthat reach the LOD", handler_map=handlers)

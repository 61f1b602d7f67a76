"""Genes x samples, by level of copy number."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch
from matplotlib.ticker import FixedLocator

from .. import _genome, _state
from .._core.kernels import Array
from .._drivers import scanned_drivers
from .._gene_names import GeneNames
from .._options import Names, check_count
from .._state import cohort_groups, group_names
from .._tracks import group_values
from . import _colours, _samples, _text
from ._canvas import axes_or_new, inches_from, nothing_to_draw

_MOST_NAMES = 50
_MOST_GAPS = 250  # samples; beyond them, gaps would be thinner than a pixel
_NEUTRAL = "#e8e8e8"
_PRECEDENCE = (2, -2, 1, -1)


def oncoprint(
    adata: AnnData,
    genes: Names = None,
    *,
    n_genes: int = 15,
    samples: Names = None,
    shallow: bool = True,
    key: str = "vcgh",
    ax: Axes | None = None,
) -> Axes:
    """Draw the levels of some genes in each sample, as cBioPortal's OncoPrint does.

    Samples with an amplification or deep deletion of the first gene come first, then those with one of the second, and
    so on, so events that exclude each other form a staircase. Gains and losses only break ties. Beside each gene is the
    share of the samples in which it is amplified or deeply deleted. Cells are drawn by group. Up to 50 are named.

    Parameters
    ----------
    adata
        Data with called regions.
    genes
        The genes, from the top: symbols, aliases or the data's own names. By default the known oncogenes that are most
        often amplified, and the suppressors that are most often deeply deleted.
    n_genes
        The most drivers to draw, if `genes` is left out.
    samples
        The rows, or pooled groups, to draw. By default those that are callable and not references.
    shallow
        Also draw gains (+1) and losses (-1), in paler colours.
    key
        The name of the analysis.
    ax
        The Axes to draw on. By default those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        With sample `i` centred on `x = i`, and gene `j` on `y = j` from the top.

    Examples
    --------
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.endometrial()
    >>> vc.tl.call_regions(adata)
    >>> ax = vc.pl.oncoprint(adata, ["ERBB2", "MYC", "CCNE1", "PTEN"])
    """
    check_count("n_genes", n_genes)
    results = _state.Results(adata, key)
    results.require(_state.CALL_REGIONS)
    groups = cohort_groups(results) if samples is None else _samples.chosen_groups(results, samples)
    if not len(groups):
        return nothing_to_draw(ax, f"No {_samples.noun(results)} to draw")
    names, levels = _commonest(results, groups, n_genes) if genes is None else _chosen(results, groups, genes)
    if not names:
        return nothing_to_draw(ax, "No driver is amplified or deeply deleted" if genes is None else "No gene to draw")
    if not shallow:
        levels[np.abs(levels) == 1] = 0
    order = _sample_order(levels)
    levels, n = levels[order], len(groups)

    named = n <= _MOST_NAMES
    ax = axes_or_new(ax, (float(np.clip(4 + 0.16 * n, 6, 11)), max(0.24 * len(names), 1) + (1.7 if named else 0.9)))
    entries = _draw_levels(ax, levels)
    ax.set(xlim=(-0.5, n - 0.5), ylim=(len(names) - 0.5, -0.5))
    ax.spines[:].set_visible(False)
    ax.yaxis.set_major_locator(FixedLocator(range(len(names))))
    ax.yaxis.set_major_formatter(_text.SpacedLabels(names))
    ax.tick_params(length=0, labelsize="small")
    labels = [_text.literal(name) for name in group_names(results)[groups[order]]] if named else []
    ax.set_xticks(range(len(labels)), labels, rotation=90, fontsize="x-small")
    deep = np.abs(levels) == 2
    _draw_shares(ax, deep.sum(axis=0), np.isfinite(levels).sum(axis=0))
    title = f"Amplified or deeply deleted in {deep.any(axis=1).sum():,} of {_samples.subject(results, n)}"
    ax.set_title(title, loc="left", fontsize="medium")
    place = {"bbox_to_anchor": (0.4, 0), "bbox_transform": inches_from(ax, 1, 1)}
    _text.legend_beside(ax, list(entries.values()), list(entries), **place)
    return ax


def _chosen(results: _state.Results, groups: Array, genes: Names) -> tuple[list[str], Array]:
    lookup = GeneNames(results.adata)
    places = lookup.places(genes)
    levels = group_values(results, "level", groups, _genome.nearest(places, results.genes), _genome.midpoints(places))
    return list(lookup.symbols_of(places.index)), levels


def _commonest(results: _state.Results, groups: Array, n_genes: int) -> tuple[list[str], Array]:
    drivers = scanned_drivers(results)
    levels = group_values(results, "level", groups, drivers["gene"].to_numpy(), _genome.midpoints(drivers))
    counts = pd.Series(np.sum(levels == drivers["level"].to_numpy(), axis=0))
    top = counts[counts > 0].nlargest(n_genes).index.to_numpy(int)
    top = top[np.argsort(-np.sum(np.abs(levels[:, top]) == 2, axis=0), kind="stable")]  # by the share that is shown
    return list(drivers["symbol"].iloc[top]), levels[:, top]


def _sample_order(levels: Array) -> Array:
    ranks = np.select([levels == level for level in (*_PRECEDENCE, 0)], range(5), 5)
    deep = np.minimum(ranks, 2)
    return np.lexsort(np.c_[deep, ranks].T[::-1])


def _draw_levels(ax: Axes, levels: Array) -> dict[str, Patch]:
    """Gives the entries of the legend."""
    kinds = [(*_colours.LEVELS[level], levels == level) for level in _PRECEDENCE]
    kinds += [("None", _NEUTRAL, levels == 0), ("Unknown", _colours.MISSING, np.isnan(levels))]
    gaps = len(levels) <= _MOST_GAPS
    box = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (0.4 if gaps else 0.5, 0.42)
    entries = {}
    for name, colour, chosen in kinds:
        if chosen.any():
            boxes: Any = np.argwhere(chosen)[:, None] + box
            style: dict[str, Any] = {"linewidths": 0, "antialiased": gaps, "snap": False, "rasterized": not gaps}
            ax.add_collection(PolyCollection(boxes, facecolors=colour, label=name, **style))
            entries[name] = Patch(color=colour)
    return entries


def _draw_shares(ax: Axes, counts: Array, known: Array) -> None:
    shares = [
        "n/a" if not n else "<1%" if 0 < count / n < 0.01 else f"{count / n:.0%}"
        for count, n in zip(counts, known, strict=True)
    ]
    right = ax.secondary_yaxis("right")
    right.spines[:].set_visible(False)
    right.set_ticks(range(len(shares)), shares)
    right.tick_params(length=0, labelsize="small")

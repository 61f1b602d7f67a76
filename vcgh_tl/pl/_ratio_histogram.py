"""The distribution of log2 ratios, and which of them are called."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from anndata import AnnData
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import StrMethodFormatter

from .. import _state
from .._core.kernels import Array, row_blocks
from .._options import Names, check_count, positions_of
from . import _colours, _samples, _text
from ._canvas import axes_or_new

_BLOCK = 2**20  # values
_RULES = {
    "noise": "calls beyond {:g} s.d. of each {unit}'s noise",
    "fold_change": "{:g}-fold change",
    "t_test": "t-test at p = {:g}",
    "sam": "SAM at FDR {:g}",
    "ratio_interval": "ratio interval at confidence {:g}",
}


def ratio_histogram(
    adata: AnnData, *, samples: Names = None, bins: int = 100, key: str = "vcgh", ax: Axes | None = None
) -> Axes:
    """Draw the histogram of log2 ratios with its fitted normal, as in Figure 1 of Geng et al. (2007).

    Values that :func:`~vcgh_tl.tl.ternarize` called induced or repressed are in colour. The thresholds are lines where
    one pair holds for every value: with `method="fold_change"` and no `groupby`. For cells the values are each cell's
    own, by locus, whatever the `groupby`.

    Parameters
    ----------
    adata
        Data with ternary calls. It may have been subset or reordered since.
    samples
        The names of the rows to pool. By default those that are not references, or all if every row is one.
    bins
        About how many bins to use. They span four standard deviations beyond the mean, and the thresholds. The fit and
        the shares count the values outside too.
    key
        The name of the analysis.
    ax
        The Axes to draw on. By default those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        With log2 ratios on x and counts on y.

    Examples
    --------
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.endometrial()
    >>> vc.tl.ternarize(adata, method="fold_change", correct=False)
    >>> ax = vc.pl.ratio_histogram(adata)
    """
    check_count("bins", bins, 2)
    results = _state.Results(adata, key)
    settings = results.settings(_state.TERNARIZE)
    are_cells = results.holds(_state.Results.cell_ratio)
    if are_cells:
        settings = replace(settings, groupby=None)  # a cell's calls are its own
    rows = positions_of(adata.obs_names, samples, "samples")
    if samples is None and not (is_reference := results.reference.to_numpy()).all():
        rows = rows[~is_reference]
    if are_cells:
        rows = rows[results.callable.to_numpy()[rows]]  # the others have zeros in place of ratios
    n, total, squares = sum(
        (np.array([len(values), values.sum(), np.square(values).sum()]) for values, _ in _values(results, rows)),
        np.zeros(3),
    )
    if not n:
        raise ValueError("These rows have no ratios: they are not callable. Choose others with samples=.")
    mean = total / n
    sd = np.sqrt(max(squares / n - mean**2, 0))
    cut = np.log2(settings.threshold) if settings.method == "fold_change" and settings.groupby is None else 0
    edges = _edges(max(abs(mean) + 4 * sd, 1.25 * cut, 0.1), bins, cut)
    counts = np.zeros((3, len(edges) + 1), int)  # repressed, unchanged, induced; the end bins take what lies outside
    for values, calls in _values(results, rows):
        places = (calls.astype(int) + 1) * counts.shape[1] + np.searchsorted(edges, values)
        counts += np.bincount(places, minlength=counts.size).reshape(counts.shape)

    ax = axes_or_new(ax, (6.4, 4))
    entries = _draw_bars(ax, edges, counts)
    if sd > 0:
        x = np.linspace(edges[0], edges[-1], 400)
        y = n * (edges[1] - edges[0]) * np.exp(-(((x - mean) / sd) ** 2) / 2) / (sd * np.sqrt(2 * np.pi))
        label = f"Fitted normal\nmean {_text.signed(mean)}, s.d. {sd:.2f}"
        entries[label] = ax.plot(x, y, color=_colours.INK, linewidth=1.2)[0]
    if cut:
        lines = [ax.axvline(x, 0, 0.66, color=_colours.INK, linewidth=0.8, linestyle="--") for x in (-cut, cut)]
        entries[f"Thresholds ±{cut:.3g}"] = lines[0]
    ax.set(xlim=(edges[0], edges[-1]), ylim=(0, 1.08 * ax.dataLim.y1), xlabel="log$_2$ ratio")
    units, noun = "Loci" if are_cells else "Genes", _samples.row_noun(results)
    ax.set_ylabel(units if len(rows) == 1 else f"{units} \N{MULTIPLICATION SIGN} {noun}s")
    ax.yaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    ax.spines[["top", "right"]].set_visible(False)
    subject = _text.literal(adata.obs_names[rows[0]]) if len(rows) == 1 else _text.counted(len(rows), noun)
    ax.set_title(f"{subject}: {_rule(settings, are_cells)}", loc="left", fontsize="medium")
    _text.legend(ax, list(entries.values()), list(entries), loc="upper right", handlelength=1.5, borderaxespad=0)
    return ax


def _values(results: _state.Results, rows: Array) -> Iterator[tuple[Array, Array]]:
    """The known ratios and their calls, a block of rows at a time."""
    are_cells = results.holds(_state.Results.cell_ratio)
    ratios, calls = (results.cell_ratio, results.cell_ternary) if are_cells else (results.ratio, results.ternary)
    for block in row_blocks(len(rows), max(1, _BLOCK // max(ratios.shape[1], 1))):
        values = np.asarray(ratios[rows[block]], float)
        known = np.isfinite(values)
        yield values[known], np.asarray(calls[rows[block]])[known]


def _edges(reach: float, bins: int, cut: float) -> Array:
    """Even bins about zero. A threshold falls on an edge, so that no bar is part called."""
    width = 2 * reach / bins
    if cut >= width / 2:
        width = cut / round(cut / width)
    half = np.ceil(reach / width)
    return np.arange(-half, half + 1) * width


def _draw_bars(ax: Axes, edges: Array, counts: Array) -> dict[str, Artist]:
    """Stack the unchanged values on the called ones. Gives the entries of the legend."""
    entries: dict[str, Artist] = {}
    base = np.zeros(len(edges) - 1)
    for name, row, colour in (("Induced", 2, _colours.GAIN), ("Repressed", 0, _colours.LOSS), ("Unchanged", 1, "#ccc")):
        top = base + counts[row, 1:-1]
        label = f"{name} {counts[row].sum() / counts.sum():.1%}"
        entries[label] = ax.stairs(top, edges, baseline=base, fill=True, color=colour, linewidth=0)
        base = top
    return entries


def _rule(settings: _state.Ternarize, are_cells: bool) -> str:
    rule = _RULES[settings.method].format(settings.threshold, unit="locus" if are_cells else "gene")
    return rule + (f", pooled by {_text.literal(settings.groupby)}" if settings.groupby is not None else "")

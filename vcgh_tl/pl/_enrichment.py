"""Networks x chromosomes."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator

from .. import _genome, _state, get
from .._core.kernels import Array
from .._options import as_list, check_count, positions_of
from . import _colours, _text
from ._canvas import axes_or_new, nothing_to_draw

# Each has a shape too, for print in grey.
_VERDICTS = {
    "aneuploidy": ("#d55e00", "o"),
    "amplicon": ("#7b4ea3", "D"),
    "tandem family": ("#009e73", "s"),
    "not copy number": ("#56b4e9", "^"),
    "untested": ("#f0e442", "v"),
    "arm only": ("#777777", "P"),
    "not enriched": ("#cccccc", "o"),
}
_SMALLEST_Q = 1e-10


def enrichment(
    adata: AnnData,
    *,
    by: Literal["chromosome", "arm"] = "chromosome",
    networks: int | str | Sequence[int | str] | None = None,
    n_top: int = 25,
    key: str = "vcgh",
    ax: Axes | None = None,
) -> Axes:
    """Draw where the genes of each network crowd, and what explains it.

    There is a mark wherever a network has genes. It grows as the q-value falls, and has an outline if that is
    significant at the `alpha` of the test. Its colour and shape give the verdict of :func:`~vcgh_tl.get.enrichment`.
    A significant arm takes the verdict of its chromosome, or "arm only" if that is not enriched.

    Parameters
    ----------
    adata
        Data on which :func:`~vcgh_tl.tl.chromosome_enrichment` has run.
    by
        A column for each chromosome, or for each arm.
    networks
        The names of the networks or gene sets to draw, in this order. By default the most significant.
    n_top
        How many to draw if `networks` is not given.
    key
        The name of the analysis.
    ax
        The Axes to draw on. By default those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        With column `j` at `x = j`, and row `i` at `y = i` from the top.

    Examples
    --------
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.endometrial()
    >>> vc.tl.chromosome_enrichment(adata, gene_sets={"HOXB": [f"HOXB{i}" for i in range(2, 9)]})
    >>> ax = vc.pl.enrichment(adata)
    """
    check_count("n_top", n_top)
    table = get.enrichment(adata, by=by, key=key)
    results = _state.Results(adata, key)
    settings, tests = results.settings(_state.CHROMOSOME_ENRICHMENT), results.verdicts
    found = results.found(_state.CHROMOSOME_ENRICHMENT)
    noun, alpha = "network" if found.networks else "gene set", settings.alpha
    if table.empty:
        reason = f"No {noun} has {settings.min_size} placed genes" if tests.empty else "No arms are known"
        return nothing_to_draw(ax, f"{reason}: nothing was tested")
    rows = _rows_to_draw(tests, table, networks, n_top, noun)
    columns, table = _columns(table, by)
    if by == "arm":
        table = table.merge(get.enrichment(adata, key=key)[["network", "Chromosome", "verdict"]], how="left")
        verdicts = np.where(table["verdict"] == "not enriched", "arm only", table["verdict"].astype(object))
        table["verdict"] = np.where(table["qvalue"] <= alpha, verdicts, "not enriched")
    table = table.assign(y=rows.get_indexer(table["network"])).query("y >= 0 and observed > 0")

    ax = axes_or_new(ax, (3.4 + (0.25 if by == "arm" else 0.21) * max(len(columns), 16), max(3, 1.2 + 0.2 * len(rows))))
    entries = _draw_marks(ax, table, alpha)
    ax.hlines(range(len(rows)), -0.5, len(columns) - 0.5, colors="#eeeeee", linewidths=0.5, zorder=0)
    for x in np.unique(table.loc[table["verdict"] != "not enriched", "x"]):
        ax.axvline(x, color="#dddddd", linewidth=0.5, zorder=0)
    names = [f"{name} ({n:,})" for name, n in tests.loc[rows, "n_placed"].items()]
    for axis, labels in ((ax.xaxis, columns), (ax.yaxis, names)):
        axis.set_major_locator(FixedLocator(range(len(labels))))
        axis.set_major_formatter(_text.SpacedLabels(labels))
    ax.tick_params(length=0, labelsize="small")
    ax.set(xlim=(-0.7, len(columns) - 0.3), ylim=(len(rows) - 0.3, -0.7), ylabel=f"{noun.capitalize()} (placed genes)")
    ax.set_xlabel("Chromosome arm" if by == "arm" else "Chromosome")
    title = f"{(tests['qvalue'] <= alpha).sum():,} of {_text.counted(len(tests), noun)} enriched"
    title += f" ({len(rows):,} drawn)" if len(rows) < len(tests) else ""
    title += f"\nCopy number: {found.evidence}"
    ax.set_title(title, loc="left", fontsize="medium")
    _text.legend_beside(ax, list(entries.values()), list(entries), labelspacing=0.7)
    return ax


def _rows_to_draw(tests: pd.DataFrame, table: pd.DataFrame, networks: object, n_top: int, noun: str) -> pd.Index:
    if networks is None:
        # Monte Carlo p-values tie at their floor, where the exact ones still differ.
        exact = table.groupby("network")["pvalue"].min().reindex(tests.index)
        return tests.index[np.lexsort((exact, tests["pvalue"]))[:n_top]]
    if not (wanted := [str(name) for name in as_list(networks)]):
        raise ValueError("networks= is empty. Name some, or leave it out to draw the most significant.")
    return tests.index[positions_of(tests.index, wanted, f"tested {noun}s")].unique()


def _columns(table: pd.DataFrame, by: str) -> tuple[list[str], pd.DataFrame]:
    """The names of the columns in genome order, and the table with the `x` of each row."""
    names = table["arm" if by == "arm" else "Chromosome"].astype(str)
    order = pd.DataFrame({"code": _genome.normalise_chromosomes(table["Chromosome"]).codes, "name": names})
    columns = pd.Index(order.drop_duplicates().sort_values(["code", "name"])["name"])
    return [name.removeprefix("chr") for name in columns], table.assign(x=columns.get_indexer(names))


def _area(qvalues: Array) -> Array:
    return 4 - 11 * np.log10(np.clip(qvalues, _SMALLEST_Q, 1))


def _draw_marks(ax: Axes, table: pd.DataFrame, alpha: float) -> dict[str, Artist]:
    """Gives the entries of the legend."""
    entries: dict[str, Artist] = {}
    for verdict, (colour, shape) in _VERDICTS.items():
        if len(own := table[table["verdict"] == verdict]):
            areas = _area(own["qvalue"].to_numpy()) * (0.75 if shape in "sD" else 1)  # these are drawn larger
            outline = np.where(own["qvalue"] <= alpha, 0.6, 0)
            marks = ax.scatter(own["x"], own["y"], areas, colour, marker=shape, label=verdict)
            marks.set(edgecolor=_colours.INK, linewidth=outline)
            entries[verdict.capitalize()] = Line2D([], [], marker=shape, ls="", ms=7, color=colour, mew=0)
    sizes = {f"q = {alpha:g}": alpha, "q = 1e\N{MINUS SIGN}5": 1e-5, "q ≤ 1e\N{MINUS SIGN}10": _SMALLEST_Q}
    for label, area in zip(sizes, _area(np.array(list(sizes.values()))), strict=True):
        entries[label] = Line2D([], [], marker="o", ls="", ms=area**0.5, mfc="none", mec=_colours.INK, mew=0.6)
    return entries

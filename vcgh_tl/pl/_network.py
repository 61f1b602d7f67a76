"""One relevance network."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree

from .. import _genome, _state
from .._core.kernels import Array
from .._core.networks.communities import strongest_edges
from .._gene_names import GeneNames
from .._options import Seed, as_list, check_count, positions_of, seed_of
from . import _colours, _text
from ._canvas import axes_or_new, nothing_to_draw
from ._graph_layout import graph_layout
from ._point_labels import PointLabels

_MOST_EDGES = 300  # beyond these, each gene keeps only its strongest
_NEIGHBOURS = 4
_ALL_NAMED, _HUBS = 60, 20
_LEGEND_ROWS = 27
# Nobody can tell 24 colours apart, so twelve go round with one shape after another.
_PALETTE = ["#e69f00", "#56b4e9", "#009e73", "#f0e442", "#0b5394", "#e78ac3"]
_PALETTE += ["#7b4ea3", "#d7301f", "#a6d854", "#8c564b", "#b8f0e6", "#222222"]
_SHAPES = "os^Dv"


def network(
    adata: AnnData,
    network: int | str = 1,
    *,
    labels: bool | int | Sequence[str] | None = None,
    n_neighbours: int | None = None,
    rng: Seed = 0,
    key: str = "vcgh",
    ax: Axes | None = None,
) -> Axes:
    """Draw a relevance network with its genes coloured by chromosome, as in Figure 2 of Klus et al. (2001).

    A chromosome has the same colour and shape in every network. Wider edges have more mutual information, and those
    between genes with opposed calls are dashed.

    Parameters
    ----------
    adata
        Data on which :func:`~vcgh_tl.tl.relevance_networks` has run. Genes that were dropped since are not drawn.
    network
        Its name in :func:`~vcgh_tl.get.networks`: 1 is the largest.
    labels
        The genes to name, by their symbols: a list, a number of the best connected, all (True) or none (False). By
        default all of up to 60 genes, or else 20. A name that would touch another is left out; a larger figure has room
        for more.
    n_neighbours
        Draw an edge only if it is among so many strongest of either gene, or holds the network together. By default all
        edges of up to 300, or else 4 for each gene. The title says how many are drawn.
    rng
        Seed for the layout.
    key
        The name of the analysis.
    ax
        The Axes to draw on. By default those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        With the genes between -1 and 1 on both axes, which are hidden.

    Examples
    --------
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.endometrial()[:, :3000].copy()
    >>> vc.tl.relevance_networks(adata)
    >>> ax = vc.pl.network(adata, network=1)
    """
    check_count("n_neighbours", 1 if n_neighbours is None else n_neighbours)
    results = _state.Results(adata, key)
    known = results.networks.index
    if known.empty:
        return nothing_to_draw(ax, "No networks: no pair is above the threshold")
    name = known[positions_of(known, str(network), "networks")[0]]
    genes = np.flatnonzero(results.network.isin([name]))
    if not len(genes):
        return nothing_to_draw(ax, f"No gene of network {name} is left")
    # In order of their names, so that the layout does not depend on the order of var.
    genes = genes[np.argsort(adata.var_names[genes].to_numpy(object), kind="stable")]
    graph, signs = (matrix[genes][:, genes].sorted_indices() for matrix in (results.mi, results.mi_sign))
    n_edges, lookup = graph.nnz // 2, GeneNames(results.adata)
    named = _named(labels, lookup, genes, graph.sum(axis=1))
    edges = _thinned(graph, n_neighbours or (len(genes) if n_edges <= _MOST_EDGES else _NEIGHBOURS))
    points = graph_layout(edges, seed_of(rng))

    ax = axes_or_new(ax, (5, 3.4) if len(genes) <= 10 else (7, 5) if len(genes) <= _ALL_NAMED else (8, 6))
    diameter = float(np.clip(70 / np.sqrt(len(genes)), 2.5, 11))
    entries = _draw_genes(ax, points, _chromosomes(results.adata.var)[genes], diameter)
    entries |= _draw_edges(ax, points, edges, signs)
    if len(named):
        PointLabels(ax, points, diameter / 2 + 0.5, named, list(lookup.symbols[genes[named]]))
    reach = np.maximum(np.abs(points).max(axis=0), 0.5) * (
        1.6 if len(genes) <= 10 else 1.2 if len(genes) < 100 else 1.08
    )
    ax.set(xlim=(-reach[0], reach[0]), ylim=(-reach[1], reach[1]))
    ax.set_axis_off()
    title = f"Network {name}: {_text.counted(len(genes), 'gene')}, {_text.counted(n_edges, 'edge')}"
    ax.set_title(title + (f" ({edges.nnz:,} drawn)" if edges.nnz < n_edges else ""), loc="left", fontsize="medium")
    style = {"title": "Chromosome (genes)", "ncols": -(-len(entries) // _LEGEND_ROWS), "labelspacing": 0.3}
    _text.legend_beside(ax, list(entries.values()), list(entries), **style)
    return ax


def _thinned(graph: sparse.csr_array, n_neighbours: int) -> sparse.coo_array:
    """Each gene's strongest edges, and the strongest spanning tree: without it, tight groups would drift off."""
    tree = sparse.csr_array(-minimum_spanning_tree(-sparse.triu(graph)))
    return sparse.coo_array(tree.maximum(strongest_edges(graph, n_neighbours)))


def _named(labels: bool | int | Sequence[str] | None, lookup: GeneNames, genes: Array, strength: Array) -> Array:
    """The genes to name, in the order in which they get room."""
    if labels is None:
        labels = True if len(genes) <= _ALL_NAMED else _HUBS
    if isinstance(labels, bool):
        labels = len(genes) * labels
    if not isinstance(labels, int | np.integer):
        wanted = as_list(labels)
        found = [np.flatnonzero(np.isin(genes, columns)) for columns in lookup.columns(wanted)]
        if unknown := [name for name, places in zip(wanted, found, strict=True) if not len(places)]:
            raise KeyError(f"Unknown genes of this network: {unknown[:10]}. It has {list(lookup.symbols[genes[:3]])}.")
        return np.array([place for places in found for place in places], int)
    check_count("labels", labels, 0)
    return np.argsort(-strength, kind="stable")[:labels]


def _chromosomes(var: pd.DataFrame) -> pd.Categorical:
    """Each gene's chromosome. Networks need no positions, so there may be none."""
    column = next((name for name in ("Chromosome", "chromosome") if name in var), None)
    return _genome.normalise_chromosomes(var[column] if column else np.full(len(var), None))


def _draw_genes(ax: Axes, points: Array, chromosomes: pd.Categorical, diameter: float) -> dict[str, Artist]:
    """Gives the entries of the legend."""
    entries: dict[str, Artist] = {}
    codes, counts = np.unique(chromosomes.codes.astype(int), return_counts=True)
    for code, count in sorted(zip(codes, counts, strict=True), key=lambda pair: pair[0] < 0):
        name, colour, shape = "unplaced", "white", "o"
        if code >= 0:
            turn, place = divmod(code, len(_PALETTE))
            name, colour = chromosomes.categories[code].removeprefix("chr"), _PALETTE[place]
            shape = _SHAPES[turn % len(_SHAPES)]
        size = diameter * (0.88 if shape in "sD" else 1)  # for equal areas
        x, y = points[chromosomes.codes == code].T
        ax.scatter(x, y, size**2, colour, marker=shape, edgecolors=_colours.INK, linewidths=diameter / 20, zorder=3)
        entries[f"{name} ({count:,})"] = Line2D(
            [], [], marker=shape, ls="", ms=6, mfc=colour, mec=_colours.INK, mew=0.4
        )
    return entries


def _draw_edges(ax: Axes, points: Array, edges: sparse.coo_array, signs: sparse.csr_array) -> dict[str, Artist]:
    """Gives the entries of the legend, if there are two kinds to tell apart."""
    if not edges.nnz:
        return {}
    opposed = signs[edges.row, edges.col] < 0
    widths = np.clip(14 / np.sqrt(edges.nnz), 0.3, 1.5) * (0.3 + 0.7 * edges.data / edges.data.max())
    segments, entries = points[np.stack(edges.coords, axis=1)], dict[str, Artist]()
    for name, chosen, colour, style in (("Alike", ~opposed, "#a6a6a6", "-"), ("Opposed", opposed, _colours.GAIN, "--")):
        if chosen.any():
            lines = LineCollection(list(segments[chosen]), colors=colour, linewidths=widths[chosen], label=name)
            lines.set(linestyle=style, zorder=1)
            ax.add_collection(lines)
            entries[f"{name} calls"] = Line2D([], [], color=colour, ls=style, linewidth=1)
    return entries if opposed.any() else {}

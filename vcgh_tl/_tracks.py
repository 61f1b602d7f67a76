"""From stored results, which are by group and by bin, to values by row and by gene."""

import numpy as np
import pandas as pd

from . import _blocks, _genome, _rows, _state
from ._core.cells.cell_model import locus_precision
from ._core.kernels import Array
from ._core.runs import Runs
from ._gene_names import GeneNames
from ._options import Names, check_choice, positions_of

_NOISE_CELLS = 2000


def group_values(
    results: _state.Results, kind: str, groups: Array, genes: Array, centres: Array | None = None
) -> Array:
    """Log2 ratios, states or levels for rows of the stored tables of groups and of genes. A gene of -1 gives NaN.

    Where the `genes` only stand in for others, `centres` has the positions of those.
    """
    if kind in ("state", "level"):
        distinct, rows = np.unique(groups, return_inverse=True)
        values = gather(group_states(results, distinct, kind), rows, genes)
        values[~results.groups["callable"].to_numpy()[groups]] = np.nan
        return values
    if not results.holds(_state.Results.log2):
        results.require(_state.LOD_SCAN)
        raise ValueError("The scan ran on your own calls=, which hold no log2 ratios. Only the states are known.")
    values = by_gene(results, results.log2, groups, genes)
    if results.holds(_state.Results.focal):
        _add_focal(results, values, groups, genes, centres)
    return values


def _add_focal(results: _state.Results, values: Array, groups: Array, genes: Array, centres: Array | None) -> None:
    """Raise or lower the genes of focal events by their posterior mean."""
    focal = results.focal
    focal = focal[np.isin(owners := results.groups.index.get_indexer(focal["group"]), groups)]
    limits = _genome.span(results.genes, focal["first"].to_numpy(), focal["stop"].to_numpy())
    by_gene, by_group = np.argsort(genes, kind="stable"), pd.Series(groups).groupby(groups).indices
    spans = np.searchsorted(genes[by_gene], focal[["first", "stop"]].to_numpy())
    for i, owner in enumerate(owners[np.isin(owners, groups)]):
        columns = by_gene[slice(*spans[i])]
        if centres is not None:  # an unexpressed gene beyond the last that shows an event may well lie outside it
            columns = columns[(centres[columns] >= limits["Start"][i]) & (centres[columns] <= limits["End"][i])]
        places = np.ix_(by_group[owner], columns)
        values[places] += focal["probability"].iat[i] * (focal["log2_ratio"].iat[i] - values[places])


def by_gene(results: _state.Results, by_bin: Array, groups: Array, genes: Array) -> Array:
    """From a stored matrix of groups x bins to some groups and genes."""
    return gather(by_bin, groups, np.r_[results.genes["bin"].to_numpy(), -1][genes])


def some_cells(results: _state.Results, among: Array, limit: int) -> Array:
    """At most `limit` of the cells for which `among` is true, chosen by their values."""
    order = _rows.value_order(results.cell_ratio, results.cell_loci.index, 0)
    return order[among[order]][:limit]


def cell_precision(results: _state.Results) -> Array:
    """One over the variance of each locus among the cells of a group."""
    sample = some_cells(results, results.callable.to_numpy(), _NOISE_CELLS)
    return locus_precision(results.cell_ratio[sample], pd.Categorical(results.pool).codes[sample])


def at_cell_loci(results: _state.Results, by_gene: Array) -> Array:
    """From rows x scanned genes to their means at the cells' loci."""
    loci = results.cell_loci
    return np.nan_to_num(_rows.group_means(by_gene.T, _genome.nearest(results.genes, loci), len(loci)).T)


def group_states(results: _state.Results, groups: Array, kind: str = "state") -> Array:
    """Distinct `groups` x scanned genes: -1, 0 or +1 or, for the `kind` "level", from -2 to +2."""
    regions = results.regions
    row = results.groups.index[groups].get_indexer(regions["group"])
    regions, row = regions[row >= 0], row[row >= 0]
    steps = np.zeros((len(groups), len(results.genes) + 1), np.int8)
    sign = np.where(regions["state"] == "gain", 1, -1).astype(np.int8)
    if kind == "level" and "level" in regions:
        sign = regions["level"].to_numpy(np.int8)
    steps[row, regions["first"]] = sign
    steps[row, regions["stop"]] -= sign
    return np.cumsum(steps[:, :-1], axis=1, dtype=np.int8)


def window_runs(results: _state.Results, windows: pd.DataFrame) -> Runs:
    """A stored table of windows, as runs of genes in the rows of the table of groups."""
    row = results.groups.index.get_indexer(windows["group"].cat.categories)[windows["group"].cat.codes]
    return Runs(row, windows["first"].to_numpy(), windows["stop"].to_numpy())


def region_runs(results: _state.Results, groups: Array) -> tuple[Runs, Array]:
    """The regions of distinct `groups`, whose places there are the runs' rows, and their log2 ratios."""
    regions = results.regions
    row = results.groups.index[groups].get_indexer(regions["group"])
    runs = Runs(row, regions["first"].to_numpy(), regions["stop"].to_numpy())
    return runs.pick(row >= 0), regions["log2_ratio"].to_numpy()[row >= 0]


def selection(results: _state.Results, samples: Names, genes: Names, by: str) -> tuple[Array, pd.DataFrame]:
    """The rows that are asked for, and the positions of the columns."""
    check_choice("by", by, ["gene", "locus"])
    adata, loci = results.adata, results.loci
    if missing := sorted({"Chromosome", "Start", "End"} - set(adata.var)):
        raise KeyError(f"`var` has lost {missing}. Run `pp.annotate_genes`, and then the scan, again.")
    rows = positions_of(adata.obs_names, samples, "samples")
    places = adata.var[["Chromosome", "Start", "End"]] if genes is None else GeneNames(adata).places(genes)
    if by == "locus":
        places = loci if genes is None else loci.iloc[np.setdiff1d(_genome.nearest(places, loci), -1)]
    _blocks.check_size((len(rows), len(places)), "The result", "Ask for less with samples=, genes= or by='locus'.")
    return rows, places


def gather(values: Array, rows: Array, columns: Array) -> Array:
    """Some rows and columns, as float32. A column of -1 gives NaN."""
    if len(rows) < len(values):
        gathered = values[rows].take(columns, axis=1).astype(np.float32, copy=False)
    else:
        gathered = values.take(columns, axis=1).astype(np.float32, copy=False)[rows]
    gathered[:, columns < 0] = np.nan
    return gathered

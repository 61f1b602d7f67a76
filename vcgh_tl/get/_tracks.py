"""Matrices of rows x genes."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd
from anndata import AnnData

from .. import _blocks, _genome, _slots
from .._core.kernels import Array
from .._options import as_list, check_choice
from ._groups import group_rows

Names = str | Sequence[str] | None


def lod(
    adata: AnnData,
    *,
    kind: Literal["gain", "loss"] = "gain",
    samples: Names = None,
    genes: Names = None,
    by: Literal["gene", "locus"] = "gene",
    key: str = "vcgh",
) -> pd.DataFrame:
    """The LOD scores of :func:`~vcgh_tl.tl.lod_scan`.

    Parameters
    ----------
    adata
        Scanned data. It may have been subset or reordered since.
    kind
        The scores for gain or for loss.
    samples, genes
        The names of the rows and genes to return. By default all.
    by
        `"gene"`: a column for each of `var_names`. A gene that was left out of the scan takes the value of the nearest
        locus; one with no position, or on a chromosome that was not scanned, is NaN. `"locus"`: the scan's own
        columns, in genome order.
    key
        The name of the analysis.

    Returns
    -------
    pandas.DataFrame
        Rows x genes. Rows that are not callable are NaN.

    Raises
    ------
    MemoryError
        If the result would have more than 500 million values.

    Examples
    --------
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.endometrial()
    >>> vc.tl.lod_scan(adata)
    >>> vc.get.lod(adata, kind="loss", genes=["PTEN", "TP53"]).shape
    (109, 2)
    """
    check_choice("kind", kind, ["gain", "loss"])
    results = _slots.Results(adata, key)
    track = np.asarray(results[f"lod_{kind}"])
    rows, places = selection(results, samples, genes, by)
    values = _gather(track, rows, _genome.nearest(places, results["loci"]))
    values[~results["groups"]["callable"].to_numpy()[group_rows(results)[rows]]] = np.nan
    return pd.DataFrame(values, adata.obs_names[rows], places.index, copy=False)


def copy_number(
    adata: AnnData,
    *,
    kind: Literal["log2", "state"] = "log2",
    samples: Names = None,
    genes: Names = None,
    by: Literal["gene", "locus"] = "gene",
    key: str = "vcgh",
) -> pd.DataFrame:
    """The estimated copy number, relative to each row's neutral level.

    Parameters
    ----------
    adata
        Scanned data. It may have been subset or reordered since.
    kind
        `"log2"`: the log2 ratio, from :func:`~vcgh_tl.tl.lod_scan`. `"state"`: -1 for loss, 0 and +1 for gain, from
        :func:`~vcgh_tl.tl.call_regions`.
    samples, genes, by
        As for :func:`lod`.
    key
        The name of the analysis.

    Returns
    -------
    pandas.DataFrame
        Rows x genes, NaN where nothing is known.

    Raises
    ------
    MemoryError
        If the result would have more than 500 million values.

    Examples
    --------
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.endometrial()
    >>> vc.tl.call_regions(adata)
    >>> adata.obs["MYC gained"] = vc.get.copy_number(adata, kind="state", genes="MYC")["MYC"] > 0
    """
    check_choice("kind", kind, ["log2", "state"])
    results = _slots.Results(adata, key)
    rows, places = selection(results, samples, genes, by)
    values = group_values(results, kind, group_rows(results)[rows], _genome.nearest(places, results["genes"]))
    return pd.DataFrame(values, adata.obs_names[rows], places.index, copy=False)


def group_values(results: _slots.Results, kind: str, groups: Array, genes: Array) -> Array:
    """Log2 ratios or states for rows of the stored tables of groups and of genes. A gene of -1 gives NaN."""
    if kind == "state":
        distinct, rows = np.unique(groups, return_inverse=True)
        values = _gather(group_states(results, distinct), rows, genes)
        values[~results["groups"]["callable"].to_numpy()[groups]] = np.nan
        return values
    if "log2" not in results:
        raise ValueError("The scan ran on your own calls=, which hold no log2 ratios. Only the states are known.")
    return by_gene(results, results["log2"], groups, genes)


def by_gene(results: _slots.Results, by_bin: Array, groups: Array, genes: Array) -> Array:
    """From a stored matrix of groups x bins to some groups and genes."""
    return _gather(by_bin, groups, np.r_[results["genes"]["bin"].to_numpy(), -1][genes])


def group_states(results: _slots.Results, groups: Array) -> Array:
    """Distinct `groups` x scanned genes: -1, 0 or +1."""
    regions = results["regions"]
    row = results["groups"].index[groups].get_indexer(regions["group"])
    regions, row = regions[row >= 0], row[row >= 0]
    steps = np.zeros((len(groups), len(results["genes"]) + 1), np.int8)
    sign = np.where(regions["state"] == "gain", 1, -1).astype(np.int8)
    steps[row, regions["first"]] = sign
    steps[row, regions["stop"]] -= sign
    return np.cumsum(steps[:, :-1], axis=1, dtype=np.int8)


def positions_of(index: pd.Index, names: Names, what: str) -> Array:
    """Where `names` stand in `index`, in their order. All of it for None."""
    if names is None:
        return np.arange(len(index))
    wanted = as_list(names)
    found, missing = index.get_indexer_non_unique(pd.Index(wanted, dtype=object))
    if len(missing):
        raise KeyError(f"Unknown {what}: {[wanted[i] for i in missing[:10]]}. The names are like {list(index[:3])}.")
    return found


def selection(results: _slots.Results, samples: Names, genes: Names, by: str) -> tuple[Array, pd.DataFrame]:
    """The rows that are asked for, and the positions of the columns."""
    check_choice("by", by, ["gene", "locus"])
    adata, loci = results.adata, results["loci"]
    if missing := sorted({"Chromosome", "Start", "End"} - set(adata.var)):
        raise KeyError(f"`var` has lost {missing}. Run `pp.annotate_genes`, and then the scan, again.")
    rows = positions_of(adata.obs_names, samples, "samples")
    places = adata.var[["Chromosome", "Start", "End"]].iloc[positions_of(adata.var_names, genes, "genes")]
    if by == "locus":
        places = loci if genes is None else loci.iloc[np.setdiff1d(_genome.nearest(places, loci), -1)]
    _blocks.check_size((len(rows), len(places)), "The result", "Ask for less with samples=, genes= or by='locus'.")
    return rows, places


def _gather(values: Array, rows: Array, columns: Array) -> Array:
    if len(rows) < len(values):
        gathered = values[rows].take(columns, axis=1).astype(np.float32, copy=False)
    else:
        gathered = values.take(columns, axis=1).astype(np.float32, copy=False)[rows]
    gathered[:, columns < 0] = np.nan
    return gathered

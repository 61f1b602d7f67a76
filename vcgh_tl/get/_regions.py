"""The table of regions."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from anndata import AnnData

from .. import _blocks, _genome, _state
from .._options import Names, check_choice, positions_of
from .._state import group_rows


def regions(
    adata: AnnData,
    *,
    samples: Names = None,
    by: Literal["sample", "group"] = "sample",
    as_pyranges: bool = False,
    key: str = "vcgh",
) -> pd.DataFrame | Any:
    """The regions of :func:`~vcgh_tl.tl.call_regions`.

    Parameters
    ----------
    adata
        Data with called regions. It may have been subset or reordered since.
    samples
        The names of the rows whose regions to return. By default all.
    by
        `"sample"` lists each row's regions. `"group"` lists those of each group once, with its name as `sample`.
    as_pyranges
        Return a PyRanges.
    key
        The name of the analysis.

    Returns
    -------
    pandas.DataFrame or PyRanges
        `sample`, `Chromosome`, `Start`, `End` (0-based, half-open), `state` (`"gain"` or `"loss"`), `log2_ratio`,
        `lod`, `qvalue`, `n_genes` (scanned genes), `cytoband`; `log2_low` and `log2_high`, a 95% interval for the ratio;
        `level` (-2, -1, +1 or +2) and the `probability` that it is -2 or +2; and the `genes` of a region of up to 30. A
        sample's regions do not overlap.

    Examples
    --------
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.endometrial()
    >>> vc.tl.call_regions(adata)
    >>> gains = vc.get.regions(adata).query("state == 'gain' and Chromosome == 'chr1'")
    """
    check_choice("by", by, ["sample", "group"])
    results = _state.Results(adata, key)
    table = for_rows(results, results.regions, samples, by).drop(columns=["first", "stop"])
    return intervals(table, as_pyranges)


def for_rows(results: _state.Results, table: pd.DataFrame, samples: Names, by: str) -> pd.DataFrame:
    """A stored table that is sorted by `group`, with that column replaced by `sample`: the rows of the object."""
    rows = positions_of(results.adata.obs_names, samples, "samples")
    groups, names = group_rows(results)[rows], results.adata.obs_names[rows]
    if by == "group":
        groups = pd.unique(groups)
        names = results.groups.index[groups]
    owners = results.groups.index.get_indexer(table["group"])
    first, stop = np.searchsorted(owners, groups), np.searchsorted(owners, groups, "right")
    sizes = stop - first
    _blocks.check_size((int(sizes.sum()), 2 * table.shape[1]), "The table", "Ask for less with samples= or by='group'.")
    picked = table.iloc[np.arange(sizes.sum()) + np.repeat(stop - np.cumsum(sizes), sizes)].drop(columns="group")
    picked.insert(0, "sample", names.repeat(sizes))
    return picked.reset_index(drop=True)


def intervals(table: pd.DataFrame, as_pyranges: bool) -> pd.DataFrame | Any:
    """A table of intervals as users get it."""
    table = table.astype({name: str for name in ("cytoband", "genes") if name in table})
    return _genome.to_pyranges(table) if as_pyranges else table

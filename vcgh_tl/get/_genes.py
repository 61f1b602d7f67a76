"""The table of genes."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from .. import _genome, _state
from .._gene_names import GeneNames
from .._state import cohort_groups
from .._tracks import group_states


def genes(adata: AnnData, *, as_pyranges: bool = False, key: str = "vcgh") -> pd.DataFrame | Any:
    """What is known of each gene so far.

    Parameters
    ----------
    adata
        Data whose genes have been placed.
    as_pyranges
        Return a PyRanges of the placed genes, with their names as `gene`.
    key
        The name of the analysis.

    Returns
    -------
    pandas.DataFrame or PyRanges
        Indexed by `var_names`: `Chromosome`, `Start`, `End`, `cytoband`, `arm` and `symbol` (the gene's own name if it
        has none). After `pp.log_ratio` also `scanned`, `noise`, `response` and `weight`. After `tl.call_regions` also
        `gain_frequency` and `loss_frequency`, over the callable groups that are not references.

    Examples
    --------
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.endometrial()
    >>> vc.tl.call_regions(adata)
    >>> vc.get.genes(adata).nlargest(100, "gain_frequency")["arm"].mode()[0]
    '1q'
    """
    results = _state.Results(adata, key)
    if not _state.has_positions(results.adata):
        raise KeyError("The genes have no positions. Run `pp.annotate_genes` first.")
    table = results.adata.var[_state.POSITION_COLUMNS].assign(symbol=GeneNames(results.adata).symbols)
    if results.has(_state.LOG_RATIO):
        table["scanned"] = results.weight.notna().to_numpy()
        table = table.assign(noise=results.noise.array, response=results.response.array, weight=results.weight.array)
    if results.has(_state.CALL_REGIONS):
        states, places = group_states(results, cohort_groups(results)), _genome.nearest(table, results.genes)
        for name, sign in (("gain_frequency", 1), ("loss_frequency", -1)):
            table[name] = np.r_[np.count_nonzero(states == sign, axis=0) / (len(states) or np.nan), np.nan][places]
    return _genome.to_pyranges(table.rename_axis("gene").reset_index()) if as_pyranges else table

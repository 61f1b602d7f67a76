"""The table of clones."""

from typing import Any, Literal

import pandas as pd
from anndata import AnnData

from .. import _state
from .._options import check_choice
from ._regions import intervals


def clones(
    adata: AnnData, *, kind: Literal["regions", "differences"] = "regions", as_pyranges: bool = False, key: str = "vcgh"
) -> pd.DataFrame | Any:
    """The regions of the clones of :func:`~vcgh_tl.tl.find_clones`, or what sets each apart.

    Parameters
    ----------
    adata
        Data with clones. Those that it no longer has cells of are left out.
    kind
        `"regions"`: each clone's gains and losses. `"differences"`: the parts of those that its closest relative
        lacks, with the difference between the two as `log2_ratio`.
    as_pyranges
        Return a PyRanges.
    key
        The name of the analysis.

    Returns
    -------
    pandas.DataFrame or PyRanges
        `clone`, `Chromosome`, `Start`, `End`, `state`, `log2_ratio`, `n_genes`, `cytoband` and the clone's `n_cells`,
        `patient` and `support`. That is the LOD, in genes that did not help to form it, of what parts it from its
        closest relative or else from a flat genome. It is NaN for your own groups.

    Examples
    --------
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.oligodendroglioma()
    >>> vc.tl.find_clones(adata)
    >>> private = vc.get.clones(adata, kind="differences")
    """
    check_choice("kind", kind, ["regions", "differences"])
    results = _state.Results(adata, key)
    table, sizes = results.clones.astype({"clone": str}), results.clone.value_counts()
    table = table.assign(n_cells=sizes.reindex(table["clone"], fill_value=0).to_numpy(int))
    if results.holds(_state.Results.clone_table):
        table = table.join(results.clone_table, on="clone")
    table = table[(table["is_difference"] == (kind == "differences")) & (table["n_cells"] > 0)]
    return intervals(table.drop(columns="is_difference").reset_index(drop=True), as_pyranges)

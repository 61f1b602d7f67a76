"""Sets of genes, from the networks or from elsewhere."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from .. import _state
from .._core.kernels import Array
from .._logging import logger
from .._options import as_list

_MARKERS = 100


def gene_sets_of(adata: AnnData, source: Any) -> dict[str, Array]:
    """The columns of `var` in each set."""
    if isinstance(source, str):
        if source not in adata.var and source not in adata.uns:
            raise KeyError(f"gene_sets={source!r} is neither a column of `var` nor a key of `uns`.")
        source = adata.var[source] if source in adata.var else adata.uns[source]
    if isinstance(source, Mapping) and getattr(getattr(source.get("names"), "dtype", None), "names", None):
        source = _markers(source)
    if isinstance(source, pd.DataFrame):
        if not {"group", "names"} <= set(source.columns):
            raise ValueError(f"A table of gene sets needs columns 'group' and 'names', not {list(source.columns)}.")
        source = source.set_index("names")["group"]
    if isinstance(source, pd.Series):
        source = {label: genes.index for label, genes in source.groupby(source.array, observed=True)}
    if not isinstance(source, Mapping):
        source = {"genes": source}
    columns = pd.concat(
        [pd.Series(range(adata.n_vars), names) for names in (adata.var_names, _state.gene_names(adata))]
    )
    named = pd.DataFrame(
        [(str(label), str(gene)) for label, genes in source.items() for gene in as_list(genes)], columns=["set", "gene"]
    )
    matched = named.merge(columns.rename("column"), left_on="gene", right_index=True)
    if matched.empty:
        raise ValueError(
            f"No gene of the sets is in `var`: they have {list(named['gene'][:3])}, it {list(adata.var_names[:3])}."
        )
    if lost := list(named["gene"][~named["gene"].isin(columns.index)].unique()):
        logger.info(f"Left out {len(lost):,} genes of the sets that are not in var: {lost[:10]}")
    return {label: np.unique(rows) for label, rows in matched.groupby("set", sort=False)["column"]}


def _markers(ranking: Mapping[str, Any]) -> dict[str, Array]:
    """The top genes of each group of `rank_genes_groups`, which by default ranks them all."""
    sets = {}
    for group in ranking["names"].dtype.names:
        raised = ranking["scores"][group] > 0
        if "pvals_adj" in ranking:
            raised &= ranking["pvals_adj"][group] <= 0.05
        sets[group] = ranking["names"][group][raised][:_MARKERS]
    return sets

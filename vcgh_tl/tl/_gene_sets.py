"""Sets of genes, from the networks or from elsewhere."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from .._core.kernels import Array
from .._gene_names import GeneNames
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
    lookup = GeneNames(adata)
    named = {str(label): [str(gene) for gene in as_list(genes)] for label, genes in source.items()}
    names = list(dict.fromkeys(gene for genes in named.values() for gene in genes))
    columns = dict(zip(names, lookup.columns(names), strict=True))
    lost = [name for name in names if not len(columns[name])]
    if len(lost) == len(names):
        raise ValueError(f"No gene of the sets is in `var`: they have {names[:3]}, it {list(adata.var_names[:3])}.")
    if lost:
        logger.info(f"Left out {len(lost):,} genes of the sets that are not in var: {lost[:10]}")
    sets = {label: np.concatenate([columns[gene] for gene in genes]) for label, genes in named.items() if genes}
    return {label: np.unique(found) for label, found in sets.items() if len(found)}


def _markers(ranking: Mapping[str, Any]) -> dict[str, Array]:
    """The top genes of each group of `rank_genes_groups`, which by default ranks them all."""
    sets = {}
    for group in ranking["names"].dtype.names:
        raised = ranking["scores"][group] > 0
        if "pvals_adj" in ranking:
            raised &= ranking["pvals_adj"][group] <= 0.05
        sets[group] = ranking["names"][group][raised][:_MARKERS]
    return sets

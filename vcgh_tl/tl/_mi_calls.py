"""The calls that mutual information is computed on."""

import numpy as np
from anndata import AnnData

from .. import _expression, _genome, _rows, _state
from .._core.kernels import Array
from .._core.networks.relevance import MISSING
from .._core.segment import ternary
from .._logging import logger


def sample_calls(adata: AnnData, settings: _state.MutualInformation) -> tuple[Array, Array]:
    """Rows x `var` of int8 with `MISSING` where unknown, and which rows count: one for each group of tumours."""
    is_reference = _rows.reference_mask(adata, settings.reference_key, settings.reference_cat)
    groups = _rows.group_labels(adata, settings.groupby, is_reference)
    if settings.calls is not None:
        values, limit = _rows.by_group(_expression.own_calls(adata, settings.calls), groups), 1e-6
    else:
        cohort, mode = _expression.read_cohort(adata, settings)
        if mode == "cells":
            raise ValueError(
                "In single cells most values are uninformative zeros, so genes would be linked by depth. "
                "Pool the cells first, as in `sc.get.aggregate(adata, by='sample', func='sum')`, and pass layer='sum'."
            )
        values = _rows.by_group(_expression.plain_ratios(cohort).values, groups)
        limit = np.log2(settings.fold_change) - 1e-6
    calls = ternary.beyond(values, float(limit))
    calls[np.isnan(values)] = MISSING
    by_name = np.argsort(adata.obs_names.to_numpy(object), kind="stable")
    counted = np.zeros(adata.n_obs, bool)
    counted[by_name[np.unique(groups.codes[by_name], return_index=True)[1]]] = True
    counted &= ~is_reference & (calls != MISSING).any(axis=1)[groups.codes]
    return calls[groups.codes], counted


def worth_testing(results: _state.Run, calls: Array, entropy: Array) -> Array:
    """Genes that are known in half of the samples, and of several probes for one gene the most informative.

    A pair with few samples in common scores high by chance, and would lift the threshold for all. Probes of one gene
    would make a network of their own, on one chromosome.
    """
    worthy = np.count_nonzero(calls != MISSING, axis=1) >= calls.shape[1] / 2
    try:
        results.ensure_positions()
    except ValueError as error:
        logger.info(f"The genes have no positions, so each column counts as a gene. {error}")
        return worthy
    if (placed := worthy & results.adata.var["Chromosome"].notna().to_numpy()).any():
        order = _genome.GeneOrder.of(results.adata.var, placed)
        ranked = order.columns[np.lexsort((-entropy[order.columns], order.gene_of_column))]
        worthy[np.delete(ranked, order.edges[:-1])] = False
    return worthy

"""The calls that mutual information is computed on."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .. import _genome, _rows, _slots
from .._core.kernels import Array
from .._core.networks.relevance import MISSING
from .._core.segment import ternary
from .._logging import logger
from ..pp import _bulk
from ..pp._log_ratio import ensure_positions, read_cohort
from ._scan_input import own_calls

RATIO_OPTIONS = ("scale", "mode", "reference_key", "reference_cat", "reference", "floor", "layer")


def sample_calls(results: _slots.Results, settings: Mapping[str, Any], reference: Any) -> tuple[Array, Array]:
    """Rows x `var` of int8 with `MISSING` where unknown, and which rows count: one for each group of tumours."""
    adata = results.adata
    is_reference = _rows.reference_mask(adata, settings.get("reference_key"), settings.get("reference_cat"))
    groups = _rows.group_labels(adata, settings.get("groupby"), is_reference)
    if settings.get("calls") is not None:
        values, limit = _rows.by_group(own_calls(results, settings["calls"]), groups), 1e-6
    else:
        cohort, mode = read_cohort(adata, {"scale": "auto", "mode": "auto", **settings}, reference)
        if mode == "cells":
            raise ValueError(
                "In single cells most values are uninformative zeros, so genes would be linked by depth. "
                "Pool the cells first, as in `sc.get.aggregate(adata, by='sample', func='sum')`, and pass layer='sum'."
            )
        values = _rows.by_group(_bulk.plain_ratios(cohort).values, groups)
        limit = np.log2(settings["fold_change"]) - 1e-6
    calls = ternary.beyond(values, float(limit))
    calls[np.isnan(values)] = MISSING
    by_name = np.argsort(adata.obs_names.to_numpy(object), kind="stable")
    counted = np.zeros(adata.n_obs, bool)
    counted[by_name[np.unique(groups.codes[by_name], return_index=True)[1]]] = True
    counted &= ~is_reference & (calls != MISSING).any(axis=1)[groups.codes]
    return calls[groups.codes], counted


def worth_testing(results: _slots.Results, calls: Array, entropy: Array) -> Array:
    """Genes that are known in half of the samples, and of several probes for one gene the most informative.

    A pair with few samples in common scores high by chance, and would lift the threshold for all. Probes of one gene
    would make a network of their own, on one chromosome.
    """
    worthy = np.count_nonzero(calls != MISSING, axis=1) >= calls.shape[1] / 2
    try:
        ensure_positions(results.adata)
    except ValueError as error:
        logger.info(f"The genes have no positions, so each column counts as a gene. {error}")
        return worthy
    if (placed := worthy & results.adata.var["Chromosome"].notna().to_numpy()).any():
        order = _genome.GeneOrder.of(results.adata.var, placed)
        ranked = order.columns[np.lexsort((-entropy[order.columns], order.gene_of_column))]
        worthy[np.delete(ranked, order.edges[:-1])] = False
    return worthy

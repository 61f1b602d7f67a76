"""Log2 ratios of tissue samples against a model."""

from functools import partial

import numpy as np
from anndata import AnnData

from .. import _blocks, _modelled, _state
from .._core.kernels import Array
from .._core.model.quality import Traits
from .._expression import Cohort, Ratios


def modelled_ratios(
    adata: AnnData, cohort: Cohort, source: _modelled.Source, neutral: list[str] | None, settings: _state.LogRatio
) -> Ratios:
    """Fit on the sample of the rows, and compare them all."""
    block, is_reference = cohort.sample_with_profile()
    comparison, seen = _modelled.compare(
        source, block, is_reference, settings.model, adapt=settings.adapts, neutral=neutral
    )
    _modelled.warn_of_references(seen, is_reference, [*adata.obs_names[cohort.rows], "reference="], comparison.order)
    values, traits = np.empty(adata.shape, np.float32), Traits.of(np.zeros(adata.n_obs))
    if len(cohort.rows) < adata.n_obs:
        _blocks.map_rows(partial(_block, comparison), cohort.matrix, [values, *traits], dense=True, label="Ratios")
    in_fit = slice(len(cohort.rows))
    values[cohort.rows] = comparison.order.spread(seen.ratios[in_fit], adata.n_vars)
    for trait, own in zip(traits, seen.traits, strict=True):
        trait[cohort.rows] = own[in_fit]
    return Ratios(values, comparison.spread_genes(adata.n_vars), traits, comparison.model, seen.refined)


def _block(comparison: _modelled.Comparison, block: Array) -> list[Array]:
    ratios, traits = comparison(block)
    return [comparison.order.spread(ratios, block.shape[1]), *traits]
